"""Adds unproven readings, the view of all readings, names, variables and live ports."""

import time
from collections import Counter, defaultdict

from .sql import insert, run, script

_PAGE_ROWS = 10_000
_STATUSES = ("provisional", "unproven")  # by the state in which a reading was held
_HELD = """SELECT held.node, serial, state, held.time, data, number, sender
    FROM sunsign_provisional AS held JOIN sunsign_nodes ON id = held.node WHERE state IN (0, 1)"""
_TABLES = """
ALTER TABLE sunsign_nodes ADD live_port INTEGER; ALTER TABLE sunsign_nodes ADD variables TEXT;
ALTER TABLE sunsign_activity ADD signed_times {bytes};
CREATE TABLE sunsign_names (node TEXT PRIMARY KEY, name TEXT NOT NULL) {no_row_id};
CREATE TABLE sunsign_unproven (node TEXT, serial BIGINT, status TEXT NOT NULL, time {time} NOT NULL,
    time_source TEXT NOT NULL, reading TEXT NOT NULL, fields {json}, error TEXT, number BIGINT,
    port INTEGER, sender TEXT, PRIMARY KEY (node, serial)) {no_row_id};
CREATE INDEX ix_sunsign_unproven_time ON sunsign_unproven (time);
CREATE TABLE sunsign_live_days (node TEXT, day INTEGER, arrived BIGINT NOT NULL,
    proven BIGINT NOT NULL, unproven BIGINT NOT NULL, dropped BIGINT NOT NULL,
    PRIMARY KEY (node, day)) {no_row_id};
CREATE VIEW sunsign_all_readings AS
    SELECT r.node, n.name, r.status, r.time, r.time_source, r.reading, r.fields, r.error,
        r.seq, r.position
    FROM (
        SELECT node, 'proven' AS status, time, time_source, reading, fields, error, seq, position
        FROM sunsign_readings
        UNION ALL
        SELECT node, status, time, time_source, reading, fields, error, NULL, NULL
        FROM sunsign_unproven
    ) AS r LEFT JOIN sunsign_names AS n ON n.node = r.node"""


def upgrade() -> None:
    script(_TABLES)
    days: dict[tuple[str, int], Counter[int]] = defaultdict(Counter)
    for page in run(_HELD).partitions(_PAGE_ROWS):
        rows = []
        for node, serial, state, at, data, number, sender in page:
            moment = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(at)), "received"
            link = None, None, number, None, sender
            rows.append((node.hex(), serial, _STATUSES[state], *moment, data.hex(), *link))
            days[node.hex(), int(at) // 86400][state] += 1
        insert("sunsign_unproven", rows)
    insert("sunsign_live_days", [(*day, n.total(), 0, n[1], 0) for day, n in days.items()])
