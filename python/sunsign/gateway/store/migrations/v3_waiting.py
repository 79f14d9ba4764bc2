"""Keeps one table of nonces, and one of waiting packets whose stored fields have names."""

import time
from typing import Any

import cbor2

from .sql import insert, run, script

_PARTIAL = ("needed", "fresh", "frame", "stale", "streak", "credit", "refused", "turn", "time")
_SESSION = "SELECT session FROM sunsign_provisional WHERE node = :node ORDER BY serial DESC LIMIT 1"
# The ring of readings grows from 1,024 slots, and all kinds of proven reading become one.
_TABLES = """
INSERT INTO sunsign_nonces SELECT * FROM sunsign_recent_nonces;
CREATE TABLE sunsign_waiting (owner TEXT NOT NULL, label BIGINT NOT NULL, enrolled BOOLEAN NOT NULL,
    turn BIGINT NOT NULL, cost INTEGER NOT NULL, overdue {double}, expires {double} NOT NULL,
    state {bytes} NOT NULL, PRIMARY KEY (owner, label));
CREATE INDEX ix_sunsign_waiting_overdue ON sunsign_waiting (overdue);
CREATE INDEX ix_sunsign_waiting_expires ON sunsign_waiting (expires);
CREATE INDEX sunsign_waiting_cost ON sunsign_waiting (enrolled, cost);
CREATE INDEX sunsign_waiting_turn ON sunsign_waiting (owner, turn, cost);
CREATE TABLE sunsign_links (node {bytes} NOT NULL PRIMARY KEY, state {bytes} NOT NULL);
ALTER TABLE sunsign_provisional ADD timed BOOLEAN NOT NULL DEFAULT TRUE;
ALTER TABLE sunsign_provisional ADD next_number INTEGER;
UPDATE sunsign_provisional SET slot = serial % 4096;
UPDATE sunsign_provisional SET state = 2 WHERE state > 2
"""


def _add_pile(start: tuple[Any, ...], overdue: Any, expires: float, named: dict[str, Any]) -> None:
    """`start` has the columns up to the cost."""
    state = cbor2.dumps(named)
    insert("sunsign_waiting", [(*start, 256 + len(state), overdue, expires, state)])


def _move_fragments() -> None:
    for row in run("SELECT * FROM sunsign_partials").all():
        partial = dict(zip(_PARTIAL, cbor2.loads(row.state), strict=False))  # version 1 had fewer
        start = row.sender, row.header, row.enrolled, row.turn
        _add_pile(start, row.expires if row.waiting else None, row.expires, partial)


def _move_seals() -> None:
    for row in run("SELECT * FROM sunsign_seals").all():
        link = {"next_serial": row.next_serial, "credit": 400}
        for header, since, pieces, _, reported, number in cbor2.loads(row.state)[0]:
            tag, first, span, size, needed = header
            label = (0xC8 << 24 | tag << 12 | first) << 24 | span << 16 | size << 8 | needed - 1
            window = {"label": label, "pieces": {tuple(piece): False for piece in pieces}}
            window |= {"first_time": since, "last_time": since, "last_serial": row.next_serial}
            overdue = None if reported else since + 86400
            _add_pile((row.node.hex(), label, True, 0), overdue, time.time() + 8 * 86400, window)
            link |= {"sealed_next": first + span, "sealed_number": number or 0}
            link["sealed_session"] = run(_SESSION, node=row.node).scalar() or ""
        insert("sunsign_links", [(row.node, cbor2.dumps(link))])


def upgrade() -> None:
    script(_TABLES)
    _move_fragments()
    _move_seals()
    for table in ("recent_nonces", "partials", "seals"):
        run(f"DROP TABLE sunsign_{table}")
