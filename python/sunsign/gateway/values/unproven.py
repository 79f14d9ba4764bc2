"""Reads back the live readings that are not proven, which journal.py keeps."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from sunsign.gateway.store import lookup, schema
from sunsign.gateway.store.database import Database, Row
from sunsign.gateway.values import records
from sunsign.gateway.values.records import Value
from sunsign.gateway.wire.status import Status

_PAGE_ROWS = 2000
_column = schema.unproven.c


class LiveReading(NamedTuple):
    """A reading as the link gave it. No signature vouches for any of it."""

    status: Status  # provisional while its proof may well come, and then unproven
    id: bytes
    name: str | None
    number: int  # of its packet
    reading: bytes
    value: Value
    sender: str | None

    def fields(self) -> dict[str, Any]:
        """As in the gateway's line for it."""
        fields = self._asdict() | {"id": self.id.hex(), "reading": self.reading.hex()}
        del fields["value"]
        at, _, decoded, error = self.value
        fields |= {"iso_time": at, "decoded": decoded, "decoder_error": error}
        return {name: value for name, value in fields.items() if value is not None}


def pages(database: Database, query: "sa.Select[*tuple[Any, ...]]") -> Iterator[Sequence[Row]]:
    """The rows of a query that has `node` and `serial`, in their order, a transaction a page."""
    key = _column.node, _column.serial
    page = query = query.order_by(*key).limit(_PAGE_ROWS)
    while True:
        with database.read() as connection:
            rows = connection.execute(page).all()
        if not rows:
            return
        yield rows
        page = query.where(sa.tuple_(*key) > (rows[-1].node, rows[-1].serial))


def export(
    database: Database,
    node_id: bytes | None,
    status: str | None,
    since: float | None,
    until: float | None,
) -> Iterator[LiveReading]:
    """See `Registry.live_readings`."""
    terms = records.period(database, _column.time, since, until)
    terms += [_column.status == str(status)] if status else []
    if node_id is not None:
        with database.read() as connection:
            terms.append(_column.node == lookup.find_node(connection, node_id).id.hex())
    query = sa.select(
        *(_column.node, _column.serial, _column.status, schema.names.c.name, _column.number),
        *(_column.reading, _column.sender, _column.time, _column.time_source),
        *(sa.cast(_column.fields, sa.Text), _column.error),
    ).outerjoin(schema.names, schema.names.c.node == _column.node)
    for page in pages(database, query.where(*terms)):
        for node, _, state, name, number, reading, sender, *rest in page:
            link = Status(state), bytes.fromhex(node), name, number
            yield LiveReading(*link, bytes.fromhex(reading), Value.from_columns(*rest), sender)
