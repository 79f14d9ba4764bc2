"""Publishes repair requests to the server that each uplink came from, within its rate limit."""

import logging
import re
import time
from collections.abc import Sequence
from dataclasses import replace

from sunsign.errors import InputError
from sunsign.gateway.ingest import downlink
from sunsign.gateway.ingest.mqtt import Broker, Publisher, Subscriber
from sunsign.gateway.ingest.pipeline import Request

_log = logging.getLogger(__name__)
_RETRY_S = 60
_DOWNLINK_TOPICS = (
    (re.compile(r"(.*/device/[^/]+)/event/up"), r"\1/command/down"),  # ChirpStack
    (re.compile(r"(.*/devices/[^/]+)/up"), r"\1/down/push"),  # The Things Stack
    (re.compile(r"(.*/|)up(/.*|)"), r"\1down\2"),
)


def downlink_topic(uplink_topic: str) -> str | None:
    """Where the server that published an uplink takes packets for its node."""
    found = ((pattern.fullmatch(uplink_topic), reply) for pattern, reply in _DOWNLINK_TOPICS)
    return next((match.expand(reply) for match, reply in found if match), None)


class Replies:
    """It has a connection of its own, since a server may hang up at its limit and so lose uplinks.

    `per_minute` is that limit; 0 lifts it, and None gives the server's usual one. A request that is
    lost here is like one that the radio loses: the gateway asks again.
    """

    def __init__(self, broker: Broker, subscriber: Subscriber, per_minute: float | None) -> None:
        self._broker = broker
        self._subscriber = subscriber
        self._per_minute = per_minute
        self._publisher: Publisher | None = None
        self._retry_time = 0.0
        self._queues: dict[float | None, tuple[downlink.Pacer, dict[str, Request]]] = {}  # by limit
        self._warned = False

    def send(self, requests: Sequence[Request]) -> None:
        """A node's newer request takes the place of one that still waits."""
        for request in requests:
            origin = self._subscriber.topic_of(request.uplink)
            if topic := downlink_topic(origin):
                usual = downlink.default_per_minute(topic)
                limit = usual if self._per_minute is None else self._per_minute
                self._queues.setdefault(limit, (downlink.Pacer(limit), {}))[1][topic] = request
            elif not self._warned:
                self._warned = True
                _log.warning(
                    "no downlink topic is known for %s; send the `repair` lines on", origin
                )
        now = time.monotonic()
        for pacer, queue in self._queues.values():
            for topic in list(queue):
                if pacer.wait_s(now) or not (publisher := self._connected(topic)):
                    break
                _, packet, port = queue.pop(topic)
                pacer.take(now)
                for message in downlink.messages(topic, [packet], port or 1):
                    publisher.post(message)

    def _connected(self, topic: str) -> Publisher | None:
        if not self._publisher and time.monotonic() >= self._retry_time:
            try:
                self._publisher = Publisher(replace(self._broker, topic=topic)).connect()
            except InputError as error:
                _log.warning("repair requests wait: %s", error)
                self._retry_time = time.monotonic() + _RETRY_S
        return self._publisher

    def close(self) -> None:
        if self._publisher:
            self._publisher.close()
