"""Each key with what has happened to it, as `sunsign keys` prints it and a bundle holds it."""

from collections import defaultdict
from typing import Any

import sqlalchemy as sa

from sunsign.gateway.store import lookup
from sunsign.gateway.store.schema import key_events, keys, nodes
from sunsign.gateway.values import records
from sunsign.gateway.wire import times

_KEYS = (
    sa.select(keys, sa.func.coalesce(keys.c.sender, nodes.c.sender).label("link"))
    .add_columns(nodes.c.replaced_by, nodes.c.live_port)
    .outerjoin(nodes, (nodes.c.id == keys.c.node) & (nodes.c.key == keys.c.key))
    .order_by(keys.c.key)
)


def read(connection: sa.Connection, among: sa.ColumnElement[bool]) -> list[dict[str, Any]]:
    """These keys, oldest first."""
    events = defaultdict(list)
    query = key_events.select().where(key_events.c.key == keys.c.key, among)
    for event in connection.execute(query.order_by(key_events.c.number)):
        when, node = event.time and times.iso(event.time), event.node and event.node.hex()
        events[event.key].append({"event": event.event, "id": node, "time": when})
    found = connection.execute(_KEYS.where(among)).all()
    names = lookup.names(connection, (key.node for key in found if key.node))
    return [
        {
            "fingerprint": key.fingerprint.hex(),
            "id": key.node and key.node.hex(),
            "name": names.get(key.node),
            "state": records.key_state(key),
            "accepted_until": times.iso(key.until) if key.until else None,
            "history": events[key.key],
            "sender": key.link,
            "replaced_by": key.replaced_by and key.replaced_by.hex(),
            "live_port": key.live_port,
            "scheme": key.scheme,
            "public_key": key.public_key.hex(),
        }
        for key in found
    ]
