"""Live readings before their proof, and those whose proof never comes."""

import csv
import io
import json
import time
from contextlib import closing

import pytest
import sqlalchemy as sa
from sensors import uplink
from sunsign.errors import InputError
from sunsign.gateway import Gateway, Packet, Status
from sunsign.gateway.fleet.metrics import fleet_text
from sunsign.gateway.store.database import Database
from sunsign.gateway.values import journal
from sunsign.gateway.values.messages import Topics
from sunsign.gateway.wire import times
from sunsign.gateway.wire.status import Notice

both = pytest.mark.parametrize("db", ["sqlite", "postgresql"], indirect=True)
EUI, HOUR = "70b3d57ed0000001", 3600
CODEC = "function decodeUplink(input) { return {data: {n: input.bytes[0], gps: {lat: 1}}} }"


@pytest.fixture
def database(db, sensor):
    with closing(Database(db, create=False)) as database:
        yield database


@pytest.fixture
def gateway(db, registry):
    with Gateway(db, live_port=1) as gateway:
        yield gateway


def hourly(count):
    """Bare readings that end now."""
    start = int(time.time()) - count * HOUR
    return [uplink(EUI, bytes([n]), start + (n + 1) * HOUR, 1, n) for n in range(count)]


@both
def test_a_reading_is_decoded_at_once_and_kept(cli, db, database, registry, gateway, sensor):
    registry.codec(CODEC)
    *live, _ = gateway.process([*hourly(2), sensor.frame(1, b"\7")])
    assert [(v.status, v.fields["decoded"]["n"]) for v in live] == [
        ("provisional", n) for n in (0, 1)
    ]
    time.sleep(0.05)
    with Gateway(db, live_port=1, fragment_timeout_s=0.01) as hasty:
        hasty.process([uplink(EUI, b"\2", time.time(), 1, 2)])
    assert registry.codec(CODEC.replace("n:", "m:")).decoded == 4

    with database.read() as connection:
        query = "SELECT reading, status FROM sunsign_all_readings WHERE fields IS NOT NULL"
        rows = sorted(connection.execute(sa.text(query)))
        assert connection.scalar(sa.text("SELECT count(*) FROM sunsign_readings")) == 1
    assert rows == [("00", "unproven"), ("01", "unproven"), ("02", "provisional"), ("07", "proven")]
    text = cli("export", "--db", db, "--status", "all", "--format", "csv").stdout
    exported = sorted((row["m"], row["proof"]) for row in csv.DictReader(io.StringIO(text)))
    assert exported == [(reading[1], status) for reading, status in rows]
    assert [each.number for each in registry.live_readings(status="unproven")] == [0, 1]
    assert registry.prune(time.time() + 9) == 1 and len(list(registry.live_readings())) == 3
    assert registry.prune_unproven(time.time() + 9) == 2


def test_six_days_with_no_proof_is_not_ok(registry, gateway, sensor):
    uplinks = hourly(6 * 24)
    gateway.process(uplinks[-24:])
    assert (registry.nodes()[0].condition, registry.nodes()[0].proven_share) == ("ok", None)
    gateway.process(uplinks[:-24])
    (node,) = registry.nodes()
    assert (node.condition, node.proven_share) == ("unproven", 0) and "no seal" in node.likely_cause
    gateway.process([uplink(EUI, b"by a wrong clock", time.time() + 9000 * HOUR, 1, 200)])
    assert 'sunsign_node_unproven{id="0001"} 1.0' in fleet_text(registry)


@both
def test_the_share_proven_and_the_rate(database, registry, sensor, monkeypatch):
    def note(change, *notices):
        with database.write() as connection:
            change(book := journal.Journal(connection))
            book.save(notices)
        (info,) = registry.nodes()
        return info.live_proven, info.live_unproven, info.live_provisional, info.live_dropped

    monkeypatch.setattr(journal, "READINGS_A_DAY", 9)
    node, packet = (sensor.id, None), Packet(b"", EUI, times.iso(time.time()))
    assert note(lambda j: [j.arrived(*node, n, n, b"a", packet) for n in range(11)]) == (0, 0, 9, 2)
    assert note(lambda j: j.given_up(sensor.id, range(6))) == (0, 6, 3, 2)
    assert note(lambda j: j.signed(sensor.id, 5, [0, 1, 6])) == (3, 4, 2, 2)
    conflict = Notice(Status.COUNTER_CONFLICT, "", sensor.id, counter=6)
    assert note(lambda j: j.signed(sensor.id, 6, [7, 8]), conflict) == (3, 6, 0, 2)
    assert registry.nodes()[0].proven_share == 1 / 3 and registry.nodes()[0].likely_cause
    assert [each.number for each in registry.live_readings()] == [2, 3, 4, 5, 7, 8]


def test_topics_and_flat_messages(registry, gateway, sensor):
    registry.codec(CODEC)
    verdicts = gateway.process([*hourly(1), sensor.frame(1, b"\5", b"\6"), "junk"])
    lines = [json.dumps(v.fields | {"name": "a/#"} if v.id else v.fields) for v in verdicts]
    topics = [topic for topic, _ in Topics("out/{id}/{name}").messages(lines)]
    assert topics == ["out/0001/a__"] * 2 + ["out/unknown/unknown"]
    messages = Topics("out/{status}", flat=True).messages(lines)
    found = [
        (topic, json.loads(text)["n"], json.loads(text)["gps.lat"]) for topic, text in messages
    ]
    assert found == [("out/provisional", 0, 1), ("out/proven", 5, 1), ("out/proven", 6, 1)]
    with pytest.raises(InputError, match=r"not \{node\}"):
        Topics("out/{node}")
