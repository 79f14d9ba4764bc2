"""Challenges: the gateway's half of include/sunsign/challenge.h."""

import hmac
import secrets

import sqlalchemy as sa

from sunsign.errors import InputError
from sunsign.gateway.store import schema
from sunsign.gateway.store.database import Row
from sunsign.gateway.wire import cbor

_MARK = b"\xcf"
_NONCE_BYTES = 12
_MAC_BYTES = 12


def issue(connection: sa.Connection, node: Row, now: float, ttl_s: float) -> bytes:
    """Store a challenge that is open for `ttl_s` seconds, and return its packet."""
    if node.challenge_key is None:
        raise InputError(f"node {node.id.hex()} was enrolled without a challenge key")
    # Following the clock keeps the sequence rising even if the database is restored from a backup.
    sequence: int = max(node.challenge_sequence + 1, int(now))
    token = sequence.to_bytes(4) + secrets.token_bytes(_NONCE_BYTES)
    nodes = schema.nodes
    connection.execute(
        nodes.update().where(nodes.c.id == node.id).values(challenge_sequence=sequence)
    )
    connection.execute(schema.challenges.delete().where(schema.challenges.c.expires <= now))
    connection.execute(
        schema.challenges.insert().values(token=token, node=node.id, expires=now + ttl_s)
    )
    mac = hmac.digest(node.challenge_key, _MARK + token + cbor.string(node.id), "sha256")
    return _MARK + token + mac[:_MAC_BYTES]


def redeem(connection: sa.Connection, node_id: bytes, token: bytes, now: float) -> bool:
    """Use up a challenge. Returns whether it was open."""
    column = schema.challenges.c
    open_now = (column.token == token) & (column.node == node_id) & (column.expires > now)
    return connection.execute(schema.challenges.delete().where(open_now)).rowcount == 1
