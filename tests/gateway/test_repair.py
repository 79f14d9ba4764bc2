"""The gateway asks, and the real sensor answers."""

import base64
import json
import random
import sqlite3
import threading
from contextlib import closing
from dataclasses import replace
from itertools import count, cycle, islice

import pytest
from lorawan import EUI, FRAME_PORT, READING_PORT, event, having, proven, wake
from servers import Mosquitto, Service, wait_for
from sunsign.boards import load_radio
from sunsign.gateway import Gateway, Registry
from sunsign.gateway.ingest import replies
from sunsign.gateway.ingest.mqtt import Broker, Publisher, Subscriber
from sunsign.gateway.ingest.pipeline import Request
from sunsign.gateway.live.laps import Laps
from sunsign.native import lib
from uplinks import numbered

from bench.support import replay

HOUR = 6  # readings
SMALL = {"link": {"packet_bytes": 14}}


def live(db, sensor, values, is_lost, period_s=lambda: 600, gateways=1, downlinks=True, **options):
    """Each hour's uplinks go to every gateway, and its requests to the sensor."""
    services = [Gateway(db, live_port=READING_PORT, **options) for _ in range(gateways)]
    verdicts, heard = [], []
    for start in range(0, len(values), HOUR):
        sensor.sent.clear()
        for value in values[start : start + HOUR]:
            wake(sensor, [value], period_s())
        uplinks = [event(packet) for packet in sensor.sent if not is_lost(packet, start)]
        found = [verdict for service in services for verdict in service.process(uplinks)]
        for verdict in found if downlinks else ():
            if verdict.downlink:
                sensor.receive(verdict.downlink)
        verdicts, heard = verdicts + found, heard + uplinks
    for service in services:
        service.close()
    return verdicts, heard


def test_a_perfect_link_is_never_asked_though_its_windows_wait_for_sunshine(db, node):
    sensor = node(scheduler={"capacity_uj": 100_000})
    sensor.stored_uj = 40_000
    verdicts, _ = live(db, sensor, numbered(range(240)), lambda *_: False)
    assert len(proven(verdicts)) >= 192 and not having(verdicts, "repair")


def test_a_window_that_was_flushed_early_does_not_make_the_next_overdue(db, node):
    sensor = node(readings_per_frame=96)
    sensor.add(b"alarm")
    sensor.flush()
    sensor.run()
    with Gateway(db, live_port=READING_PORT) as gateway:
        wake(sensor, numbered(range(90)))
        verdicts = gateway.process(map(event, sensor.sent))
    assert proven(verdicts) == [b"alarm"] and not having(verdicts, "repair")


@pytest.mark.parametrize(
    ("plan", "evenly"),
    [
        ({}, True),
        ({}, False),
        ({"reading_port": 0}, False),
        (SMALL, True),
        pytest.param(SMALL, False, marks=pytest.mark.long),
    ],
)
def test_a_third_of_all_packets_is_lost_and_every_reading_is_proven(db, node, plan, evenly):
    rng, values = random.Random(1), numbered(range(480))
    sensor = node(readings_per_frame=48, **plan)
    period_s = (lambda: 600) if evenly else (lambda: rng.randint(20, 1200))
    verdicts, _ = live(db, sensor, values, lambda *_: rng.random() < 1 / 3, period_s)
    assert set(values[:288]) <= set(proven(verdicts)) and not having(verdicts, "altered")
    assert 0 < len(having(verdicts, "repair")) <= 3 * 4


@pytest.mark.parametrize("lost", [range(48), range(48, 72), range(48, 120)])
def test_windows_of_whose_seal_nothing_came_are_asked_for(db, node, lost):
    values = numbered(range(216))

    def is_lost(packet, count):
        return count in lost and (packet.port == FRAME_PORT or len(lost) > 48)

    verdicts, _ = live(db, node(), values, is_lost)
    assert set(values[:168]) <= set(proven(verdicts))


