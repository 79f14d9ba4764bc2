"""Takes a batch that has been verified through one transaction, to its lines of output."""

import json
import time
import zlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import sqlalchemy as sa

from sunsign.gateway.fleet import activity, downlink_log
from sunsign.gateway.ingest import ledger, sharing
from sunsign.gateway.ingest.directory import Directory
from sunsign.gateway.ingest.reassembly import Reassembly
from sunsign.gateway.ingest.sources import Batch
from sunsign.gateway.live import expiry, holding
from sunsign.gateway.live import verdicts as live
from sunsign.gateway.store import lookup, schema, waiting
from sunsign.gateway.store.database import Database, Deadlock
from sunsign.gateway.values.journal import Journal
from sunsign.gateway.verifier import Checked, Verified, is_fragment
from sunsign.gateway.wire.status import Notice, Status
from sunsign.gateway.wire.uplinks import Input, Packet

TIMEOUT_S = 24 * 3600
Line = dict[str, Any]
_EXPIRE_EVERY_S = 60
_STRANGER_LOCKS = 256  # PostgreSQL has room for only a few thousand locks that are not on rows
_LOCK_STRANGERS = sa.text(
    f"SELECT pg_advisory_xact_lock({int.from_bytes(b'sun')}, n) FROM unnest(:locks) AS n"
)


class Outbox(NamedTuple):
    """Where a batch's lines are kept until the broker has them."""

    publisher: str
    lines: list[Line]  # earlier ones that it has yet to be given


class Request(NamedTuple):
    """A repair request, for the server from which `uplink` came."""

    uplink: Input
    downlink: bytes
    port: int | None


class Outcome(NamedTuple):
    lines: list[Line]
    notices: list[Notice]  # one for each line but those of accepted frames
    requests: list[Request]


class Pipeline:
    """Commits batches. Fragments and live readings wait for up to `timeout_s` seconds."""

    def __init__(
        self, database: Database, directory: Directory, timeout_s: float, repairs_per_day: int
    ) -> None:
        self._repairs_a_day = repairs_per_day
        self._database = database
        self._directory = directory
        self._verifier = directory.verifier
        self._timeout_s = timeout_s
        self._expired_at = 0.0
        self._store = waiting.Store()

    def expiry_due(self) -> bool:
        """Whether the next commit, even of an empty batch, drops what has waited too long."""
        return abs(time.time() - self._expired_at) >= min(_EXPIRE_EVERY_S, self._timeout_s)

    def commit(
        self, batch: Batch, checked: list[Checked], changes_seen: int, outbox: Outbox | None
    ) -> Outcome:
        """`checked` has the verifier's results, given when it knew `changes_seen` enrolments."""
        while True:
            with suppress(Deadlock):
                return self._transact(batch, list(checked), changes_seen, outbox)

    def _transact(
        self, batch: Batch, checked: list[Checked], changes_seen: int, outbox: Outbox | None
    ) -> Outcome:
        places = [at for at, item in _packets(checked).items() if is_fragment(item)]
        pieces = [item for at in places if isinstance(item := checked[at], Packet)]
        assembly = None
        if pieces:
            with self._database.read() as connection:
                assembly = Reassembly(connection, self._verifier, pieces, time.time())

        with self._database.write(shared=True) as connection:
            locked = self._lock(connection, [*checked, *(assembly.verdicts if assembly else ())])
            now = time.time()
            self._directory.refresh(connection)
            changed = {node.id for node in self._directory.changes[changes_seen:]}
            self._catch_up(batch, checked, changed)
            journal = Journal(connection)
            later = self._expire(connection, journal, now)
            piles: list[waiting.Pile] = []
            if assembly:
                if changed or not assembly.current(connection):
                    assembly = Reassembly(connection, self._verifier, pieces, now)
                for at, verdict in zip(places, assembly.verdicts, strict=True):
                    checked[at] = verdict
                later += assembly.given_up
                piles += assembly.piles(now, self._timeout_s)
            requests = []
            if packets := _packets(checked):
                windows = live.Windows(
                    connection, self._verifier, journal, packets.values(), now, self._repairs_a_day
                )
                for at, packet in packets.items():
                    checked[at] = windows.add(packet)
                    if windows.request:
                        requests.append(Request(batch.inputs[at], *windows.request))
                later += windows.later
                piles += windows.store.save(now, self._timeout_s)
            later += map(self._lost, self._store.save(connection, piles))

            verified = [item for item in checked if isinstance(item, Verified)]
            activity.lock(connection, {item.node_id for item in verified} - locked)
            verdicts = ledger.record(connection, verified, now)
            activity.note(connection, *_newly_counted(verified, verdicts), journal.heard, now)
            downlink_log.note(connection, verified, verdicts, now)
            outcome = _render(connection, batch, checked, verdicts, later)
            journal.save(outcome.notices)
            ledger.count_notices(connection, outcome.notices)
            if outbox:
                note_unpublished(connection, outbox.publisher, encode(outbox.lines + outcome.lines))
        return outcome._replace(requests=requests)

    def _lock(self, connection: sa.Connection, checked: Sequence[Checked]) -> set[bytes]:
        """Lock the nodes and senders that a batch concerns, in a fixed order. Returns the nodes."""
        node_ids = {item.node_id for item in checked if isinstance(item, Verified)}
        strangers = set()
        for sender in {packet.sender for packet in _packets(checked).values()}:
            if node := self._verifier.node_of(sender):
                node_ids.add(node.id)
            else:
                strangers.add(zlib.crc32(sender.encode()) % _STRANGER_LOCKS)
        if strangers and not self._database.is_file:
            connection.execute(_LOCK_STRANGERS, {"locks": sorted(strangers)})
        activity.lock(connection, node_ids)
        return node_ids

    def _catch_up(self, batch: Batch, checked: list[Checked], changed: set[bytes]) -> None:
        """Check again whatever an enrolment or revocation since its first check may alter."""
        for at, item in enumerate(checked if changed else ()):
            if isinstance(item, Notice) or (isinstance(item, Verified) and item.node_id in changed):
                (checked[at],) = self._verifier.check([batch.inputs[at]])

    def _expire(self, connection: sa.Connection, journal: Journal, now: float) -> list[Notice]:
        """Now and then, drop what has waited too long. Returns the frames given up."""
        if not self.expiry_due():
            return []
        self._expired_at = now
        sharing.expire(connection, now)
        unproven = expiry.expire(connection, journal, now, self._timeout_s)
        return [*map(self._lost, waiting.expire(connection, now)), *unproven]

    def _lost(self, lost: waiting.Lost) -> Notice:
        if lost.label >= holding.FIRST_SEAL_LABEL:
            return expiry.lost_window(lost)
        node = self._verifier.node_of(lost.owner)
        why = "newer packets needed the room" if lost.evicted else "too little came in time"
        detail = f"the fragments make no valid frame: {why}"
        return Notice(Status.INCOMPLETE, detail, node.id if node else b"", lost.owner)


