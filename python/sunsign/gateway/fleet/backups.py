"""Copying a database while it is in use, and restoring a copy."""

from collections.abc import Sequence
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from sunsign.errors import InputError
from sunsign.gateway.fleet import key_list
from sunsign.gateway.fleet.key_list import Listed
from sunsign.gateway.store import bulk, files, location, lookup, schema
from sunsign.gateway.store.database import Database
from sunsign.gateway.store.location import Location
from sunsign.gateway.wire import times

_PAGE_ROWS = 2000


def _copy_table(source: sa.Connection, target: sa.Connection, table: sa.Table) -> None:
    columns = [sa.cast(c, sa.Text) if c.name == "fields" else c for c in table.columns]
    result = source.execute(sa.select(*columns), execution_options={"yield_per": _PAGE_ROWS})
    for page in result.partitions():
        rows: list[Any] = list(page)
        if "fields" in table.columns:
            rows = [tuple(map(_as_text, row)) for row in rows]
        bulk.append(target, table, rows)


def _as_text(value: object) -> object:
    return times.iso(value.timestamp()) if isinstance(value, datetime) else value


def _copy(source: Database, where: Location, listing: Sequence[Listed]) -> None:
    with closing(Database(where, create=True)) as target, target.write() as writer:
        if writer.scalar(sa.select(schema.keys.c.key).limit(1)):
            raise InputError(f"{target.name} holds a fleet already, and a backup never overwrites")
        with source.read() as reader:
            snapshot = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
            reader.exec_driver_sql("BEGIN" if source.is_file else snapshot)
            for table in schema.metadata.sorted_tables:
                writer.execute(table.delete())
                _copy_table(reader, writer, table)
        if listing:
            key_list.catch_up(writer, listing)
        if not target.is_file:
            last = max(each or 0 for each in writer.execute(lookup.LAST_SEQ).one())
            writer.execute(sa.select(sa.func.setval(schema.frame_numbers.name, last + 1, False)))
            writer.exec_driver_sql(f"ANALYZE {', '.join(schema.metadata.tables)}")


def _copy_file(source: Database, target: Path, listing: Sequence[Listed]) -> None:
    with source.read() as connection:
        connection.exec_driver_sql("VACUUM INTO ?", (str(target),))
    if listing:
        with closing(Database(target, create=False)) as copy, copy.write() as connection:
            key_list.catch_up(connection, listing)


def _copy_to(source: Location, target: Location, listing: Sequence[Listed]) -> None:
    url = location.parse(target)
    with closing(Database(source, create=False, any_encoding=True)) as database:
        if url.get_backend_name() != "sqlite":
            return _copy(database, target, listing)
        path = Path(location.name(url))
        for taken in (path, Path(f"{path}-wal")):  # SQLite would apply an old log to the new file
            if taken.exists():
                raise InputError(f"{taken} exists, and a backup never overwrites")
        with files.drafting(path) as draft:
            draft.touch(0o600)
            (_copy_file if database.is_file else _copy)(database, draft, listing)


def backup(source: Location, target: Location) -> None:
    """Copy everything, as of one moment, to a new SQLite file or an empty PostgreSQL database.

    Gateways may carry on. The copy is made whole or not at all.
    """
    _copy_to(source, target, ())


def restore(source: Location, target: Location, keys: Path | str) -> None:
    """As `backup`, but each key gets the state that a newer list from `sunsign keys` shows."""
    _copy_to(source, target, key_list.read(keys))