def test_windows_proven_before_the_numbers_came_round_hide_no_later_one(db, node):
    lap, values = 4096, numbered(range(4096 + 288))

    def is_lost(packet, count):
        return 192 <= count < lap or (lap + 48 <= count < lap + 120 and packet.port == FRAME_PORT)

    verdicts, _ = live(db, node(readings_per_frame=32), values, is_lost)
    assert set(values[lap : lap + 224]) <= set(proven(verdicts))


@pytest.mark.parametrize("outage", [2880, 3906])
def test_an_outage_of_most_of_a_lap_leaves_later_readings_provable(db, node, outage):
    back, values = 498 + outage, numbered(range(498 + outage + 1500))
    sensor = node(readings_per_frame=32)
    verdicts, _ = live(db, sensor, values, lambda _, count: 498 <= count < back, lambda: 60)
    assert set(values[back + 32 : -64]) <= set(proven(verdicts))


@pytest.mark.parametrize("outage", [4038, 4098])
def test_equal_readings_a_lap_apart_are_not_taken_for_each_other(db, node, outage):
    sensor = node(readings_per_frame=96, reading_port=0)
    values = [b"shut"] * (372 + outage + 300)
    verdicts, _ = live(db, sensor, values, lambda _, count: 372 <= count < 372 + outage)
    with Registry(db) as registry:
        waiting = [each.number for each in registry.live_readings()]
    assert waiting[:84] == list(range(288, 372)) and not having(verdicts, "duplicate")


def with_no_row(db, heard):
    """The times of the readings that came, and are listed neither as proven nor as not."""
    with closing(sqlite3.connect(db)) as connection:
        listed = {at[:19] for (at,) in connection.execute("SELECT time FROM sunsign_all_readings")}
    came = (each for each in map(json.loads, heard) if each["fPort"] == READING_PORT)
    return {each["time"][:19] for each in came} - listed


@pytest.mark.parametrize(("before", "outage"), [(1195, 4021), (372, 4213)])
def test_nor_where_a_rejoin_hides_the_lap(db, node, before, outage):
    def is_lost(_, count):
        if count == (before + outage) // HOUR * HOUR - HOUR:
            sensor.next_number = 0
        return before <= count < before + outage

    sensor = node(readings_per_frame=64)
    _, heard = live(db, sensor, [b"shut"] * (before + outage + 200), is_lost)
    assert not with_no_row(db, heard)


@pytest.mark.parametrize("seed", range(6))
def test_a_window_of_equal_readings_settles_none_of_its_neighbours(db, node, seed):
    chance, sensor = random.Random(seed), node(readings_per_frame=32)
    values, is_lost = [b"shut"] * 600, lambda *_: chance.random() < 0.15
    verdicts, heard = live(db, sensor, values, is_lost, downlinks=False)
    assert 0 < len(proven(verdicts)) < 576 and not with_no_row(db, heard)


@pytest.mark.parametrize("downlinks", [False, True])
@pytest.mark.parametrize("values", [[b"\0"], [bytes([n]) for n in range(256)]], ids=len)
def test_nor_after_readings_that_a_busy_radio_never_sent(db, node, values, downlinks):
    """The frame counter then puts the first window's readings in a later one."""
    sensor, taken = node(readings_per_frame=96, reading_bytes=1), count(1)

    def period_s():
        answer = lib.SUNSIGN_ERR_BUSY if 138 < next(taken) < 275 else None
        sensor.radio = lambda _: answer
        return 900

    def is_lost(_, start):
        return 90 <= start < 138

    values = list(islice(cycle(values), 480))
    verdicts, heard = live(db, sensor, values, is_lost, period_s, downlinks=downlinks)
    assert not with_no_row(db, heard)
    assert (len(proven(verdicts)) == 480) == downlinks


@pytest.mark.parametrize(("silence_s", "leap"), [(600, 2000), (10**6, 1), (10**6, -3)])
def test_a_leap_or_a_silence_alone_starts_no_lap(silence_s, leap):
    laps = Laps()
    for number in range(10):
        laps.hear(600 * (number + 1), 1, number)
    laps.hear(6000 + silence_s, 1, 9 + leap)
    assert laps.same_lap(6000, 6000 + silence_s)


