"""Queries that several of the gateway's parts make."""

from collections.abc import Iterable

import sqlalchemy as sa

from sunsign.errors import InputError
from sunsign.gateway.store import bulk, schema
from sunsign.gateway.store.database import Row
from sunsign.gateway.store.schema import keys, nodes
from sunsign.gateway.wire.status import Status

KEY_STATE = sa.case(
    ((keys.c.state == "active") & (keys.c.node != nodes.c.id), Status.SHARED_KEY.value),
    else_=keys.c.state,
)
LAST_SEQ = sa.select(
    schema.meta.c.pruned_seq, sa.select(sa.func.max(schema.frames.c.seq)).scalar_subquery()
)


def find_node(connection: sa.Connection, node_id: bytes) -> Row:
    """A node's row, or an InputError."""
    node = connection.execute(nodes.select().where(nodes.c.id == node_id)).first()
    if node is None:
        raise InputError(f"no node is enrolled with the id {node_id.hex()}")
    return node


def names(connection: sa.Connection, node_ids: Iterable[bytes]) -> dict[bytes, str]:
    """The network server's name for each of these nodes that has one."""
    if connection.scalar(sa.select(schema.names.c.node).limit(1)) is None:
        return {}
    rows = bulk.matching(connection, [schema.names.c.node], ((each.hex(),) for each in node_ids))
    return {bytes.fromhex(node): name for node, name in rows}
