"""Stacks that queue packets, refuse them, and keep room back for MAC answers."""

import pytest
from far_end import accepted
from lorawan import LIVE, READING_PORT
from sunsign.flash import Flash, Geometry
from sunsign.native import NativeError, ffi, lib
from sunsign.sensor import NEVER, Sensor
from uplinks import heard, live, numbered, readings

PLAN = {"reading_bytes": 12, "ram_coupons": 2, "batch": 2, "health_s": NEVER, "port": 2}
SMALL = {"link": {"packet_bytes": 51}}


def taken(_):
    return lib.SUNSIGN_MORE


def busy(_):
    return lib.SUNSIGN_ERR_BUSY


def drain(sensor):
    sensor.run()
    while sensor.native.sending:
        sensor.now_s += 3
        sensor.run()
        sensor.finish()
        sensor.run()


def rings(sensor):
    return sensor.native.own.outbox.head, sensor.native.own.journal.head


def test_waiting_for_a_taken_packet_writes_no_flash():
    sensor = Sensor(PLAN | SMALL)
    sensor.run()
    sensor.radio, before = taken, rings(sensor)
    for value in numbered(range(20)):
        sensor.add(value)
        drain(sensor)
    assert (readings(sensor), len(sensor.sent)) == (numbered(range(20)), 60)
    assert rings(sensor) == before


def test_one_packet_is_in_flight_and_later_readings_wait_behind_it():
    sensor, offered = Sensor(PLAN | SMALL), []
    sensor.radio = lambda packet: offered.append(packet) or taken(packet)
    live(sensor, numbered(range(3)))
    assert (len(offered), sensor.status().waiting) == (1, 3)
    drain(sensor)
    assert readings(sensor) == numbered(range(3))


def test_the_result_may_come_before_send_returns():
    sensor = Sensor(PLAN | SMALL)
    sensor.radio = lambda packet: sensor.finish() or taken(packet)
    sensor.add(b"reading")
    assert (readings(sensor), sensor.native.sending) == ([b"reading"], False)


@pytest.mark.parametrize("result", [lib.SUNSIGN_ERR_BUSY, lib.SUNSIGN_ERR_STATE, None])
def test_a_taken_packet_that_fails_or_is_never_answered_is_kept_through_a_cut(result):
    sensor = Sensor(PLAN)
    sensor.radio = taken
    sensor.add(b"reading")
    if result:
        sensor.finish(result)
    else:
        sensor.now_s += 7200
    sensor.run()
    sensor.radio = lambda _: None
    sensor.reboot()
    sensor.run()
    assert readings(sensor) == [b"reading"]


@pytest.mark.parametrize("cut_in", range(1, 16))
def test_a_lost_acknowledgement_and_a_cut_inside_add_double_no_reading(cut_in):
    power = ffi.new("sunsign_sim_power *", {"random": cut_in})
    sensor = Sensor(PLAN, flash=Flash(Geometry(sector_count=9), power))
    sensor.run()

    def unacknowledged(packet):
        sensor.sent.append(packet)
        power.cut_in = cut_in
        return lib.SUNSIGN_ERR_STATE

    sensor.radio = unacknowledged
    lib.sunsign_sensor_add(sensor.native, b"reading", 7)
    sensor.radio, power.off, power.cut_in = (lambda _: None), False, 0
    sensor.reboot()
    sensor.run()
    assert readings(sensor) == [b"reading"]


def with_mac_answers(sensor, every, size):
    """A stack that keeps room back after every so many uplinks. Returns all that it aired."""
    most, aired = sensor.packet_bytes, []

    def radio(packet):
        assert len(packet.data) <= sensor.packet_bytes
        aired.append(packet.data)
        sensor.packet_bytes = most - size * (len(aired) % every == 0)

    sensor.radio = radio
    return aired


@pytest.mark.parametrize("way", [{}, LIVE], ids=["frames", "live"])
@pytest.mark.parametrize(("room", "every", "size"), [(11, 10, 2), (11, 3, 11), (51, 2, 15)])
def test_mac_answers_neither_silence_the_node_nor_restart_a_message(
    tmp_path, way, room, every, size
):
    sensor = Sensor(PLAN | way | {"reading_bytes": 10, "link": {"packet_bytes": room}})
    aired = with_mac_answers(sensor, every, size)
    live(sensor, values := numbered(range(30), 10), 600)
    sensor.flush()
    sensor.run()
    assert accepted(tmp_path, sensor) == values
    packets = [each for each in aired if each]
    assert len(packets) == len(set(packets))
    assert len(aired) - len(packets) <= len(aired) // every


def test_a_link_with_no_room_gets_ever_fewer_empty_uplinks():
    sensor = Sensor(PLAN)
    sensor.packet_bytes = 0
    live(sensor, numbered(range(100)), 600)
    assert 3 <= sensor.next_number <= 25
    sensor.packet_bytes = 255
    sensor.run()
    assert readings(sensor) == numbered(range(100))


def test_a_fall_in_data_rate_is_learnt_though_each_wake_sends_one_packet():
    sensor = Sensor(PLAN | SMALL | {"sleep_loses_ram": True})
    times = set()

    def radio(packet):
        sensor.packet_bytes = 20
        return busy(packet) if packet.time_s in times else times.add(packet.time_s)

    sensor.radio = radio
    sensor.add(b"reading")
    for _ in range(10):
        sensor.now_s += 100
        sensor.reboot("wake")
        sensor.run()
    assert readings(sensor) == [b"reading"]


