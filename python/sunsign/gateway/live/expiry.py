"""Gives up on the live readings and seals that have waited too long."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import sqlalchemy as sa

from sunsign.gateway.live.holding import KEEP_S
from sunsign.gateway.live.window import State
from sunsign.gateway.store import bulk, schema, waiting
from sunsign.gateway.store.database import Row
from sunsign.gateway.store.schema import provisional
from sunsign.gateway.values.journal import Journal
from sunsign.gateway.wire import times
from sunsign.gateway.wire.live_packets import Header
from sunsign.gateway.wire.status import Notice, Status

_SAME_TIME_S = 10
_held, _frame, _reading = provisional.c, schema.frames.c, schema.readings.c
_PROVEN_SINCE = (
    sa.select(_reading.reading, _reading.time, _frame.counter)
    .join_from(schema.keys, schema.frames, _frame.key == schema.keys.c.key)
    .join(schema.readings, _reading.seq == _frame.seq)
    .where(schema.keys.c.node == sa.bindparam("node"), _frame.stored >= sa.bindparam("since"))
    .where(_reading.time_source != "stored")
)


def lost_window(lost: waiting.Lost) -> Notice:
    """The line for a seal that is overdue, or was pushed out."""
    why = "newer packets needed the room" if lost.evicted else "too little of it came in time"
    extra = Header.from_label(lost.label).extent
    return Notice(
        Status.UNPROVEN, f"a window is not proven: {why}", bytes.fromhex(lost.owner), extra=extra
    )


def _in_other_frames(
    connection: sa.Connection, node_id: bytes, rows: Sequence[Row]
) -> Iterator[tuple[Row, int]]:
    """The rows whose readings a frame has proven without a seal, each with that frame's counter.

    A node signs its open window in plain frames when an update ends live readings.
    """
    proven = defaultdict(list)
    wanted = {"node": node_id, "since": int(min(row.changed for row in rows))}
    for reading, at, counter in connection.execute(_PROVEN_SINCE, wanted):
        proven[reading].append((times.of_column(at), counter))
    for row in rows:
        for at, counter in proven[row.data.hex()] if row.timed else ():
            if abs(row.time - at) <= _SAME_TIME_S:
                yield row, counter
                break


def expire(
    connection: sa.Connection, journal: Journal, now: float, timeout_s: float
) -> list[Notice]:
    """Drop what is no longer of use, and report the readings that have waited twice `timeout_s`.

    Those stay, so proof that comes later still counts. Rows that another gateway has locked are
    left for the next call.
    """

    def old(states: list[State], age_s: float) -> sa.ColumnElement[bool]:
        return _held.state.in_([int(each) for each in states]) & (_held.changed <= now - age_s)

    useless = old([State.PROVEN], timeout_s) | old([State.REPORTED, State.MARK], KEEP_S)
    keys = sa.select(_held.node, _held.slot).where(useless).with_for_update(skip_locked=True)
    connection.execute(provisional.delete().where(sa.tuple_(_held.node, _held.slot).in_(keys)))
    overdue = provisional.select().where(old([State.WAITING], 2 * timeout_s))
    by_node = defaultdict(list)
    for row in connection.execute(overdue.with_for_update(skip_locked=True)):
        by_node[row.node].append(row)
    lines, why = [], "no seal proved these readings in time"
    for node_id, rows in by_node.items():
        proven = dict(_in_other_frames(connection, node_id, rows))
        for row, counter in proven.items():
            journal.signed(node_id, counter, [row.serial])
        left = [row for row in rows if row not in proven]
        journal.given_up(node_id, [row.serial for row in left])
        for state, each in ((State.PROVEN, proven), (State.REPORTED, left)):
            bulk.upsert(connection, provisional, map(tuple, each), f"state = {state:d}")
        if numbers := sorted(row.number for row in left):
            lines.append(Notice(Status.UNPROVEN, why, node_id, extra={"numbers": numbers}))
    return lines
