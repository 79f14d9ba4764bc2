"""Adds readings, health, key history and pruning, and gives each key one id."""

import base64
import logging
import re
import time
import zlib
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import cbor2
import sqlalchemy as sa
from alembic import op

from .sql import insert, run, script

_log = logging.getLogger("sunsign.gateway")
_PAGE_ROWS = 50_000
_TABLES = """
CREATE TABLE sunsign_key_events (number {row_id} NOT NULL PRIMARY KEY, key BIGINT NOT NULL,
    event TEXT NOT NULL, node {bytes}, time {double});
CREATE INDEX ix_sunsign_key_events_key ON sunsign_key_events (key);
CREATE TABLE sunsign_codecs (codec {row_id} NOT NULL PRIMARY KEY, source TEXT NOT NULL,
    port INTEGER);
CREATE TABLE sunsign_nonces (mark {row_id} NOT NULL PRIMARY KEY, witness BIGINT NOT NULL);
CREATE TABLE sunsign_recent_nonces (mark {row_id} NOT NULL PRIMARY KEY, witness BIGINT NOT NULL);
CREATE TABLE sunsign_pruned (key BIGINT, counter BIGINT, digest BIGINT,
    PRIMARY KEY (key, counter, digest)) {no_row_id};
CREATE TABLE sunsign_readings (seq BIGINT, position INTEGER, node TEXT NOT NULL,
    time {time} NOT NULL, time_source TEXT NOT NULL, reading TEXT NOT NULL, fields {json},
    error TEXT, PRIMARY KEY (seq, position)) {no_row_id};
CREATE INDEX ix_sunsign_readings_time ON sunsign_readings (time);
CREATE TABLE sunsign_activity (node {bytes} PRIMARY KEY, accepted BIGINT NOT NULL,
    last_proven BIGINT, arrivals {bytes} NOT NULL, health {bytes}, health_time BIGINT) {no_row_id};
CREATE TABLE sunsign_spans (node {bytes}, key BIGINT, epoch BIGINT, low BIGINT NOT NULL,
    high BIGINT NOT NULL, frames BIGINT NOT NULL, PRIMARY KEY (node, key, epoch)) {no_row_id};
CREATE TABLE sunsign_claims (digest {bytes} NOT NULL PRIMARY KEY, gateway TEXT NOT NULL,
    expires {double} NOT NULL);
CREATE INDEX ix_sunsign_claims_expires ON sunsign_claims (expires);
CREATE TABLE sunsign_provisional (node {bytes} NOT NULL, slot INTEGER NOT NULL,
    short_number INTEGER NOT NULL, serial BIGINT NOT NULL, number BIGINT NOT NULL,
    session TEXT NOT NULL, data {bytes} NOT NULL, time {double} NOT NULL, state SMALLINT NOT NULL,
    changed {double} NOT NULL, PRIMARY KEY (node, slot));
CREATE INDEX sunsign_provisional_number ON sunsign_provisional (node, short_number);
CREATE INDEX sunsign_provisional_changed ON sunsign_provisional (state, changed);
CREATE TABLE sunsign_seals (node {bytes} NOT NULL PRIMARY KEY, next_serial BIGINT NOT NULL,
    waiting_since {double}, state {bytes} NOT NULL);
CREATE TABLE sunsign_commands (id {bytes} NOT NULL PRIMARY KEY, packet {bytes} NOT NULL,
    sent {double} NOT NULL);
CREATE TABLE sunsign_deliveries (command {bytes} NOT NULL, node {bytes} NOT NULL, sender TEXT,
    outcome TEXT NOT NULL, answered BIGINT, seq BIGINT, PRIMARY KEY (command, node));
ALTER TABLE sunsign_meta ADD pruned_seq BIGINT NOT NULL DEFAULT '0';
ALTER TABLE sunsign_meta ADD codec BIGINT;
ALTER TABLE sunsign_partials ADD turn BIGINT NOT NULL DEFAULT '0';
ALTER TABLE sunsign_keys ADD node {bytes}; ALTER TABLE sunsign_keys ADD retired {double};
ALTER TABLE sunsign_keys ADD until {double}; ALTER TABLE sunsign_keys ADD sender TEXT;
ALTER TABLE sunsign_nodes ADD codec BIGINT; ALTER TABLE sunsign_nodes ADD replaced_by {bytes};
ALTER TABLE sunsign_frames ADD sender TEXT; ALTER TABLE sunsign_frames ADD received {double};
ALTER TABLE sunsign_frames ADD port INTEGER;
CREATE INDEX ix_sunsign_keys_node ON sunsign_keys (node);
CREATE INDEX sunsign_frames_kind ON sunsign_frames (kind, seq) WHERE kind <> 0
"""


