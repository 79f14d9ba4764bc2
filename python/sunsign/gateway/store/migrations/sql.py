"""SQL for both databases, in the migration's transaction. It is as frozen as the scripts are."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa
from alembic import op

_WORDS = ("bytes", "double", "row_id", "time", "json", "no_row_id")
_MEANINGS = {
    "sqlite": ("BLOB", "DOUBLE", "INTEGER", "TEXT", "TEXT", "WITHOUT ROWID"),
    "postgresql": ("BYTEA", "DOUBLE PRECISION", "BIGINT", "TIMESTAMPTZ", "JSONB", ""),
}


def run(statement: str, **values: Any) -> Any:
    return op.get_bind().execute(sa.text(statement), values)


def script(text: str) -> None:
    """Statements between semicolons, in which each of `_WORDS` may stand in braces."""
    words = dict(zip(_WORDS, _MEANINGS[op.get_bind().dialect.name], strict=True))
    for statement in text.format(**words).split(";"):
        run(statement)


def insert(table: str, rows: Sequence[tuple[Any, ...]]) -> None:
    """Each row has a value for every column."""
    if rows:
        marks = ["?" if op.get_bind().dialect.name == "sqlite" else "%s"] * len(rows[0])
        op.get_bind().exec_driver_sql(f"INSERT INTO {table} VALUES ({', '.join(marks)})", rows)
