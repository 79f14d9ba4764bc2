"""Handing packets for nodes to ChirpStack, The Things Stack or a plain MQTT broker."""

import base64
import json
import re
import threading
import time
from collections.abc import Callable, Iterable, Sequence

from sunsign.errors import InputError
from sunsign.gateway.ingest.mqtt import Broker, Message, Publisher

_TIMEOUT_S = 30  # and as long again for each thousand messages
_SETTLE_S = 0.25  # The Things Stack hangs up a moment after the message that broke its limit
_MOST_TOPICS = 500  # between two confirmations
_THINGS_STACK_PER_MINUTE = 10  # the limit in its example configuration
_CHIRPSTACK = re.compile(r"(.*/device/)([^/]+)(/command/down)")
_THINGS_STACK = re.compile(r".*/devices/[^/]+/down/(push|replace)")
_PLACE = re.compile(r"\{([^{}]*)\}")


class Pacer:
    """Keeps messages under a server's limit, which None lifts. Times are seconds on any clock.

    It stays a little below the rate, and uses half of a minute's burst, so that delays on the way
    and a second client do not break the limit.
    """

    def __init__(self, per_minute: float | None) -> None:
        self._interval_s = 63 / per_minute if per_minute else 0.0
        self._burst_s = max((per_minute or 0) // 2 - 1, 0) * self._interval_s
        self._paid_s = float("-inf")

    def wait_s(self, now: float) -> float:
        """How long until the next message may go; 0 if it may go now."""
        return max(self._paid_s - self._burst_s - now, 0.0)

    def take(self, now: float) -> None:
        """Count a message that goes now."""
        self._paid_s = max(self._paid_s, now) + self._interval_s


def default_per_minute(topic: str) -> float | None:
    """The limit to expect of the server that a downlink topic belongs to."""
    return _THINGS_STACK_PER_MINUTE if _THINGS_STACK.fullmatch(topic) else None


def names_a_node(topic: str) -> bool:
    """Whether a topic has a place for each node's name."""
    return bool(_PLACE.search(topic))


def topic_for(topic: str, node_id: bytes, sender: str | None) -> str:
    """A topic with a node's id and sender in place of {id} and {sender}."""

    def fill(place: re.Match[str]) -> str:
        if place[1] not in ("id", "sender"):
            raise InputError(f"a topic may hold {{id}} and {{sender}}, but not {place[0]}")
        name = node_id.hex() if place[1] == "id" else sender
        if not name:
            raise InputError(f"node {node_id.hex()} has no sender; give it as --id HEX=NAME")
        if re.search(r"[/+#\0]", name):
            raise InputError(f"node {node_id.hex()}: {name!r} cannot be one level of a topic")
        return name

    return _PLACE.sub(fill, topic)


def messages(topic: str, packets: Sequence[bytes], port: int) -> list[Message]:
    """What to publish so that a node gets these packets. The topic's form tells the server."""
    encoded = [base64.b64encode(packet).decode() for packet in packets]
    if found := _CHIRPSTACK.fullmatch(topic):
        # It drops a command whose devEui differs from its topic's.
        eui = found[2].lower()
        bodies = ({"devEui": eui, "confirmed": False, "fPort": port, "data": d} for d in encoded)
        return [Message(found[1] + eui + found[3], json.dumps(body), 1) for body in bodies]
    if _THINGS_STACK.fullmatch(topic):
        # It takes QoS 0 only. One message holds all, or `replace` would leave just the last.
        queue = [{"f_port": port, "frm_payload": data, "priority": "NORMAL"} for data in encoded]
        return [Message(topic, json.dumps({"downlinks": queue}), 0)]
    return [Message(topic, packet, 1) for packet in packets]


def _hand_over(publisher: Publisher, batch: Sequence[Message]) -> bool:
    """Whether the broker is known to have taken these messages."""
    late = threading.Event()
    timer = threading.Timer(_TIMEOUT_S * (1 + len(batch) / 1000), late.set)
    timer.daemon = True
    timer.start()
    try:
        if batch[0].qos:
            return publisher.deliver(batch, late)
        if publisher.dropped or not publisher.deliver(batch, late):
            return False
        if not publisher.round_trip(late):
            return False
        time.sleep(_SETTLE_S)
        return publisher.round_trip(late)
    finally:
        timer.cancel()


def send(
    broker: Broker,
    topics: Iterable[str],
    packets: Sequence[bytes],
    port: int,
    per_minute: float | None = None,
    taken: Callable[[list[str]], object] = lambda _: None,
) -> None:
    """Publish packets, for the LoRaWAN port `port`, to each different topic.

    `per_minute` limits the topics; 0 lifts the limit, and None gives the server's. `taken` is told
    of each group of topics that the broker has taken. After an error the others may not have come.
    """
    waiting = list(dict.fromkeys(topics))[::-1]
    pacer = Pacer(default_per_minute(broker.topic) if per_minute is None else per_minute)
    with Publisher(broker).connect() as publisher:
        while waiting:
            group: list[str] = []
            while not group:
                time.sleep(pacer.wait_s(time.monotonic()))
                now = time.monotonic()
                while waiting and len(group) < _MOST_TOPICS and not pacer.wait_s(now):
                    pacer.take(now)
                    group.append(waiting.pop())
            batch = [each for topic in group for each in messages(topic, packets, port)]
            if not _hand_over(publisher, batch):
                why = "hung up, as at a rate limit" if publisher.dropped else "stopped answering"
                raise InputError(f"MQTT broker {broker} {why}")
            taken(group)