def _pages_of_frames() -> Iterator[list[Any]]:
    query = "SELECT * FROM sunsign_frames WHERE seq > :after ORDER BY seq LIMIT :rows"
    after = 0
    while page := run(query, after=after, rows=_PAGE_ROWS).all():
        yield page
        after = page[-1].seq


def _nonce(row: Any) -> tuple[int, int]:
    protected, _, payload, signature = cbor2.loads(row.frame).value
    aad = b"sunsign/%d" % row.kind if row.kind else b""
    signed = cbor2.dumps(["Signature1", protected, aad, payload])
    witness = int.from_bytes(signature[20:24], signed=True) << 32 | zlib.crc32(signed)
    return int.from_bytes(signature[24:32], signed=True) ^ row.key, witness


def _readings(row: Any) -> Iterator[tuple[str, str, str]]:
    """The time, its source and the hex of each of a frame's readings."""
    _, *items = cbor2.loads(cbor2.loads(row.frame).value[2])
    first = items.pop(0) if isinstance(items[0], int) else None
    step = 0
    readings: list[str] = []
    offsets: list[int] = []
    for item in items:
        if isinstance(item, int):
            step = item
        else:
            offsets.append(offsets[-1] + step if readings else 0)
            readings.append(item.hex())
    times, source = [row.stored] * len(readings), "stored"
    if first is not None:
        times, source = [(first + at) % (1 << 32) for at in offsets], "signed"
        if first < 0 or times[-1] < 10**9:  # ages, or a clock that was never set
            ages = (
                [-1 - first - at for at in offsets] if first < 0 else [times[-1] - t for t in times]
            )
            times, source = [min(max(row.stored - age, 0), 1 << 32) for age in ages], "age"
    for at, reading in zip(times, readings, strict=True):
        yield time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(at)), source, reading


def _index_frames() -> dict[int, bytes]:
    """Fill the tables that follow from the frames. Returns the id that each key used first."""
    first_ids: dict[int, bytes] = {}
    accepted: dict[bytes, int] = defaultdict(int)
    arrivals: dict[bytes, set[int]] = defaultdict(set)
    for page in _pages_of_frames():
        nonces, rows = [], []
        for row in page:
            first_ids.setdefault(row.key, row.node)
            if row.nonce_mark is not None:
                nonces.append(_nonce(row))
            if row.refusal is None:
                accepted[row.node] += 1
                arrivals[row.node].add(row.stored)
            if row.refusal is None and row.kind == 0:
                made = enumerate(_readings(row))
                rows += [(row.seq, at, row.node.hex(), *each, None, None) for at, each in made]
        insert("sunsign_nonces", sorted(nonces))
        insert("sunsign_readings", rows)
        arrivals.update({node: set(sorted(seen)[-32:]) for node, seen in arrivals.items()})
    activity = []
    for node in run("SELECT id FROM sunsign_nodes").scalars().all():
        latest = b"".join(at.to_bytes(4) for at in sorted(arrivals[node]))
        activity.append(
            (node, accepted[node], max(arrivals[node], default=None), latest, None, None)
        )
    insert("sunsign_activity", activity)
    run(
        "INSERT INTO sunsign_spans SELECT node, key, counter >> 32, min(counter & 4294967295),"
        " max(counter & 4294967295), count(*) FROM sunsign_frames"
        " WHERE refusal IS NULL OR refusal = 'stale_challenge' GROUP BY 1, 2, 3"
    )
    return first_ids


