"""Opening SQLite or PostgreSQL, and its three kinds of transaction."""

import os
import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self, TypeAlias

import sqlalchemy as sa

from sunsign.errors import InputError, SunsignError
from sunsign.gateway.store import location, schema
from sunsign.gateway.store.location import Location

Row: TypeAlias = "sa.Row[*tuple[Any, ...]]"
_WRITE_LOCK = int.from_bytes(b"sunsign")
_LOCK_WAIT_S = 60
_OLDEST_SQLITE = (3, 34)  # Debian 11's
_SETTINGS = {
    "sqlite": [
        "PRAGMA journal_mode = WAL",
        "PRAGMA synchronous = FULL",
        "PRAGMA temp_store = MEMORY",
        "PRAGMA cache_size = -81920",  # KiB: a page of the counters' index for 10,000 nodes each
        "PRAGMA wal_autocheckpoint = 65536",  # pages; those that several commits change move once
    ],
    "postgresql": [
        # A gateway that hangs while it holds locks must not stop the others.
        f"SET idle_in_transaction_session_timeout = '{_LOCK_WAIT_S}s'",
        # Each statement must see what was committed before its transaction got its locks.
        "SET default_transaction_isolation = 'read committed'",
        # A message is acknowledged after its commit, so the commit must be on disk.
        "SELECT set_config('synchronous_commit', 'on', false)"
        " WHERE current_setting('synchronous_commit') = 'off'",
    ],
}


class DatabaseError(SunsignError):
    """The database failed or is out of reach. The transaction may be tried again."""


class Deadlock(DatabaseError):
    """Two transactions each waited for the other. This one may be tried again at once."""


class UnfitData(DatabaseError):
    """The database refused a value, and will do so again."""


def connect(url: sa.URL) -> sa.Engine:
    """An engine whose connections have the settings that the gateway relies on."""
    sqlite = url.get_backend_name() == "sqlite"
    options = {"timeout": _LOCK_WAIT_S} if sqlite else {"client_encoding": "utf8"}
    try:
        engine = sa.create_engine(url, connect_args=options)
    except ImportError:
        raise InputError(location.NEEDS_DRIVER) from None

    @sa.event.listens_for(engine, "connect")
    def apply_settings(connection: Any, _: Any) -> None:
        for statement in _SETTINGS[engine.name]:
            connection.execute(statement)
        connection.commit()

    return engine


def _inode(path: str) -> int | None:
    try:
        return os.stat(path).st_ino
    except FileNotFoundError:
        return None


class Database:
    """With `create`, a missing database is made. An older one is brought up to date."""

    def __init__(self, where: Location, create: bool, *, any_encoding: bool = False) -> None:
        url = location.parse(where)
        self.name = location.name(url)
        self.is_file = url.get_backend_name() == "sqlite"
        if self.is_file and sqlite3.sqlite_version_info < _OLDEST_SQLITE:
            raise InputError(
                f"this Python has SQLite {sqlite3.sqlite_version}, and the gateway needs"
                f" {'.'.join(map(str, _OLDEST_SQLITE))} or later, or PostgreSQL"
            )
        if self.is_file and not os.path.exists(self.name):
            self._require(create)
            Path(self.name).touch(0o600)  # it holds challenge keys
        self._inode = _inode(self.name) if self.is_file else None
        self._engine = connect(url)
        try:
            if not (self.is_file or any_encoding):
                self._check_encoding()
            self._prepare(create)
        except SunsignError:
            self.close()
            raise

    def _require(self, create: bool) -> None:
        if not create:
            raise InputError(f"{self.name}: no gateway database; `sunsign enroll` makes one")

    def _check_encoding(self) -> None:
        with self.read() as connection:
            encoding = connection.scalar(sa.text("SHOW server_encoding"))
        if encoding not in ("UTF8", "SQL_ASCII"):  # the second stores any bytes unchanged
            raise InputError(
                f"{self.name}: its encoding is {encoding}, which cannot hold every sender's name;"
                " make a UTF8 database, and move any data to it with `sunsign backup`"
            )

    def _prepare(self, create: bool) -> None:
        with self.read() as connection:
            meta = _meta(connection)
        if meta is None:
            self._require(create)
        if meta is None or meta.version < schema.VERSION:
            with self.write() as connection:
                _bring_up_to_date(connection)
                meta = _meta(connection)
        assert meta is not None
        if meta.version != schema.VERSION:
            raise InputError(
                f"{self.name}: schema version {meta.version}, but this release of sunsign reads"
                f" up to version {schema.VERSION}"
            )
        self.identity: str = meta.identity

    def close(self) -> None:
        self._engine.dispose()

    def _check_file(self, connection: sa.Connection | None = None) -> None:
        """SQLite goes on writing to a deleted file, and all of that is lost at exit."""
        if not self.is_file:
            return
        same = _inode(self.name) == self._inode
        if same and connection is not None:
            log = _inode(os.path.realpath(self.name) + "-wal")
            same = log == (connection.info.get("log") or log)
            connection.info["log"] = log
        if not same:
            raise SunsignError(f"{self.name}: the database was deleted or replaced while in use")

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        """A transaction that waits for no other."""
        self._check_file()
        driver = self._engine.dialect.loaded_dbapi
        try:
            with self._engine.begin() as connection:
                yield connection
                self._check_file(connection)
        except (sa.exc.DBAPIError, driver.Error) as error:
            original = getattr(error, "orig", error)
            message = f"{self.name}: " + str(original).strip().partition("\n")[0]
            if getattr(original, "sqlstate", None) == "40P01":
                raise Deadlock(message) from error
            if isinstance(original, driver.DataError):
                raise UnfitData(message) from error
            self._engine.dispose()
            raise DatabaseError(message) from error
        self._check_file()

    @contextmanager
    def write(self, *, shared: bool = False) -> Iterator[sa.Connection]:
        """A durable transaction that runs alone, and so sees all that came before it.

        On PostgreSQL, `shared` ones run beside each other, and must lock the nodes they change.
        """
        with self.read() as connection:
            if self.is_file:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                lock = "pg_advisory_xact_lock" + "_shared" * shared
                connection.exec_driver_sql(f"SELECT {lock}({_WRITE_LOCK})")
            yield connection

    def settled_seq(self) -> int:
        """The last frame's number, once no frame with a lower one can still be committed."""
        with self.read() if self.is_file else self.write() as connection:
            return connection.scalar(sa.select(sa.func.max(schema.frames.c.seq))) or 0


class DatabaseUser:
    """Holds a database open, until `close` or the end of its `with` block."""

    def __init__(self, database: Location, *, create: bool = True) -> None:
        self._database = Database(database, create)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connections to the database."""
        self._database.close()


def _meta(connection: sa.Connection) -> "Row | None":
    if not sa.inspect(connection).has_table(schema.meta.name):
        return None
    return connection.execute(sa.select(schema.meta.c.version, schema.meta.c.identity)).first()


def _bring_up_to_date(connection: sa.Connection) -> None:
    meta = _meta(connection)  # another process may have been first
    if meta is None:
        schema.metadata.create_all(connection)
        first = {"version": schema.VERSION, "revision": 0, "identity": secrets.token_hex(16)}
        connection.execute(schema.meta.insert().values(first))
    elif meta.version < schema.VERSION:
        from sunsign.gateway.store import migrations  # Alembic is slow to import

        migrations.upgrade(connection, meta.version)
        connection.execute(schema.meta.update().values(version=schema.VERSION))
