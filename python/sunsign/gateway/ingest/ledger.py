"""Stores verified frames: the check for a repeated r, then the check for replay."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import count

import sqlalchemy as sa

from sunsign.gateway.fleet import challenges
from sunsign.gateway.store import bulk, keyring, lookup, schema
from sunsign.gateway.store.schema import nonces
from sunsign.gateway.verifier import Verified
from sunsign.gateway.wire import frames
from sunsign.gateway.wire.status import Notice, Status

_DETAILS = {
    Status.DUPLICATE: "this counter and content were seen before",
    Status.COUNTER_CONFLICT: "this counter was seen before with other content; both are kept",
    Status.KEY_EXPOSED: "the key signed two messages with one nonce, so anyone can compute it",
    Status.STALE_CHALLENGE: "the challenge is unknown, expired or answered already",
}
_NEXT_SEQS = sa.text(f"SELECT nextval('{schema.frame_numbers.name}') FROM generate_series(1, :n)")


def record(
    connection: sa.Connection, verified: Sequence[Verified], now: float
) -> Sequence[int | Notice]:
    """For each frame in order, its sequence number if it is accepted, or why it is not.

    The frames' nodes must be locked.
    """
    if not verified:
        return []
    pruned_seq, last_seq = connection.execute(lookup.LAST_SEQ).one()
    seqs: Iterable[int]
    if connection.dialect.name == "sqlite":
        seqs = count(max(pruned_seq, last_seq or 0) + 1)
    else:
        seqs = connection.scalars(_NEXT_SEQS, {"n": len(verified)}).all()
    history = _History(connection, verified, iter(seqs), now, was_pruned=bool(pruned_seq))
    verdicts = [history.judge(item) for item in verified]
    history.save()
    return verdicts


class _History:
    """The stored frames that share a counter or an r with a batch, and then the batch's own."""

    def __init__(
        self,
        connection: sa.Connection,
        verified: Sequence[Verified],
        seqs: Iterator[int],
        now: float,
        was_pruned: bool,
    ) -> None:
        self._connection = connection
        self._seqs = seqs
        self._now = now
        self._frame_rows: list[bulk.Values] = []
        self._reading_rows: list[bulk.Values] = []
        self._nonce_rows: list[tuple[int, int]] = []
        self._exposed: set[int] = set()
        # By key and counter: each frame, or its digest if it has been pruned.
        self._seen: dict[tuple[int, int], list[bytes | int]] = {}
        counters = [(item.key, item.counter) for item in verified]
        for table, kept in [(schema.frames, "frame"), (schema.pruned, "digest")][: 1 + was_pruned]:
            columns, select = [table.c.key, table.c.counter], f"t.key, t.counter, t.{kept}"
            for key, counter, content in bulk.matching(connection, columns, counters, select):
                self._seen.setdefault((key, counter), []).append(content)
        marks = (item.nonce[:1] for item in verified if item.nonce)
        known = bulk.matching(connection, [nonces.c.mark], marks)
        self._witnesses: dict[int, int] = {row.mark: row.witness for row in known}

    def _exposes(self, mark: int, witness: int) -> bool:
        other = self._witnesses.get(mark, witness)
        return other != witness and other >> 32 == witness >> 32

    def _status(self, item: Verified) -> Status | None:
        seen, status = self._seen.setdefault((item.key, item.counter), []), None
        if item.nonce and self._exposes(*item.nonce):
            status = Status.KEY_EXPOSED
            self._exposed.add(item.key)
            keyring.stop(self._connection, item.key, status.value)
        elif seen:
            seen[:] = (
                each if isinstance(each, int) else frames.content_digest(each) for each in seen
            )
            if frames.content_digest(item.frame) in seen:
                return Status.DUPLICATE
            status = Status.COUNTER_CONFLICT
        elif item.kind == frames.RESPONSE:
            token = frames.read_payload(frames.parse(item.frame).payload).readings[0]
            if not challenges.redeem(self._connection, item.node_id, token, self._now):
                status = Status.STALE_CHALLENGE
        seen.append(item.frame)
        return status

    def judge(self, item: Verified) -> int | Notice:
        if item.key in self._exposed:
            return _refusal(item, Status.KEY_EXPOSED, alarm=False)
        status = self._status(item)
        # The same content signed anew is a duplicate, but it is stored so that its r is watched.
        if item.nonce and item.nonce[0] not in self._witnesses:
            self._witnesses[item.nonce[0]] = item.nonce[1]
            self._nonce_rows.append(item.nonce)
        elif status == Status.DUPLICATE:
            return _refusal(item, status, alarm=False)
        seq = self._keep(item, status)
        return _refusal(item, status, alarm=status == Status.KEY_EXPOSED) if status else seq

    def _keep(self, item: Verified, refused: Status | None) -> int:
        seq, node = next(self._seqs), item.node_id
        verdict = seq if refused else 0, node, item.kind, refused and refused.value, int(self._now)
        link = item.sender, item.received, item.port
        self._frame_rows.append((seq, item.key, item.counter, *verdict, item.frame, *link))
        for position, reading in enumerate(() if refused else item.readings):
            self._reading_rows.append((seq, position, node.hex(), *reading))
        return seq

    def save(self) -> None:
        bulk.append(self._connection, schema.frames, self._frame_rows)
        bulk.append(self._connection, schema.readings, self._reading_rows)
        bulk.append(self._connection, nonces, sorted(self._nonce_rows))


def _refusal(item: Verified, status: Status, alarm: bool) -> Notice:
    return Notice(status, _DETAILS[status], item.node_id, "", item.counter, alarm)


def count_notices(connection: sa.Connection, notices: Iterable[Notice]) -> None:
    """Add to each node's totals by status."""
    counts = Counter((each.node_id, each.status.value) for each in notices)
    rows = ((*key, total) for key, total in counts.items())
    bulk.upsert(connection, schema.refusals, rows, "total = old.total + excluded.total")
