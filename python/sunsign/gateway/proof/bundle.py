"""Writes a bundle: frames with their keys and the keys' history (gateway-reference.md)."""

import hashlib
import json
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from sunsign.errors import InputError
from sunsign.gateway.proof import history
from sunsign.gateway.proof.audit import FORMAT, VERSION
from sunsign.gateway.store import files, schema
from sunsign.gateway.store.database import Database
from sunsign.gateway.values import records
from sunsign.gateway.values.records import Record
from sunsign.gateway.wire import times
from sunsign.gateway.wire.status import Status

_frame, _key = schema.frames.c, schema.keys.c
_OTHER_KINDS = sa.select(_frame.seq).where(
    _frame.key
    == sa.select(_key.key).where(_key.fingerprint == sa.bindparam("f")).scalar_subquery(),
    _frame.counter.between(sa.bindparam("low"), sa.bindparam("high")),
    _frame.kind + 0 != 0,  # the sum keeps the search on the index of counters
    _frame.refusal.is_(None) | (_frame.refusal == Status.STALE_CHALLENGE.value),
)


def _made_whole(database: Database, chosen: Iterable[Record]) -> Iterator[tuple[bytes, Record]]:
    """Each record after its key's fingerprint, and then those of other kinds that lie among them.

    Without the latter, each health report or answer would look like a frame that was withheld.
    """
    spans: dict[tuple[bytes, int], tuple[int, int]] = {}
    given = set()
    for record in chosen:
        span = hashlib.sha256(record.public_key).digest(), record.counter >> 32
        low, high = spans.get(span, (record.counter, record.counter))
        spans[span] = min(low, record.counter), max(high, record.counter)
        given.add(record.seq)
        yield span[0], record
    with database.read() as connection:
        wanted = ({"f": span[0], "low": low, "high": high} for span, (low, high) in spans.items())
        between = {seq for each in wanted for seq in connection.scalars(_OTHER_KINDS, each)}
    for record in records.numbered(database, between - given):
        yield hashlib.sha256(record.public_key).digest(), record


def _entries(database: Database, chosen: Iterable[Record]) -> Iterator[dict[str, Any]]:
    written: set[str] = set()
    count = 0
    for fingerprint, record in _made_whole(database, chosen):
        if fingerprint.hex() not in written:
            with database.read() as connection:
                among = (_key.node == record.id) | (_key.fingerprint == fingerprint)
                found = history.read(connection, among)
            yield from ({"type": "key"} | key for key in found if key["fingerprint"] not in written)
            written.update(key["fingerprint"] for key in found)
        yield {
            "type": "frame",
            "id": record.id.hex(),
            "key": fingerprint.hex(),
            "signed": record.signed_fields(),
            "unsigned": {"status": record.status.value} | record.unsigned_fields(),
            "frame": record.frame.hex(),
        }
        count += 1
    yield {"type": "end", "frames": count}


def write(
    database: Database,
    chosen: Iterable[Record],
    path: Path,
    since: float | None = None,
    until: float | None = None,
) -> int:
    """Returns how many frames it holds. It replaces no file but an earlier bundle."""
    with suppress(FileNotFoundError), path.open("rb") as old:
        if (start := old.read(64)) and FORMAT.encode() not in start:
            raise InputError(f"{path} exists and is not a bundle")
    moments = {"made": time.time(), "since": since, "until": until}
    header = {name: times.iso(at) for name, at in moments.items() if at is not None}
    with files.drafting(path) as draft, draft.open("w") as file:
        print(json.dumps({"type": FORMAT, "version": VERSION} | header), file=file)
        for entry in _entries(database, chosen):
            print(json.dumps(entry), file=file)
        if not entry["frames"]:
            raise InputError("no stored frame matches, so there is nothing to prove")
    return int(entry["frames"])
