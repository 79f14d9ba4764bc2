"""The gateway itself: verify a batch, commit it, and only then report and acknowledge it."""

import hashlib
import logging
import sys
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, Protocol, TypeVar

from sunsign.gateway.ingest import pipeline, sharing
from sunsign.gateway.ingest.directory import Directory
from sunsign.gateway.ingest.pipeline import Line, Outbox, Request, encode
from sunsign.gateway.ingest.sharing import Share
from sunsign.gateway.ingest.sources import BATCH_INPUTS, Batch, Source
from sunsign.gateway.ingest.workers import Workers
from sunsign.gateway.live import repair
from sunsign.gateway.store.database import DatabaseError, DatabaseUser, UnfitData
from sunsign.gateway.store.location import Location
from sunsign.gateway.verifier import Checked
from sunsign.gateway.wire.status import Notice, Status
from sunsign.gateway.wire.uplinks import Input, Packet, Ports

_log = logging.getLogger(__name__)
_JOB_INPUTS = 512  # smaller batches are not worth a trip to a worker
_IDLE_S = 0.25
_RETRY_S = 2
# What a message itself can cause. It would cause the same at every try, and so block the queue.
_UNREADABLE = (UnfitData, ValueError, ArithmeticError, RecursionError)
_T = TypeVar("_T")


@dataclass(frozen=True, slots=True)
class Verdict:
    """One line of the gateway's output. `fields` holds all of it, as gateway.md lists."""

    fields: dict[str, Any]

    @property
    def status(self) -> Status:
        """Only `Status.ACCEPTED` means that the frame is proven and stored."""
        return Status(self.fields["status"])

    @property
    def id(self) -> bytes | None:
        """The node's id, if it is known."""
        return bytes.fromhex(self.fields["id"]) if "id" in self.fields else None

    @property
    def counter(self) -> int | None:
        """The frame's number, if its signature is valid."""
        return self.fields.get("counter")

    @property
    def readings(self) -> list[bytes]:
        """Empty unless a frame of readings was accepted."""
        return [bytes.fromhex(reading) for reading in self.fields.get("readings", ())]

    @property
    def downlink(self) -> bytes:
        """Empty unless the status is `repair`: then the packet to send to the node."""
        return bytes.fromhex(self.fields.get("downlink", ""))

    @property
    def decoded(self) -> list[dict[str, Any] | None]:
        """The fields of each reading, or None where the decoder failed. Empty with no decoder."""
        decoded = self.fields.get("decoded", [])
        return list(decoded) if isinstance(decoded, list) else [decoded]


class Publisher(Protocol):
    """Where lines go besides standard output."""

    @property
    def name(self) -> str:
        """The same after a restart, and different for each gateway."""

    def publish(self, lines: Sequence[str], stop: threading.Event) -> bool:
        """Return True once the lines are delivered, or False if stopped first."""


class Replier(Protocol):
    """Where repair requests go besides the output."""

    def send(self, requests: Sequence[Request]) -> None:
        """Take more requests, and send those that the server's limit allows. It must not block."""


@dataclass(slots=True)
class _Pending:
    batch: Batch
    changes_seen: int
    jobs: list[Future[list[Checked] | None]]


