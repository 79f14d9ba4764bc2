"""Writes enrolments. Each function runs within a write transaction."""

import hashlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from sunsign.errors import InputError
from sunsign.gateway.fleet import activity
from sunsign.gateway.fleet.enrolment import Enrolment
from sunsign.gateway.store import bulk, keyring, lookup
from sunsign.gateway.store.keyring import ACTIVE
from sunsign.gateway.store.schema import keys, nodes
from sunsign.gateway.wire.uplinks import sender_name
from sunsign.keys import PublicKey


class StoredKey(NamedTuple):
    key: int
    state: str
    node: bytes | None


def fingerprint(public_key: PublicKey) -> bytes:
    return hashlib.sha256(public_key.to_bytes()).digest()


def store_keys(
    connection: sa.Connection, wanted: Sequence[tuple[PublicKey, bytes | None]]
) -> list[StoredKey]:
    """The row of each key. One that is new is added, and belongs to the id given with it."""
    prints = [fingerprint(key) for key, _ in wanted]
    rows = bulk.matching(connection, [keys.c.fingerprint], zip(prints))
    known = {row.fingerprint: StoredKey(row.key, row.state, row.node) for row in rows}
    last = connection.scalar(sa.select(sa.func.max(keys.c.key))) or 0
    new: list[tuple[Any, ...]] = []
    for (key, node_id), mark in zip(wanted, prints, strict=True):
        if mark not in known:
            row = known[mark] = StoredKey(last + 1 + len(new), ACTIVE, node_id)
            new.append((row.key, mark, key.scheme, ACTIVE, key.to_bytes(), node_id, *[None] * 3))
    bulk.append(connection, keys, new)
    keyring.log(connection, keyring.ENROLLED, [(row[0], row[5]) for row in new if row[5]])
    return [known[mark] for mark in prints]


def _change(connection: sa.Connection, node_id: bytes, revision: int, **values: Any) -> None:
    connection.execute(
        nodes.update().where(nodes.c.id == node_id).values(revision=revision, **values)
    )


def _own(
    connection: sa.Connection, stored: StoredKey, node_id: bytes, revision: int, move: bool = False
) -> None:
    """A frame's id is not signed, so under two ids a key would let one node pass as the other."""
    if stored.node == node_id:
        return
    if stored.node is not None:
        if not move:
            raise InputError(
                f"the key given for {node_id.hex()} belongs to node {stored.node.hex()}, and a key"
                " has one id; if that id was a mistake, `sunsign enroll --move` corrects it"
            )
        _change(connection, stored.node, revision)
    _put_in_service(connection, stored.key, node_id)


def _put_in_service(connection: sa.Connection, key: int, node_id: bytes) -> None:
    values = {"node": node_id, "retired": None, "until": None, "sender": None}
    connection.execute(keys.update().where(keys.c.key == key).values(values))
    keyring.log(connection, keyring.ENROLLED, [(key, node_id)])


def _claim_senders(connection: sa.Connection, wanted: dict[str, bytes], revision: int) -> None:
    """A sender passes to another node only from one whose key is out of service."""
    for holder in list(bulk.matching(connection, [nodes.c.sender], zip(wanted))):
        if holder.id == wanted[holder.sender]:
            continue
        key = connection.execute(keys.select().where(keys.c.key == holder.key)).one()
        if (key.state, key.node, key.retired) == (ACTIVE, holder.id, None):
            raise InputError(f"the sender {holder.sender} belongs to node {holder.id.hex()}")
        _change(connection, holder.id, revision, sender=None)


def _check_same_sender(new: Enrolment, sender: str | None, twice: bool) -> None:
    """Two boards that hold one key would take turns at its counter, and may reuse a nonce."""
    if sender not in (None, other := sender_name(new.sender)):
        cure = "" if twice else "; if it is one board with a new sender, give --change-sender"
        raise InputError(
            f"node {new.id.hex()} has the sender {sender}, and {other} comes with the same key;"
            f" if they are two boards, each needs a key of its own{cure}"
        )


