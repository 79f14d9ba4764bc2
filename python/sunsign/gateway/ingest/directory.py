"""A gateway's copy of the enrolments, kept in step with the database."""

import math
import time
from typing import Any

import sqlalchemy as sa

from sunsign.gateway.store.database import Database
from sunsign.gateway.store.lookup import KEY_STATE
from sunsign.gateway.store.schema import keys, nodes
from sunsign.gateway.values.codecs import NODE_CODEC, load_codec
from sunsign.gateway.values.decoder import Codec
from sunsign.gateway.verifier import Node, Verifier
from sunsign.gateway.wire.cose import VerifyingKey
from sunsign.gateway.wire.uplinks import Ports

_POINT = sa.case((keys.c.scheme == "p256", keys.c.public_key))
_KEY: list[Any] = [keys.c.key, _POINT, KEY_STATE, keys.c.until]
_CHANGED = nodes.c.revision > sa.bindparam("after")
_NODES = sa.select(
    nodes.c.revision,
    nodes.c.id,
    nodes.c.sender,
    NODE_CODEC,
    nodes.c.variables,
    nodes.c.live_port,
    *_KEY,
).where(_CHANGED, nodes.c.key == keys.c.key)
_RETIRED = (
    sa.select(nodes.c.id, keys.c.sender, *_KEY)
    .where(_CHANGED, keys.c.node == nodes.c.id, keys.c.key != nodes.c.key)
    .order_by(keys.c.retired)
)


class Directory:
    def __init__(self, database: Database, ports: Ports) -> None:
        self.changes: list[Node] = []  # every enrolment read so far; later ones replace earlier
        self.verifier = Verifier(ports, self._load_key)
        self._database = database
        self._revision = 0
        self._codecs: dict[int | None, Codec | None] = {None: None}
        with database.read() as connection:
            self.refresh(connection)

    def refresh(self, connection: sa.Connection) -> None:
        """Read the nodes that have changed, and tell the verifier."""
        after = {"after": self._revision}
        rows = connection.execute(_NODES, after).all()
        if not rows:
            return
        retired: dict[bytes, list[Any]] = {}
        for node_id, *key in connection.execute(_RETIRED, after):
            # Each old key costs a forged frame one more check, so only the last outlasts its grace.
            in_grace = [each for each in retired.get(node_id, ()) if each[-1] > time.time()]
            retired[node_id] = [*in_grace, key]
        news = []
        for revision, node_id, sender, number, variables, live_port, *current in rows:
            if number not in self._codecs:
                self._codecs[number] = load_codec(connection, number)
            node, codec = None, self._codecs[number]
            if codec and variables:
                codec = codec._replace(variables=variables)
            for name, key, point, state, until in [*retired.get(node_id, ()), (sender, *current)]:
                until = math.inf if until is None else until
                node = Node(node_id, name or "", key, point, state, until, codec, node, live_port)
            assert node is not None
            news.append(node)
            self._revision = max(self._revision, revision)
        self.verifier.update(news)
        self.changes += news

    def _load_key(self, key: int) -> VerifyingKey:
        from sunsign.keys import public_key_from_bytes  # a P-256 fleet starts without it

        with self._database.read() as connection:
            row = connection.execute(keys.select().where(keys.c.key == key)).one()
        return public_key_from_bytes(row.scheme, row.public_key)
