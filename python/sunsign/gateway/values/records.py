"""Reads stored frames back."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple, Self

import sqlalchemy as sa

from sunsign.errors import InputError
from sunsign.gateway.store import lookup, schema
from sunsign.gateway.store.database import Database, Row
from sunsign.gateway.wire import frames, times
from sunsign.gateway.wire.status import Status

_PAGE_ROWS = 2000
_SEQS: sa.BindParameter[list[int]] = sa.bindparam("seqs", expanding=True)
_frame, _reading = schema.frames.c, schema.readings.c


class Value(NamedTuple):
    """What is known of a reading besides its bytes."""

    time: str  # its best known time, in ISO 8601
    time_source: str  # signed, age, received or stored
    fields: dict[str, Any] | None  # from the decoder
    error: str | None  # why the decoder gave none

    @classmethod
    def from_columns(cls, at: str | datetime, source: str, fields: str, error: str | None) -> Self:
        """From a row that has its fields as text."""
        moment = at if isinstance(at, str) else times.iso(at.timestamp())
        return cls(moment, source, json.loads(fields) if fields else None, error)


@dataclass(frozen=True, slots=True)
class Record:
    """A stored frame. `frame` is a standard COSE_Sign1, however it arrived."""

    seq: int
    status: Status  # its verdict when it came
    id: bytes
    kind: str
    counter: int
    readings: list[bytes]  # the payload's byte strings
    times: list[int] | None
    ages_s: list[int] | None
    stored: int  # Unix seconds
    frame: bytes
    scheme: str
    public_key: bytes
    key_state: str  # today: active, retired, revoked or key_exposed
    sender: str | None
    received: float | None  # Unix seconds, by the network server's clock
    port: int | None
    values: Sequence[Value]  # one for each accepted reading
    name: str | None = None  # the network server's for the device, today

    def signed_fields(self) -> dict[str, Any]:
        """What the signature covers."""
        content = frames.Content(self.counter, self.readings, self.times, self.ages_s)
        return frames.content_fields(frames.KINDS.index(self.kind), content)

    def unsigned_fields(self) -> dict[str, Any]:
        """What the link, the gateway and the decoder added."""
        moments, _, decoded, errors = zip(*self.values, strict=True) if self.values else [()] * 4
        fields = {
            "iso_times": list(moments),
            "decoded": (any(errors) or decoded.count(None) < len(decoded)) and list(decoded),
            "decoder_errors": any(errors) and list(errors),
            "sender": self.sender,
            "received": self.received and times.precise(self.received),
            "port": self.port,
            "seq": self.seq,
            "stored": self.stored,
        }
        return {name: value for name, value in fields.items() if value}

    def fields(self) -> dict[str, Any]:
        """The gateway's output line for this frame, with the frame and the state of its key."""
        return {
            "status": self.status.value,
            "id": self.id.hex(),
            **({"name": self.name} if self.name else {}),
            "key_state": self.key_state,
            **self.signed_fields(),
            **self.unsigned_fields(),
            "frame": self.frame.hex(),
        }


def key_state(key: Row) -> str:
    """One of active, retired, revoked and key_exposed."""
    return "retired" if key.state == "active" and key.retired is not None else str(key.state)


def period(
    database: Database, column: sa.Column[Any], since: float | None, until: float | None
) -> list[Any]:
    """The terms that put a column `time` in a period."""

    def value(at: float) -> str | datetime:
        return times.iso(at) if database.is_file else datetime.fromtimestamp(int(at), UTC)

    start = [column >= value(since)] if since is not None else []
    return start + ([column < value(until)] if until is not None else [])


def _wanted(kind: str | None, status: str | None) -> list[Any]:
    terms: list[Any] = []
    if kind is not None:
        if kind not in frames.KINDS:
            raise InputError(f"the kind is one of {', '.join(frames.KINDS)}, not {kind!r}")
        terms += [_frame.kind == frames.KINDS.index(kind)]
        terms += [schema.NOT_READINGS] * (kind != "readings")
    if status is not None:
        terms.append(_frame.refusal == (None if status == Status.ACCEPTED else str(status)))
    return terms