@pytest.mark.parametrize("db", ["sqlite", "postgresql"], indirect=True)
def test_two_gateways_ask_once_within_the_limit_and_a_replay_asks_the_same(db, tmp_path, node):
    sensor = node()
    verdicts, heard = live(
        db, sensor, numbered(range(432)), lambda p, _: p.number % 2, gateways=2, downlinks=False
    )
    requests = [line["downlink"] for line in having(verdicts, "repair")]
    assert 6 <= len(requests) <= 9
    with Gateway(tmp_path / "again.db", live_port=READING_PORT) as again:
        with Registry(tmp_path / "again.db") as registry:
            registry.enroll(sensor.key_id, node.public(sensor), sender=EUI)
        again.process([""])
        assert [line["downlink"] for line in having(again.process(heard), "repair")] == requests


def test_asking_can_be_turned_off(db, node):
    verdicts, _ = live(
        db, node(), numbered(range(96)), lambda p, _: p.number % 2, repairs_per_day=0
    )
    assert not having(verdicts, "repair")


@pytest.mark.parametrize(
    ("uplink", "downlink"),
    [
        ("application/a/device/01/event/up", "application/a/device/01/command/down"),
        ("v3/farm@ttn/devices/up/up", "v3/farm@ttn/devices/up/down/push"),
        ("sunsign/up/kitchen", "sunsign/down/kitchen"),
        ("sensors/kitchen", None),
    ],
)
def test_each_servers_downlink_topic(uplink, downlink):
    assert replies.downlink_topic(uplink) == downlink


def test_requests_wait_for_the_servers_limit_and_only_a_nodes_latest_goes(monkeypatch):
    now, posted = [0.0], []

    class Connection:
        topic_of = staticmethod(lambda name: f"v3/farm/devices/{name}/up")
        post = posted.append

    monkeypatch.setattr(replies.time, "monotonic", lambda: now[0])
    monkeypatch.setattr(Publisher, "connect", lambda _: Connection)
    paced = replies.Replies(Broker("localhost", 1), Connection, None)
    paced.send([Request(f"n{n}", b"old", 2) for n in range(30)] + [Request("n29", b"new", 2)])
    totals = []
    for now[0] in range(1, 181):
        paced.send([])
        totals.append(len(posted))
    assert totals[59] <= 15 and totals[119] - totals[59] <= 10 and totals[-1] == 30
    assert base64.b64encode(b"new").decode() in posted[-1].payload


def test_a_request_is_published_to_the_server_that_the_uplink_came_from(db, tmp_path, node):
    sensor, device = node(), f"application/farm/device/{EUI}"
    wake(sensor, numbered(range(44)))
    events = [event(packet) for packet in sensor.sent[10:]]
    log, inputs = tmp_path / "gateway.log", []
    with (
        Mosquitto(tmp_path) as mosquitto,
        Service(log, "--db", db, "--mqtt", mosquitto.url, "--live-port", "1"),
        Subscriber(
            broker := Broker.from_url(mosquitto.url), "", [f"{device}/command/down"]
        ).connect() as down,
        Publisher(replace(broker, topic=f"{device}/event/up")).connect() as server,
    ):
        assert server.publish(events, threading.Event())
        wait_for(lambda: inputs.extend(down.read(0.1).inputs) or inputs)
    (command,) = map(json.loads, inputs)
    assert (command["devEui"], command["fPort"]) == (EUI, FRAME_PORT)
    assert base64.b64decode(command["data"]).hex() in log.read_text()


def test_a_drifting_link_with_rejoins_and_the_stacks_own_uplinks():
    rng, periods = random.Random(2), range(10 * replay.DAY)
    lost = [rng.random() < (0.1, 0.6, 0.3)[n // replay.DAY % 3] or n % 400 > 370 for n in periods]
    stack = {"mac_uplinks": set(rng.sample(periods, 40)), "rejoins": periods[::250]}
    figures = replay.replay(replay.PLAN, load_radio("lora-sf9"), lost, **stack).figures()
    assert (figures["proven"], figures["alarms"]) == (1, 0)
    assert figures["most_downlinks"] <= 3 and figures["added"] < 0.6
