"""Packets that wait for the rest of their frame: fragments, and pieces of seals.

They lie in piles, one for each sender and header, where they outlast a restart and every gateway
finds them. Anyone can add to them, so each sender has a budget, and each pile an end.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from sunsign.gateway.store import bulk
from sunsign.gateway.store.schema import waiting as _table

SENDER_BYTES = 256 << 10
NAMELESS_BYTES = 1 << 20  # for all packets that come with no sender
STRANGERS_BYTES = 16 << 20  # for all senders that are not enrolled
_ROW_BYTES = 256

Key = tuple[str, int]
_column = _table.c
_ONE = (_column.owner == sa.bindparam("o")) & (_column.label == sa.bindparam("l"))
_FROM = (_column.owner == sa.bindparam("o")) & (_column.label >= sa.bindparam("l"))
_STATES_FROM = sa.select(_column.state).where(_FROM).order_by(_column.expires)
_BRIEF = sa.select(_column.owner, _column.label, _column.overdue, _column.expires, _column.cost)


class Pile(NamedTuple):
    """Times are Unix seconds."""

    owner: str  # the sender of fragments, or the id of a seal's node in hex
    label: int  # the header that its packets share
    enrolled: bool
    turn: int  # rises with its owner's packets
    overdue: float | None  # when to report it; None if its loss would lose no frame
    expires: float
    state: bytes


class Lost(NamedTuple):
    """A pile that is reported: it is overdue, or newer ones needed its room."""

    owner: str
    label: int
    evicted: bool


def states(connection: sa.Connection, keys: Iterable[Key]) -> dict[Key, bytes]:
    rows = bulk.matching(connection, [_column.owner, _column.label], keys)
    return {(row.owner, row.label): row.state for row in rows}


def states_from(connection: sa.Connection, owner: str, label: int) -> Sequence[bytes]:
    """An owner's piles from this label up."""
    return connection.scalars(_STATES_FROM, {"o": owner, "l": label}).all()


def last_turns(connection: sa.Connection, owners: set[str]) -> dict[str, int]:
    return _by_owner(connection, sa.func.max(_column.turn), owners)


def _by_owner(
    connection: sa.Connection, total: sa.ColumnElement[int], owners: set[str]
) -> dict[str, int]:
    query = sa.select(_column.owner, total).where(_column.owner.in_(owners))
    return {row[0]: row[1] for row in connection.execute(query.group_by(_column.owner))}


def delete(connection: sa.Connection, keys: Iterable[Key]) -> None:
    _change(connection, _table.delete(), keys)


def _change(connection: sa.Connection, change: sa.Delete | sa.Update, keys: Iterable[Key]) -> None:
    if rows := [{"o": owner, "l": label} for owner, label in keys]:
        connection.execute(change.where(_ONE), rows)


def _evict(connection: sa.Connection, among: sa.ColumnElement[bool], excess: int) -> list[Lost]:
    """Delete enough of the oldest piles, and first those whose loss loses nothing."""
    if excess <= 0:
        return []
    query = _BRIEF.where(among).order_by(_column.overdue.is_not(None), _column.expires)
    query = query.limit(excess // _ROW_BYTES + 1).with_for_update(skip_locked=True)
    victims = []
    for row in connection.execute(query).all():
        if excess > 0:
            victims.append(row)
            excess -= row.cost
    delete(connection, ((row.owner, row.label) for row in victims))
    return [Lost(row.owner, row.label, True) for row in victims if row.overdue is not None]


class Store:
    """Writes piles, and keeps their owners within their budgets."""

    def __init__(self) -> None:
        self._stranger_bytes = 0  # written since their budget was last checked

    def save(self, connection: sa.Connection, piles: Iterable[Pile]) -> list[Lost]:
        """The piles come least recent first, and their owners must be locked."""
        rows = []
        for order, (owner, label, enrolled, turn, overdue, expires, state) in enumerate(piles):
            cost, expires = _ROW_BYTES + len(state), expires + order * 1e-6
            rows.append((owner, label, enrolled, turn, cost, overdue, expires, state))
            self._stranger_bytes += 0 if enrolled else cost
        if not rows:
            return []
        bulk.upsert(connection, _table, rows)
        lost, owners = [], {row[0] for row in rows}
        for owner, used in _by_owner(connection, sa.func.sum(_column.cost), owners).items():
            excess = used - (SENDER_BYTES if owner else NAMELESS_BYTES)
            lost += _evict(connection, _column.owner == owner, excess)
        # This check reads all their rows, so it waits until there may be something to do.
        if self._stranger_bytes > STRANGERS_BYTES // 64:
            self._stranger_bytes, strangers = 0, _column.enrolled == sa.false()
            used = connection.scalar(sa.select(sa.func.sum(_column.cost)).where(strangers)) or 0
            lost += _evict(connection, strangers, used - STRANGERS_BYTES)
        return lost


def expire(connection: sa.Connection, now: float) -> list[Lost]:
    """Report the overdue piles, and delete the expired. Those that are locked wait their turn."""
    query = _BRIEF.where((_column.overdue <= now) | (_column.expires <= now))
    rows = connection.execute(query.with_for_update(skip_locked=True)).all()
    delete(connection, ((row.owner, row.label) for row in rows if row.expires <= now))
    kept = ((row.owner, row.label) for row in rows if row.expires > now)
    _change(connection, _table.update().values(overdue=None), kept)
    return [Lost(row.owner, row.label, False) for row in rows if row.overdue is not None]
