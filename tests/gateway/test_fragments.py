"""Reassembly through loss, reordering, junk and tags that wrap."""

import random

import pytest
from sensors import Sensor
from sunsign import radio
from sunsign.gateway import Gateway, Packet, verifier
from sunsign.gateway.wire import fragments

EUI = "70b3d57ed0000001"


def run(gateway, packets, rng):
    verdicts = []
    while packets:
        size = rng.choice([7, 300, 3000])
        verdicts += gateway.process(Packet(packet, EUI) for packet in packets[:size])
        packets = packets[size:]
    return verdicts


def flip(rng, packet):
    at = rng.randrange(4, len(packet)) if len(packet) > 4 else len(packet) - 1
    return packet[:at] + bytes([packet[at] ^ 1 << rng.randrange(8)]) + packet[at + 1 :]


def check_link(gateway, sensor, seed, frames, step, limit, parity, loss, window=1, junk=0.0):
    """Enough packets always give the frame, and without junk nothing is called forged."""
    rng = random.Random(seed)
    air, enough = [], set()
    for index in range(0, frames * step, step):
        frame = sensor.frame(index, rng.choice([bytes(12), rng.randbytes(12)]))
        packets = radio.packets(radio.compact(frame) if seed % 2 else frame, limit, parity)
        kept = [packet for packet in packets if rng.random() >= loss]
        if len(kept) >= len(packets) - parity:
            enough.add(index)
        if rng.random() < junk:
            kept.insert(rng.randrange(len(kept) + 1), flip(rng, rng.choice(packets)))
        air += kept + rng.sample(kept, len(kept) // 8 * (window > 1))
    order = sorted(range(len(air)), key=lambda at: at + rng.uniform(0, window))
    verdicts = run(gateway, [air[at] for at in order], rng)
    accepted = {v.fields["index"] for v in verdicts if v.status == "accepted"}
    assert enough and accepted >= enough
    assert junk or {v.status for v in verdicts} <= {"accepted", "fragment", "incomplete"}
    return verdicts


@pytest.mark.parametrize(
    "seed", [*range(10), *(pytest.param(n, marks=pytest.mark.long) for n in range(10, 150))]
)
def test_any_link(gateway, sensor, seed):
    """A node that skips indices, as one does that loses a lease, wraps its tags sooner."""
    rng = random.Random(seed)
    link = {"limit": rng.choice([11, 20, 51]), "parity": rng.choice([0, 1, 2, 6])}
    trouble = {"loss": rng.choice([0.02, 0.1, 0.2]), "window": rng.choice([1, 8, 40])}
    if seed % 3:
        check_link(gateway, sensor, seed, 300, rng.choice([32, 64]), **link, **trouble)
    else:
        check_link(gateway, sensor, seed, 1100, 4, **link, **trouble, junk=0.3)


@pytest.mark.long
def test_three_wraps_of_the_smallest_packets(gateway, sensor):
    check_link(gateway, sensor, 1, 6500, 1, limit=11, parity=2, loss=0.1)


def test_an_older_frame_is_given_up_once_its_tag_is_used_again(statuses, sensor):
    packets = [radio.packets(sensor.frame(8 * n), 51) for n in range(1 + 2 * 256)]
    lossy = packets[0][:-1] + [p for each in packets[1:256] + packets[257:] for p in each]
    found = statuses(*(Packet(packet, EUI) for packet in lossy))
    assert found == ["accepted"] * 511 + ["incomplete"]


@pytest.mark.parametrize("place", range(3))
@pytest.mark.parametrize("byte", range(3, 14))
def test_a_junk_copy_of_the_first_fragment_loses_nothing(statuses, sensor, byte, place):
    packets = radio.packets(sensor.frame(1), 51)
    junk = bytearray(packets[0])
    junk[byte] ^= 1
    packets.insert(place, bytes(junk))
    assert statuses(*(Packet(packet, EUI) for packet in packets))[-1] == "accepted"


def test_junk_that_is_costly_to_solve_is_seldom_solved(gateway, sensor, monkeypatch):
    packets = radio.packets(radio.compact(sensor.frame(1, bytes(1400))), 11, 32)
    rng, joins, join = random.Random(1), [], fragments.join
    monkeypatch.setattr(fragments, "join", lambda *given: joins.append(1) or join(*given))
    gateway.process(Packet(flip(rng, rng.choice(packets)), EUI) for _ in range(1500))
    assert 0 < len(joins) < 20
    verdicts = gateway.process(Packet(packet, EUI) for packet in packets[32:])
    assert verdicts[-1].status == "accepted"


def test_a_forged_frame_is_named(statuses, sensor):
    forger = Sensor(2)
    forger.id = sensor.id
    packets = radio.packets(forger.frame(1), 11, 2)
    assert statuses(*(Packet(packet, EUI) for packet in packets)) == ["bad_signature"]


@pytest.mark.parametrize("db", ["sqlite", "postgresql"], indirect=True)
def test_junk_costs_a_few_tries_each_and_none_within_the_transaction(db, sensor, monkeypatch):
    rng = random.Random(1)
    packets = radio.packets(radio.compact(sensor.frame(1)), 11, 4)
    junk = [Packet(flip(rng, flip(rng, rng.choice(packets))), EUI) for _ in range(300)]
    events = []
    for module, name in [(fragments, "join"), (verifier, "_holds")]:
        original = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *a, f=original, n=name: events.append(n) or f(*a))
    with Gateway(db) as gateway:
        write = gateway._database.write
        monkeypatch.setattr(
            gateway._database, "write", lambda **o: events.append("lock") or write(**o)
        )
        gateway.process(junk)
        assert events[-1] == "lock" and 0 < events.count("join") <= len(junk) + 50
        verdicts = gateway.process(Packet(packet, EUI) for packet in packets)
    assert "accepted" in [verdict.status for verdict in verdicts]