def enroll(
    connection: sa.Connection,
    group: Sequence[Enrolment],
    revision: int,
    move: bool = False,
    change_sender: bool = False,
) -> list[str]:
    """Returns the state of each node's key."""
    stored = store_keys(connection, [(each.public_key, each.id) for each in group])
    found = bulk.matching(connection, [nodes.c.id], ((each.id,) for each in group))
    rows = {row.id: row._asdict() for row in found}
    existing = set(rows)
    blank = dict.fromkeys(nodes.columns.keys()) | {"challenge_sequence": 0}
    senders: dict[str, bytes] = {}
    for each, key in zip(group, stored, strict=True):
        row = rows.setdefault(each.id, blank | {"id": each.id, "key": key.key})
        if row["key"] != key.key:
            raise InputError(
                f"the id {each.id.hex()} has another key; `sunsign rotate` replaces it"
            )
        _own(connection, key, each.id, revision, move)
        if each.sender is not None:
            if not change_sender or row["revision"] == revision:
                _check_same_sender(each, row["sender"], twice=row["revision"] == revision)
            row["sender"] = sender_name(each.sender)
            if senders.setdefault(row["sender"], each.id) != each.id:
                raise InputError(f"the sender {row['sender']} is given for two nodes")
        row["challenge_key"] = each.challenge_key or row["challenge_key"]
        row["live_port"] = row["live_port"] if each.live_port is None else each.live_port
        row["revision"] = revision
    _claim_senders(connection, senders, revision)
    if existing:
        old = nodes.delete().where(nodes.c.id == sa.bindparam("old"))
        connection.execute(old, [{"old": node_id} for node_id in existing])
    bulk.append(connection, nodes, [tuple(row[name] for name in blank) for row in rows.values()])
    activity.start(connection, rows.keys() - existing)
    return [key.state for key in stored]


def _serve(connection: sa.Connection, public_key: PublicKey, node_id: bytes, revision: int) -> int:
    """Put a key in a node's service, even one that it had retired. Returns the key's row."""
    (stored,) = store_keys(connection, [(public_key, node_id)])
    if stored.state != ACTIVE:
        raise InputError(f"that key is no longer accepted ({stored.state}); make a new one")
    _own(connection, stored, node_id, revision)
    if connection.scalar(sa.select(keys.c.retired).where(keys.c.key == stored.key)) is not None:
        _put_in_service(connection, stored.key, node_id)
    return stored.key


def set_live_port(connection: sa.Connection, node_id: bytes, port: int) -> None:
    lookup.find_node(connection, node_id)
    _change(connection, node_id, keyring.next_revision(connection), live_port=port)


def rotate(
    connection: sa.Connection, node_id: bytes, public_key: PublicKey, grace_s: float
) -> None:
    """See `Registry.rotate`."""
    node, revision = lookup.find_node(connection, node_id), keyring.next_revision(connection)
    key = _serve(connection, public_key, node_id, revision)
    if key != node.key:
        keyring.retire(connection, node.key, node_id, node.sender)
    keyring.set_grace(connection, node_id, grace_s)
    _change(connection, node_id, revision, key=key, replaced_by=None)


def replace(connection: sa.Connection, node_id: bytes, new: Enrolment, grace_s: float) -> None:
    """Put a new device in a node's place, under that id or under its own."""
    old, revision = lookup.find_node(connection, node_id), keyring.next_revision(connection)
    enrolled = connection.scalar(sa.select(nodes.c.sender).where(nodes.c.id == new.id))
    sender = new.sender or enrolled or old.sender
    if new.id == node_id:
        rotate(connection, node_id, new.public_key, grace_s)
        ever = connection.scalars(sa.select(keys.c.key).where(keys.c.node == node_id)).all()
        if list(ever) == [old.key]:
            raise InputError(f"that is the device that node {node_id.hex()} has now")
    else:
        keyring.retire(connection, old.key, node_id, old.sender)
        keyring.set_grace(connection, node_id, grace_s)
        _change(connection, node_id, revision, replaced_by=new.id)
    revision = keyring.next_revision(connection)
    enroll(connection, [Enrolment(new.id, new.public_key, sender)], revision, change_sender=True)
    _serve(connection, new.public_key, new.id, revision)
    codec = sa.func.coalesce(nodes.c.codec, old.codec)
    live_port = sa.func.coalesce(new.live_port, nodes.c.live_port, old.live_port)
    own = {"challenge_key": new.challenge_key, "codec": codec, "live_port": live_port}
    _change(connection, new.id, revision, replaced_by=None, **own)