def frames_of(connection: sa.Connection, node_id: bytes) -> set[int]:
    """The `seq` of every frame under a node's keys, from the index on counters."""
    lookup.find_node(connection, node_id)
    keys = sa.union(
        sa.select(schema.keys.c.key).where(schema.keys.c.node == node_id),
        sa.select(schema.spans.c.key).where(schema.spans.c.node == node_id),
    )
    query = sa.select(_frame.seq).where(_frame.key.in_(connection.scalars(keys).all()))
    return set(connection.scalars(query))


def pages(
    database: Database, query: sa.Select[Any], after: int, among: set[int] | None
) -> Iterator[Sequence[Row]]:
    """The frames that a query gives, in order, a transaction for each page."""
    last, query = database.settled_seq(), query.order_by(_frame.seq)
    if among is not None:
        seqs = sorted(seq for seq in among if after < seq <= last)
        page = query.where(_frame.seq.in_(_SEQS))
        for start in range(0, len(seqs), _PAGE_ROWS):
            with database.read() as connection:
                rows = connection.execute(page, {"seqs": seqs[start : start + _PAGE_ROWS]}).all()
            yield rows
        return
    while True:
        page = query.where(_frame.seq > after, _frame.seq <= last).limit(_PAGE_ROWS)
        with database.read() as connection:
            rows = connection.execute(page).all()
        if not rows:
            return
        yield rows
        after = rows[-1].seq


def export(
    database: Database,
    node_id: bytes | None,
    kind: str | None,
    status: str | None,
    after: int,
    since: float | None,
    until: float | None,
    every_kind: bool,
) -> Iterator[Record]:
    """See `Registry.export`."""
    query, among = schema.frames.select().where(*_wanted(kind, status)), None
    dated = period(database, _reading.time, since, until)
    arrival = sa.func.coalesce(_frame.received, _frame.stored)
    other = sa.and_(schema.NOT_READINGS, arrival >= (since or 0), arrival < (until or times.END))
    others = every_kind or kind not in (None, "readings")
    with database.read() as connection:
        if node_id is not None:
            query, among = query.where(_frame.node == node_id), frames_of(connection, node_id)
            if dated:
                has_one = sa.exists().where(_reading.seq == _frame.seq, *dated)
                query = query.where(has_one | other if others else has_one)
        elif dated:
            among = set(connection.scalars(sa.select(_reading.seq).where(*dated)))
            among.update(connection.scalars(sa.select(_frame.seq).where(other)) if others else ())
    yield from _records(database, pages(database, query, after, among))


def numbered(database: Database, seqs: set[int]) -> Iterator[Record]:
    """The frames with these values of `seq`, in order."""
    return _records(database, pages(database, schema.frames.select(), 0, seqs))


def _records(database: Database, found: Iterable[Sequence[Row]]) -> Iterator[Record]:
    keys: dict[int, tuple[str, bytes, str]] = {}
    for rows in found:
        with database.read() as connection:
            values = _values(connection, [row.seq for row in rows])
            names = lookup.names(connection, {row.node for row in rows})
            new = schema.keys.c.key.in_({row.key for row in rows} - keys.keys())
            for key in connection.execute(schema.keys.select().where(new)):
                keys[key.key] = key.scheme, key.public_key, key_state(key)
        for seq, key, _, _, node, number, refusal, stored, frame, *link in rows:
            content = frames.read_payload(frames.parse(frame).payload)
            verdict = Status(refusal or Status.ACCEPTED), node, frames.KINDS[number]
            parts: list[Any] = [*verdict, *content, stored, frame, *keys[key], *link, values[seq]]
            parts.append(names.get(node))
            yield Record(seq, *parts)


def _values(connection: sa.Connection, seqs: list[int]) -> dict[int, list[Value]]:
    columns = _reading.time, _reading.time_source, sa.cast(_reading.fields, sa.Text), _reading.error
    query = sa.select(_reading.seq, *columns).where(_reading.seq.in_(_SEQS))
    values = defaultdict(list)
    query = query.order_by(_reading.seq, _reading.position)
    for seq, *rest in connection.execute(query, {"seqs": seqs}).all():
        values[seq].append(Value.from_columns(*rest))
    return values
