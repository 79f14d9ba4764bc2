"""A real sensor and a real gateway, over a link whose losses are those of a recorded pattern.

The sensor takes a reading each period, and every packet that leaves in a period shares its fate. A
downlink follows an uplink that arrived, and reaches the node with the next period if that has no
loss either.
"""

import random
import tempfile
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sunsign.boards import Radio
from sunsign.gateway import Gateway, Packet, Registry, Verdict
from sunsign.gateway.live import repair
from sunsign.gateway.live.holding import Link
from sunsign.gateway.store import named, schema
from sunsign.gateway.store.database import Database
from sunsign.gateway.wire import times
from sunsign.keys import public_key_from_bytes
from sunsign.sensor import NEVER, Sensor

PERIOD_S, DAY = 600, 144
READING_PORT = 1
PLAN: dict[str, Any] = {
    "way": "live",
    "reading_bytes": 12,
    "readings_per_frame": 96,
    "reading_port": READING_PORT,
    "port": 2,
    "health_s": NEVER,
    "ram_coupons": 8,
}
UNCOUNTED = 4 * DAY  # the last readings, whose repair may be unfinished


@dataclass
class Replay:
    """What happened. Energy is in joules."""

    readings: list[bytes] = field(default_factory=list)
    arrived: set[bytes] = field(default_factory=set)
    proven: set[bytes] = field(default_factory=set)
    request_times: list[int] = field(default_factory=list)
    alarms: int = 0  # `altered` lines, which an honest node must not cause
    radio_j: float = 0
    unsigned_j: float = 0

    def figures(self) -> dict[str, float]:
        counted, asked = set(self.readings[:-UNCOUNTED]), self.request_times
        in_a_day = (sum(0 <= at - since < 86400 for at in asked) for since in asked)
        return {
            "added": self.radio_j / self.unsigned_j - 1,
            "proven": len(self.proven & counted) / len(counted),
            "of_arrived": len(self.proven & self.arrived & counted) / len(self.arrived & counted),
            "downlinks": len(asked) * DAY / len(self.readings),
            "most_downlinks": max(in_a_day, default=0),
            "alarms": self.alarms,
        }


class _Server:
    """Saves uplinks up until the gateway could answer one, since each commit waits for the disk."""

    def __init__(self, gateway: Gateway, database: Database) -> None:
        self.queue: list[Packet] = []
        self._gateway, self._database = gateway, database
        self._link = Link()

    def may_ask(self, now_s: int) -> bool:
        seals = (each.time or 0 for each in self.queue if not each.bare)
        quiet = now_s >= next(seals, now_s) + repair.QUIET_S
        return quiet or repair.is_due(self._link, now_s, repair.PER_DAY)

    def hand_over(self) -> list[Verdict]:
        verdicts, self.queue = self._gateway.process(self.queue), []
        with self._database.read() as connection:
            if state := connection.scalar(sa.select(schema.links.c.state)):
                self._link = Link(**named.loads(state))
        return verdicts


@contextmanager
def _serving(sensor: Sensor, repairs_per_day: int) -> Iterator[_Server]:
    with tempfile.TemporaryDirectory() as folder, Registry(db := Path(folder, "db")) as registry:
        key = public_key_from_bytes("p256", sensor.public_key())
        registry.enroll(sensor.key_id, key, sender="01")
        with (
            Gateway(db, live_port=READING_PORT, repairs_per_day=repairs_per_day) as gateway,
            closing(Database(db, create=False)) as database,
        ):
            yield _Server(gateway, database)


def _live_a_period(sensor: Sensor, reading: bytes, downlink: bytes) -> None:
    assert sensor.now_s is not None
    end_s = sensor.now_s + PERIOD_S
    sensor.sent.clear()
    sensor.add(reading)
    if downlink:
        sensor.receive(downlink)
    while (wake_s := sensor.now_s + max(sensor.run(), 1)) < end_s:
        sensor.now_s = wake_s
    sensor.now_s = end_s


def replay(
    plan: Mapping[str, Any],
    radio: Radio,
    lost: Sequence[bool],
    downlinks: bool = True,
    mac_uplinks: Container[int] = (),
    rejoins: Container[int] = (),
) -> Replay:
    """Run a sensor with this plan for as many periods as the pattern has. The last two give the
    periods before which the stack takes a frame counter for itself, or starts counting anew."""
    sensor = Sensor({**plan, "link": {"packet_bytes": radio.max_payload_bytes}})
    rng, run, downlink, session = random.Random(1), Replay(), b"", ""
    size = plan["reading_bytes"]
    send_j = [radio.send_j(n) for n in range(radio.max_payload_bytes + 1)]
    run.unsigned_j = len(lost) * radio.send_j(size)
    with _serving(sensor, repair.PER_DAY if downlinks else 0) as server:
        for period, is_lost in enumerate(lost):
            sensor.next_number += period in mac_uplinks
            if period in rejoins:
                sensor.next_number, session = 0, f"{period:08x}"
            run.readings.append(rng.randbytes(size))
            _live_a_period(sensor, run.readings[-1], b"" if is_lost else downlink)
            run.radio_j += sum(send_j[len(each.data)] for each in sensor.sent)
            downlink = b""
            for each in () if is_lost else sensor.sent:
                bare = each.port == READING_PORT
                run.arrived |= {each.data} if bare else set()
                link = times.iso(each.time_s), each.port, each.number, session
                server.queue.append(Packet(each.data, "01", *link, bare=bare))
            asks = (
                downlinks and sensor.sent and not is_lost and server.may_ask(sensor.sent[-1].time_s)
            )
            if asks or period == len(lost) - 1:
                for verdict in server.hand_over():
                    run.proven.update(verdict.readings)
                    run.alarms += verdict.status == "altered"
                    if verdict.downlink:
                        downlink = verdict.downlink
                        run.radio_j += radio.receive_j(len(downlink))
                        run.request_times.append(period * PERIOD_S)
    return run
