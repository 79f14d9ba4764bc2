"""Keeps each node's running totals as frames are stored, so that health needs no search."""

import struct
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import sqlalchemy as sa

from sunsign.gateway.store import bulk, schema
from sunsign.gateway.verifier import Verified
from sunsign.gateway.wire import frames, times

KEPT_TIMES = 32
_RHYTHM_GAPS = 3
_ACCEPTED, _LAST_PROVEN, _ARRIVALS, _HEALTH, _HEALTH_TIME, _SIGNED_TIMES = range(1, 7)  # columns
_WIDEN_SPAN = (
    "low = CASE WHEN excluded.low < old.low THEN excluded.low ELSE old.low END,"
    " high = CASE WHEN excluded.high > old.high THEN excluded.high ELSE old.high END,"
    " frames = old.frames + excluded.frames"
)
_RENAME = "name = excluded.name WHERE old.name <> excluded.name"
_LOCK_NODES = sa.text(
    f"SELECT 1 FROM {schema.activity.name} WHERE node = ANY(:ids) ORDER BY node FOR UPDATE"
)


def start(connection: sa.Connection, node_ids: Iterable[bytes]) -> None:
    """Add the rows of new nodes."""
    rows = [(node_id, 0, None, b"", None, None, None) for node_id in node_ids]
    bulk.append(connection, schema.activity, rows)


def lock(connection: sa.Connection, node_ids: set[bytes]) -> None:
    """Wait until no other gateway is committing for these nodes. SQLite has one writer anyway."""
    if node_ids and connection.dialect.name != "sqlite":
        connection.execute(_LOCK_NODES, {"ids": list(node_ids)})


def unpack(packed: bytes) -> tuple[int, ...]:
    """Unix seconds, oldest first."""
    return struct.unpack(f">{len(packed) // 4}I", packed)


def usual_gap_s(moments: Sequence[int]) -> int | None:
    """The mean, since frames may come in bursts, without the longest, which may be an outage."""
    if len(moments) <= _RHYTHM_GAPS:
        return None
    longest = max(later - earlier for earlier, later in pairwise(moments))
    return round((moments[-1] - moments[0] - longest) / (len(moments) - 2))


def _hurried(packed: bytes) -> bool:
    """Whether the last time follows the one before it by under half the usual gap."""
    gaps = len(packed) // 4 - 1
    if gaps <= _RHYTHM_GAPS:
        return False
    first, before, last = struct.unpack(">3I", packed[:4] + packed[-8:])
    twice: int = 2 * (last - before)
    return twice * gaps < int(last - first) and twice < (usual_gap_s(unpack(packed[:-4])) or 0)


def _add(packed: bytes, moment: int) -> bytes:
    """A hurried time gives way to the next, so that a backlog cannot push out the rhythm.

    A node that really speeds up halves its usual gap with every KEPT_TIMES that are kept.
    """
    new = moment.to_bytes(4)
    if new > packed[-4:]:
        packed = (packed[:-4] if _hurried(packed) else packed) + new
    elif new != packed[-4:]:
        packed = b"".join(at.to_bytes(4) for at in sorted({*unpack(packed), moment}))
    return packed[-4 * KEPT_TIMES :]


def note(
    connection: sa.Connection,
    accepted: Sequence[Verified],
    refused: Sequence[Verified],
    heard: Sequence[tuple[bytes, float | None, str]],
    now: float,
) -> None:
    """`refused` has only frames with a new counter, and `heard` is a `Journal`'s.

    The nodes must be locked.
    """
    indices: dict[tuple[bytes, int, int], list[int]] = defaultdict(list)
    for item in (*accepted, *refused):
        indices[item.node_id, item.key, item.counter >> 32].append(item.counter & 0xFFFFFFFF)
    ids = [span[:1] for span in indices] + [each[:1] for each in heard]
    found = bulk.matching(connection, [schema.activity.c.node], ids)
    rows: dict[bytes, list[Any]] = {row[0]: list(row) for row in found}
    latest = int(now)  # a server's clock may be wrong
    for node_id, received, _ in heard:
        row = rows[node_id]
        row[_ARRIVALS] = _add(row[_ARRIVALS], int(min(received or latest, latest)))
    for item in accepted:
        row = rows[item.node_id]
        moment = min(int(item.received), latest) if item.received else latest
        row[_ACCEPTED] += 1
        if moment != row[_LAST_PROVEN]:
            row[_LAST_PROVEN] = max(moment, row[_LAST_PROVEN] or 0)
            row[_ARRIVALS] = _add(row[_ARRIVALS], moment)
        if item.readings and item.readings[-1][1] == "signed":
            signed = int(times.of_column(item.readings[-1][0]))
            row[_SIGNED_TIMES] = _add(row[_SIGNED_TIMES] or b"", min(signed, latest))
        if item.kind == frames.HEALTH and moment >= (row[_HEALTH_TIME] or 0):
            row[_HEALTH] = frames.read_payload(frames.parse(item.frame).payload).readings[0]
            row[_HEALTH_TIME] = moment
    bulk.upsert(connection, schema.activity, map(tuple, rows.values()))
    spans = ((*span, min(seen), max(seen), len(seen)) for span, seen in indices.items())
    bulk.upsert(connection, schema.spans, spans, _WIDEN_SPAN)
    named = {node_id.hex(): name for node_id, _, name in heard if name}
    named |= {item.node_id.hex(): item.name for item in accepted if item.name}
    bulk.upsert(connection, schema.names, named.items(), _RENAME)