@pytest.mark.parametrize("loses_ram", [False, True])
def test_live_readings_that_meet_a_busy_radio_go_bare_within_seconds(loses_ram):
    sensor = Sensor(LIVE | {"sleep_loses_ram": loses_ram})
    sensor.radio = busy
    sensor.add(b"alarm")
    sensor.add(b"and another")
    sleep_s = sensor.run()
    assert sleep_s <= 5
    sensor.now_s += sleep_s
    sensor.radio = lambda _: None
    if loses_ram:
        sensor.reboot("wake")
    sensor.run()
    bare = [(READING_PORT, b"alarm"), (READING_PORT, b"and another")]
    assert [(packet.port, packet.data) for packet in sensor.sent] == bare


@pytest.mark.parametrize("way", [{"readings_per_frame": 50}, LIVE], ids=["frames", "live"])
def test_flush_proves_all_that_waits_now_and_nothing_later(tmp_path, way):
    sensor = Sensor(PLAN | way | SMALL)
    live(sensor, numbered(range(5)))
    sensor.flush()
    sensor.run()
    live(sensor, numbered(range(5, 9)))
    assert sensor.status().waiting == 4
    assert accepted(tmp_path, sensor) == numbered(range(5))


def test_a_step_takes_the_downlink_that_the_board_kept():
    kept = [ffi.new("uint8_t[]", list(packet)) for packet in (b"junk", b"\xcd\x40\0\0\0")]
    waiting = list(kept)

    @ffi.callback("sunsign_bytes(void *)")
    def downlink(_):
        return (waiting[0], len(waiting.pop(0))) if waiting else (ffi.NULL, 0)

    sensor = Sensor(LIVE, board={"downlink": downlink})
    sensor.run()
    assert (waiting, sensor.native.own.progress.live.loss) == ([], 0x40)


@pytest.mark.parametrize("reboot", [None, "wake"])
def test_a_clock_that_is_set_late_dates_the_readings_that_wait(reboot):
    sensor = Sensor(PLAN | {"readings_per_frame": 4, "sleep_loses_ram": bool(reboot)}, now_s=100)
    live(sensor, [b"a", b"b"], reboot=reboot)
    sensor.now_s = set_s = 1_800_000_000
    if reboot:
        sensor.reboot(reboot)
    sensor.run()
    live(sensor, [b"c", b"d"], reboot=reboot)
    assert [frame.items for frame in heard(sensor)] == [[set_s - 60, b"a", 60, b"b", b"c", b"d"]]


@pytest.mark.parametrize(
    ("plan", "board", "fault"),
    [
        ({"reading_bytes": 0}, {}, "plan.reading_bytes"),
        ({"link": {"packet_bytes": 10}}, {}, "plan.link.packet_bytes"),
        ({"reading_bytes": 1800, "link": {"packet_bytes": 11}}, {}, "plan.reading_bytes"),
        ({"scheme": "p256_cold", "parts": ["flash_pool"]}, {}, "plan.parts"),
        ({"link": {"parity": 33}}, {}, "plan.link.parity"),
        ({"batch": 200}, {}, "plan.batch"),
        ({"key_type": ffi.NULL}, {}, "plan.key_type"),
        ({"scheduler": {"capacity_uj": 10, "peak_on_uj": 20}}, {}, "plan.scheduler"),
        (LIVE | {"reading_port": 2}, {}, "plan.reading_port"),
        (LIVE | {"readings_per_frame": 193}, {}, "plan.readings_per_frame"),
        (LIVE | {"outbox_in_ram": True, "sleep_loses_ram": True}, {}, "plan.outbox_in_ram"),
        ({"parts": ["commands"]}, {}, "board.authority"),
        ({"parts": ["challenges"]}, {}, "board.challenge_key"),
        ({}, {"send": ffi.NULL}, "board.send"),
        ({}, {"identity": ffi.new("uint8_t[96]")}, "board.identity"),
        ({}, {"key_id": (ffi.NULL, 9)}, "board.key_id"),
    ],
)
def test_a_failed_start_names_its_cause(plan, board, fault):
    sensor = Sensor(PLAN | plan, board=board, flash=Flash(Geometry(sector_count=20)), start=False)
    with pytest.raises(NativeError, match=fault) as error:
        sensor.reboot()
    assert sensor.fault == fault and error.value.status != lib.SUNSIGN_ERR_MEMORY


@pytest.mark.parametrize("loses_ram", [False, True])
def test_a_busy_radio_wastes_one_index_and_not_one_a_reading(loses_ram):
    sensor = Sensor(PLAN | {"sleep_loses_ram": loses_ram})
    for value in numbered(range(20)):
        for radio, reading in ((busy, value), (lambda _: None, None)):
            sensor.radio = radio
            if loses_ram:
                sensor.reboot("wake")
            if reading:
                sensor.add(reading)
            sensor.run()
            sensor.now_s += 300
    assert readings(sensor) == numbered(range(20))
    assert sensor.native.node.counter.next == 21