class Gateway(DatabaseUser):
    """Verifies and stores frames. Use one from one thread; several may share a database.

    `workers` above 1 verifies large batches in that many processes. With `port`, uplinks on other
    LoRaWAN ports are not read, but for live readings on `live_port`. No node is sent more than
    `repairs_per_day` requests in any 24 hours. `counts` has this object's verdicts, by status.
    """

    def __init__(
        self,
        database: Location,
        *,
        workers: int = 1,
        port: int | None = None,
        live_port: int | None = None,
        fragment_timeout_s: float = pipeline.TIMEOUT_S,
        repairs_per_day: int = repair.PER_DAY,
    ) -> None:
        self.counts = Counter(dict.fromkeys(Status, 0))
        ports = Ports(port, live_port)
        super().__init__(database)
        self._directory = Directory(self._database, ports)
        self._pipeline = pipeline.Pipeline(
            self._database, self._directory, fragment_timeout_s, repairs_per_day
        )
        self._requests: list[Request] = []  # of the batch in hand
        self._workers = Workers(workers, ports, self._directory.changes) if workers > 1 else None
        if not self._directory.changes:
            _log.warning("%s has no nodes yet; `sunsign enroll` adds them", self._database.name)

    def session_name(self, topics: Sequence[str]) -> str:
        """An MQTT client id that stays the same for this database and these topics."""
        text = repr((self._database.identity, sorted(topics)))
        return "sunsign" + hashlib.sha256(text.encode()).hexdigest()[:16]

    def close(self) -> None:
        """End the workers, and close the connections to the database."""
        if self._workers:
            self._workers.close()
        super().close()

    def process(self, inputs: Iterable[Input]) -> list[Verdict]:
        """A verdict for each packet, in order, and after them any `repair` and late reports.

        Accepted frames are stored when this returns.
        """
        if isinstance(inputs, str | bytes):
            raise TypeError("process takes a list of inputs")
        lines = []
        rest = iter(inputs)
        while chunk := list(islice(rest, BATCH_INPUTS)):
            lines += self._commit(self._begin(Batch(chunk)), None)
        self._requests = []
        return [Verdict(fields) for fields in lines]

    def run(
        self,
        source: Source,
        write: Callable[[list[str]], object],
        *,
        publisher: Publisher | None = None,
        stop: threading.Event | None = None,
        patient: bool = False,
        share: Share | None = None,
        replier: Replier | None = None,
    ) -> bool:
        """Hand each committed batch's JSON lines to `write`, until the source ends or `stop`.

        If `patient`, wait for a database that has failed, instead of raising. With `share`, deal
        only with the inputs that no other gateway of the group has claimed. Returns False if it was
        stopped while it waited for the publisher.
        """
        stop = stop or threading.Event()
        outbox = Outbox(publisher.name, []) if publisher else None
        if publisher:
            with self._database.read() as connection:
                left_over = pipeline.unpublished(connection, publisher.name)
            if not publisher.publish(left_over, stop):
                return False

        def persist(action: Callable[[], _T]) -> _T:
            while True:
                try:
                    return action()
                except DatabaseError as error:
                    if not patient or stop.is_set():
                        raise
                    _log.warning("%s; trying again", error)
                    stop.wait(_RETRY_S)

        queue: deque[_Pending] = deque()
        ended, published = False, False
        while queue or not ended:
            if replier:
                replier.send(self._requests)
            self._requests = []
            batch = None if ended or stop.is_set() else source.read(0 if queue else _IDLE_S)
            ended = batch is None
            if batch and (
                batch.inputs or (not queue and (published or self._pipeline.expiry_due()))
            ):
                if share and batch.inputs:
                    batch.inputs = persist(partial(self._claim, share, batch.inputs))
                queue.append(self._begin(batch))
                if len(queue) == 1 and queue[0].jobs:
                    continue  # give the workers the next batch before committing this one
            if not queue:
                continue
            pending = queue.popleft()
            lines = encode(persist(partial(self._commit, pending, outbox)))
            write(lines)
            if publisher and not publisher.publish(lines, stop):
                return False
            published = bool(publisher and lines)
            if pending.batch.acknowledge:
                pending.batch.acknowledge()
        if publisher:
            with self._database.write(shared=True) as connection:
                pipeline.note_unpublished(connection, publisher.name, [])
        return True

    def _claim(self, share: Share, inputs: Sequence[Input]) -> list[Input]:
        with self._database.write(shared=True) as connection:
            return sharing.claim(connection, share, inputs, time.time())

    def _begin(self, batch: Batch) -> _Pending:
        seen, inputs, jobs = len(self._directory.changes), batch.inputs, []
        if self._workers and len(inputs) >= 2 * _JOB_INPUTS:
            starts = range(0, len(inputs), _JOB_INPUTS)
            jobs = [self._workers.submit(inputs[at : at + _JOB_INPUTS]) for at in starts]
        return _Pending(batch, seen, jobs)

    def _verify(self, pending: _Pending) -> list[Checked]:
        check, inputs = self._directory.verifier.check, pending.batch.inputs
        if not pending.jobs:
            return check(inputs)
        checked: list[Checked] = []
        for job in pending.jobs:
            results = job.result()
            checked += results or check(inputs[len(checked) :][:_JOB_INPUTS])
        return [check([item])[0] if isinstance(item, Packet) else item for item in checked]

    def _commit(self, pending: _Pending, outbox: Outbox | None) -> list[Line]:
        batch = pending.batch
        try:
            return self._store(batch, self._verify(pending), pending.changes_seen, outbox)
        except _UNREADABLE as error:
            if len(batch.inputs) < 2:
                _log.exception("a message could not be dealt with, and is refused")
                notice = Notice(Status.MALFORMED, f"it caused a {type(error).__name__}")
                return self._store(batch, [notice], sys.maxsize, outbox)
        lines: list[Line] = []
        for half in batch.halves():
            lines += self._commit(self._begin(half), outbox and outbox._replace(lines=lines))
        return lines

    def _store(
        self, batch: Batch, checked: list[Checked], seen: int, outbox: Outbox | None
    ) -> list[Line]:
        lines, notices, requests = self._pipeline.commit(batch, checked, seen, outbox)
        self._requests += requests
        self.counts[Status.ACCEPTED] += len(lines) - len(notices)
        for notice in notices:
            self.counts[notice.status] += 1
            if notice.alarm:
                _log.critical("ALARM: node %s: %s", notice.node_id.hex(), notice.detail)
        return lines