def _give_keys_one_id(first_ids: dict[int, bytes]) -> None:
    """Of several ids that hold a key, it stays with the first to speak, or else the oldest."""
    nodes = run("SELECT * FROM sunsign_nodes ORDER BY revision, id").all()
    holders: dict[int, list[Any]] = defaultdict(list)
    for node in nodes:
        holders[node.key].append(node)
    former = {node.previous_key: node for node in nodes}
    changes, events = [], []
    for key, state in run("SELECT key, state FROM sunsign_keys ORDER BY key").all():
        change: dict[str, Any] = {"key": key, "node": None, "retired": None, "until": None}
        if ids := [node.id for node in holders[key]]:
            change["node"] = first_ids[key] if first_ids.get(key) in ids else ids[0]
            for other in sorted(set(ids) - {change["node"]}):
                _log.warning(
                    "warning: nodes %s and %s have one key, so frames are now refused for the"
                    " second; `sunsign rotate` gives it a key of its own",
                    *(change["node"].hex(), other.hex()),
                )
        elif node := former.get(key):  # no time was kept; 1 and 0 give the order
            change |= {"node": node.id, "retired": 1, "until": node.previous_until}
        elif key in first_ids:
            change |= {"node": first_ids[key], "retired": 0, "until": 0}
        changes.append(change)
        happened = ["enrolled"] * (change["node"] is not None)
        happened += ["retired"] * (change["retired"] is not None) + [state] * (state != "active")
        events += [(key, event, change["node"], None) for event in happened]
    if changes:
        update = "UPDATE sunsign_keys SET node = :node, retired = :retired, until = :until"
        op.get_bind().execute(sa.text(f"{update} WHERE key = :key"), changes)
    insert("sunsign_key_events", [(n, *each) for n, each in enumerate(events, 1)])


def _spelling(name: str) -> str:
    """Hex, and a DevEUI in any usual form, become plain hex."""
    name = name.strip()
    bare = re.sub(r"""^eui-|0x|[\s:,.'"{}\[\]-]""", "", name.lower())
    is_hex = re.fullmatch(r"(0x)?[0-9a-f]+|[0-9a-f]{2}([-: ][0-9a-f]{2})+", name.lower())
    if is_hex or re.fullmatch(r"[0-9a-f]{16}", bare):
        return bare
    return base64.b64decode(name).hex() if re.fullmatch(r"[A-Za-z0-9+/]{11}=", name) else name


def _respell_senders() -> None:
    senders = set(run("SELECT sender FROM sunsign_nodes WHERE sender IS NOT NULL").scalars())
    for old in sorted(senders):
        if (new := _spelling(old)) and new not in senders:
            senders.add(new)
            run("UPDATE sunsign_nodes SET sender = :new WHERE sender = :old", new=new, old=old)


def _convert_partials() -> None:
    for row in run("SELECT * FROM sunsign_partials").all():
        needed, pieces, frame, late, _ = cbor2.loads(row.state)
        pieces = {tuple(piece): piece in late for piece in late + pieces[::-1]}
        update = "UPDATE sunsign_partials SET state = :s WHERE sender = :n AND header = :h"
        run(update, s=cbor2.dumps([needed, pieces, frame]), n=row.sender, h=row.header)


def upgrade() -> None:
    script(_TABLES)
    if op.get_bind().dialect.name == "postgresql":
        after = run("SELECT coalesce(max(seq), 0) FROM sunsign_frames").scalar()
        run(f"CREATE SEQUENCE sunsign_frames_seq START {after + 1}")
        run("CREATE INDEX sunsign_readings_node ON sunsign_readings (node, time)")
    _give_keys_one_id(_index_frames())
    _respell_senders()
    _convert_partials()
    op.drop_index("sunsign_frames_nonce")
    with op.batch_alter_table("sunsign_frames") as frames:  # SQLite 3.34 has no DROP COLUMN
        frames.drop_column("nonce_mark")
    with op.batch_alter_table("sunsign_nodes") as nodes:
        nodes.drop_column("previous_key")
        nodes.drop_column("previous_until")
