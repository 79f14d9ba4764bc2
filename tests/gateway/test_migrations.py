"""Databases of earlier releases, dumped by their own code, on both engines."""

import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sensors import EPOCH, Sensor, with_headers
from sunsign import radio
from sunsign.errors import InputError
from sunsign.gateway import Gateway, Packet, Registry
from sunsign.gateway.store import schema
from sunsign.gateway.store.database import Database
from sunsign.gateway.store.migrations import v2_readings

pytestmark = pytest.mark.parametrize("db", ["sqlite", "postgresql"], indirect=True)
ONE, TWO, THREE, FOUR, FIVE, SIX = (Sensor(number) for number in range(1, 7))


def restore(db, version):
    engine = "postgresql" if "://" in db else "sqlite"
    script = Path(__file__).with_name(f"version{version}-{engine}.sql").read_text()
    if engine == "sqlite":
        with closing(sqlite3.connect(db)) as connection:
            connection.executescript(script)
    else:
        with pytest.importorskip("psycopg").connect(db) as connection:
            connection.execute(script)
    return engine


@pytest.fixture
def old(db):
    restore(db, 1)
    return db


def test_what_release_0_2_left_in_mid_frame_and_mid_window_is_finished(db, monkeypatch):
    monkeypatch.setattr("time.time", lambda: 1_798_922_000.0)  # soon after it was written
    engine = restore(db, 2)
    rest = json.loads(Path(__file__).with_name("version2-rest.json").read_text())[engine]
    with Gateway(db, live_port=1) as gateway:
        replay, frame, window = gateway.process(rest)
    assert (replay.status, frame.readings) == ("duplicate", [b"in parts"])
    assert window.readings == [number.to_bytes(4) for number in range(12, 24)]
    assert window.fields["recovered"] == [1, 2, 3]


def test_everything_is_kept(old, caplog):
    with Registry(old) as registry:
        records = list(registry.export(status=None))
        nodes = registry.nodes()
        assert registry.counts()[ONE.id] == {"accepted": 3, "counter_conflict": 1}
        assert registry.enroll(SIX.id, SIX.public) == "revoked"
        assert len(registry.challenge(ONE.id)) == 29
    assert [(r.seq, r.id[1], r.counter - EPOCH, r.status, r.key_state) for r in records] == [
        (1, 1, 1, "accepted", "active"),
        (2, 1, 4, "accepted", "active"),
        (3, 1, 4, "counter_conflict", "active"),
        (4, 1, 5, "accepted", "active"),
        (5, 2, 1, "accepted", "retired"),
        (6, 3, 1, "accepted", "revoked"),
        (7, 4, 1, "accepted", "key_exposed"),
        (8, 4, 2, "key_exposed", "key_exposed"),
    ]
    assert [value.time for value in records[3].values] == [
        "2027-01-15T08:00:00Z",
        "2027-01-15T08:01:00Z",
    ]
    assert [node.state for node in nodes] == [
        "shared_key",
        "active",
        "active",
        "revoked",
        "key_exposed",
    ]
    assert (nodes[1].sender, nodes[1].missing) == ("70b3d57ed0000001", 2)
    assert nodes[1].last_seen == records[3].stored
    assert "nodes 0001 and 0000 have one key" in caplog.text


def test_the_gateway_carries_on(old):
    cases = [
        (ONE.frame(1, nonce=7), "duplicate"),
        (with_headers(ONE.frame(7), {4: b"\0\0"}), "shared_key"),
        (Packet(radio.packets(ONE.frame(6, nonce=11), 51)[-1], "field"), "accepted"),
        (TWO.frame(2), "accepted"),  # its old key is still within its grace
        (with_headers(FIVE.frame(1), {4: TWO.id}), "accepted"),
        (THREE.frame(2), "revoked"),
        (FOUR.frame(3), "key_exposed"),
        (ONE.frame(8, nonce=7), "key_exposed"),
    ]
    with Gateway(old) as gateway:
        verdicts = gateway.process([item for item, _ in cases])
    assert [verdict.status for verdict in verdicts] == [status for _, status in cases]
    assert verdicts[2].fields["seq"] == 9


def test_a_migrated_schema_is_a_new_one_and_a_later_one_is_refused(old):
    with closing(Database(old, create=False)) as database, database.write() as connection:
        differences = compare_metadata(MigrationContext.configure(connection), schema.metadata)
        for table in schema.metadata.sorted_tables:  # rows are read by position
            columns = sa.inspect(connection).get_columns(table.name)
            assert [column["name"] for column in columns] == table.columns.keys()
        connection.execute(sa.text("UPDATE sunsign_meta SET version = 99"))
    only_on_postgresql = [] if "://" in old else ["sunsign_readings_node"]
    assert [difference[1].name for difference in differences] == only_on_postgresql
    with pytest.raises(InputError, match="schema version 99"):
        Gateway(old)


def test_sqlite_is_migrated_with_no_drop_column_and_keeps_its_constraints(db, old):
    def note(_, __, statement, *rest):
        statements.append(statement)

    statements = []
    sa.event.listen(sa.Engine, "before_cursor_execute", note)
    with closing(Database(old, create=False)) as database, database.read() as connection:
        sa.event.remove(sa.Engine, "before_cursor_execute", note)
        found = sa.inspect(connection)
        (unique,) = found.get_unique_constraints("sunsign_nodes")
        kind = next(i for i in found.get_indexes("sunsign_frames") if i["name"].endswith("kind"))
    assert any("DROP COLUMN" in each for each in statements) == ("://" in db)  # not in 3.34
    assert unique["column_names"] == ["sender"]
    assert any("kind <> 0" in str(each) for each in kind["dialect_options"].values())


def test_a_migration_that_fails_changes_nothing(old, monkeypatch):
    def fail(_):
        raise InputError("the disk is full")

    with monkeypatch.context() as patch, pytest.raises(InputError, match="full"):
        patch.setattr(v2_readings.cbor2, "loads", fail)  # its last step but one
        Registry(old)
    with Registry(old) as registry:
        assert len(list(registry.export())) == 6


def test_no_migration_imports_todays_modules(db):
    folder = Path(v2_readings.__file__).parent
    assert len(list(folder.glob("v*.py"))) == schema.VERSION - 1
    for path in folder.glob("*.py"):
        assert not re.search(r"(from|import) sunsign|from \.\.", path.read_text()), path