def _packets(checked: Sequence[Checked]) -> dict[int, Packet]:
    return {at: item for at, item in enumerate(checked) if isinstance(item, Packet)}


def _newly_counted(
    verified: Iterable[Verified], verdicts: Iterable[int | Notice]
) -> tuple[list[Verified], list[Verified]]:
    """The frames whose counter is new: those that were accepted, and those that were not."""
    accepted, refused = [], []
    for item, verdict in zip(verified, verdicts, strict=True):
        if isinstance(verdict, int):
            accepted.append(item)
        elif verdict.status == Status.STALE_CHALLENGE:
            refused.append(item)
    return accepted, refused


def _render(
    connection: sa.Connection,
    batch: Batch,
    checked: list[Checked],
    verdicts: Iterable[int | Notice],
    later: list[Notice],
) -> Outcome:
    """A line for each input, and then those that belong to none."""
    results = [*checked, *later]
    ids = (item.node_id for item in results if isinstance(item, Verified | Notice))
    names = lookup.names(connection, ids)
    outcome, next_verdict = Outcome([], [], []), iter(verdicts).__next__
    for position, item in enumerate(results):
        if isinstance(item, Verified):
            verdict = next_verdict()
            if isinstance(verdict, int):
                line = {"status": "accepted", "id": item.node_id.hex()}
                if item.node_id in names:
                    line["name"] = names[item.node_id]
                outcome.lines.append({**line, **item.fields, "seq": verdict})
                continue
            item = verdict
        if isinstance(item, Notice):
            number = batch.line(position) if position < len(checked) else None
            outcome.notices.append(item)
            outcome.lines.append(item.fields(names.get(item.node_id), number))
    return outcome


def encode(lines: Iterable[Line]) -> list[str]:
    return list(map(json.JSONEncoder(check_circular=False).encode, lines))


def unpublished(connection: sa.Connection, publisher: str) -> list[str]:
    """The lines that a publisher had yet to deliver when it last stopped."""
    column = schema.unpublished.c
    text = connection.scalar(sa.select(column.lines).where(column.publisher == publisher))
    return text.split("\n") if text else []


def note_unpublished(connection: sa.Connection, publisher: str, lines: list[str]) -> None:
    table = schema.unpublished
    connection.execute(table.delete().where(table.c.publisher == publisher))
    if lines:
        connection.execute(table.insert().values(publisher=publisher, lines="\n".join(lines)))
