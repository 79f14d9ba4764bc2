"""Deletes old frames and readings."""

from pathlib import Path
from typing import Any

import sqlalchemy as sa

from sunsign.errors import InputError
from sunsign.gateway.proof import bundle
from sunsign.gateway.store import bulk, schema
from sunsign.gateway.store.database import Database
from sunsign.gateway.values import records
from sunsign.gateway.wire import frames
from sunsign.gateway.wire.status import Status

_frame, _reading, _key = schema.frames.c, schema.readings.c, schema.keys.c


def _prunable(database: Database, before: float) -> list[Any]:
    """These are all among the frames that `export --until` bundles.

    Evidence stays: refused frames, and all frames of an exposed key.
    """
    later = records.period(database, _reading.time, before, None)
    return [
        sa.func.coalesce(_frame.received, _frame.stored) < before,
        ~sa.exists().where(_reading.seq == _frame.seq, *later),
        _frame.kind.in_([frames.READINGS, frames.HEALTH]),
        _frame.refusal.is_(None),
        _frame.key.not_in(sa.select(_key.key).where(_key.state == Status.KEY_EXPOSED.value)),
    ]


def _delete(database: Database, digests: dict[int, bulk.Values], terms: list[Any]) -> int:
    """Of the frames with these numbers, those that still meet the terms."""
    with database.write() as connection:
        still = sa.select(_frame.seq).where(_frame.seq.in_(digests), *terms)
        seqs = connection.scalars(still).all()
        connection.execute(schema.frames.delete().where(_frame.seq.in_(seqs)))
        connection.execute(schema.readings.delete().where(_reading.seq.in_(seqs)))
        rows = {digests[seq] for seq in seqs}
        bulk.upsert(connection, schema.pruned, rows, "digest = excluded.digest")
        lower = schema.meta.c.pruned_seq < (last := max(digests, default=0))
        connection.execute(schema.meta.update().where(lower).values(pruned_seq=last))
    return len(seqs)


def prune(database: Database, before: float, dry_run: bool, proof: Path | None) -> int:
    """Delete old frames and their readings, but keep a digest of each. Returns how many."""
    if proof and proof.exists():
        raise InputError(f"{proof} exists, and may be the only copy of what was pruned before")
    terms = _prunable(database, before)
    found = records.pages(database, sa.select(_frame.seq).where(*terms), 0, None)
    if dry_run:
        return sum(map(len, found))
    chosen = None
    if proof:
        if not (chosen := {row.seq for page in found for row in page}):
            return 0
        bundle.write(database, records.numbered(database, chosen), proof, until=before)
    query = sa.select(_frame.seq, _frame.key, _frame.counter, _frame.frame).where(*terms)
    total = 0
    for page in records.pages(database, query, 0, chosen):
        digests: dict[int, bulk.Values] = {
            seq: (key, counter, frames.content_digest(frame)) for seq, key, counter, frame in page
        }
        total += _delete(database, digests, terms)
    return total


def prune_unproven(database: Database, before: float, dry_run: bool) -> int:
    """Delete the old live readings whose proof was given up. Returns how many."""
    column = schema.unproven.c
    old = (
        column.status == Status.UNPROVEN.value,
        *records.period(database, column.time, None, before),
    )
    with database.write(shared=True) as connection:
        if dry_run:
            return connection.scalar(sa.select(sa.func.count(column.node)).where(*old)) or 0
        return connection.execute(schema.unproven.delete().where(*old)).rowcount
