"""Everything that can be decided about an input without the database. Workers run this."""

import json
import math
import re
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

from sunsign.gateway.values import readings
from sunsign.gateway.values.decoder import Codec, Decoder
from sunsign.gateway.wire import cose, fragments, frames
from sunsign.gateway.wire.live_packets import is_live
from sunsign.gateway.wire.status import Notice, Refused, Status, malformed
from sunsign.gateway.wire.uplinks import Input, Packet, Ports, read_line, sender_name

CACHED_P256_KEYS = 16384  # about 2 KB each
CACHED_UOV_KEYS = 64  # up to 500 KB each
_STRIDE = 64
_KEY_ID = re.compile(r"([0-9a-f]{2})+")


class Node(NamedTuple):
    """An enrolment. Keys go by their row in the database; only P-256 keys have a `point`."""

    id: bytes
    sender: str
    key: int
    point: bytes | None
    state: str  # "active", or the status that the key's frames get
    until: float = math.inf  # the end of a retired key's grace
    codec: Codec | None = None
    previous: "Node | None" = None  # with the key and sender that it had before
    live_port: int | None = None  # None for the gateway's, and 0 for none


class Verified(NamedTuple):
    """A frame with a valid signature, yet to be checked against the stored ones."""

    node_id: bytes
    key: int
    counter: int
    nonce: tuple[int, int] | None
    kind: int
    frame: bytes  # in its standard form
    fields: dict[str, Any]  # for its line of output
    sender: str | None
    received: float | None
    port: int | None
    readings: Sequence[readings.Reading]
    name: str  # the network server's, for the device


Checked = Verified | Notice | Packet | None
"""A packet is one that needs the database; None is a line with nothing on it."""

_Claim = tuple[cose.VerifyingKey, frames.Frame, Node, Packet]


def nonce(key: int, frame: frames.Frame) -> tuple[int, int]:
    """Sums up an ECDSA signature's r in two stored numbers of 64 bits.

    The first, and the top half of the second, are equal for two signatures by one key with one r.
    The bottom half of the second tells whether they signed the same message.
    """
    r = frame.signature
    witness = int.from_bytes(r[20:24], signed=True) << 32 | zlib.crc32(frame.signed)
    return int.from_bytes(r[24:32], signed=True) ^ key, witness


def _senders(node: Node | None) -> Iterator[str]:
    while node:
        yield node.sender
        node = node.previous


class Verifier:
    """Reads packets, checks their signatures and decodes their readings."""

    def __init__(
        self, ports: Ports | None = None, load_key: Callable[[int], cose.VerifyingKey] | None = None
    ) -> None:
        """Without `load_key`, packets of nodes with other keys than P-256 are handed back."""
        self.ports = ports or Ports()
        self._by_id: dict[bytes, Node] = {}
        self._by_sender: dict[str, Node] = {}
        self._p256_key = lru_cache(CACHED_P256_KEYS)(cose.OpenSslP256)
        self._other_key = lru_cache(CACHED_UOV_KEYS)(load_key) if load_key else None

    def update(self, nodes: Iterable[Node]) -> None:
        """Take new enrolments, each in place of any earlier one with its id."""
        for node in nodes:
            old = self._by_id.get(node.id)
            for sender in _senders(old):
                if self._by_sender.get(sender) is old:
                    del self._by_sender[sender]
            self._by_id[node.id] = node
            for sender in filter(None, _senders(node)):
                if sender == node.sender or sender not in self._by_sender:
                    self._by_sender[sender] = node

    def node_of(self, sender: str) -> Node | None:
        """The node enrolled with this sender or, failing that, with it as its key id."""
        node = self._by_sender.get(sender)
        if not node and _KEY_ID.fullmatch(sender):
            return self._by_id.get(bytes.fromhex(sender))
        return node

    def live_port(self, node: Node | None) -> int | None:
        """Where a node's live readings come bare."""
        return self.ports.live if not node or node.live_port is None else node.live_port or None

    def check(self, inputs: Sequence[Input]) -> list[Checked]:
        """A result for each input, in order."""
        checked: list[Checked] = []
        for start in range(0, len(inputs), _STRIDE):
            claims = [self._read(item) for item in inputs[start : start + _STRIDE]]
            # Verifying back to back keeps OpenSSL in the processor's caches, which is 5% faster.
            valid = [isinstance(claim, tuple) and _holds(claim) for claim in claims]
            checked += [
                self._conclude(claim, holds) if isinstance(claim, tuple) else claim
                for claim, holds in zip(claims, valid, strict=True)
            ]
        return checked

    def check_frame(self, packet: Packet) -> Checked:
        """As `check`, for a whole frame."""
        claim = self._claim(packet)
        return self._conclude(claim, _holds(claim)) if isinstance(claim, tuple) else claim

    def _read(self, item: Input) -> _Claim | Notice | Packet | None:
        try:
            if isinstance(item, str):
                packet = read_line(item)
                if packet and packet.number is not None:
                    self._sort_by_port(packet)
            elif isinstance(item, Packet):
                packet = replace(item, data=bytes(item.data), sender=sender_name(item.sender))
                packet.bare = packet.bare or self._is_on_live_port(packet)
            else:
                packet = Packet(bytes(item))
        except Refused as error:
            return Notice(error.status, error.detail)
        if packet is None or is_fragment(packet) or is_live(packet):
            return packet
        claim = self._claim(packet)
        if isinstance(claim, Notice) and claim.status == Status.MALFORMED and packet.port:
            node = self.node_of(packet.sender)
            if node and packet.number is not None and not self.live_port(node):
                claim.node_id = node.id
                claim.detail += (
                    f"; if it is a live reading, enrol its node with --live-port {packet.port}"
                )
        return claim

    def _is_on_live_port(self, packet: Packet) -> bool:
        if not packet.port or packet.number is None:
            return False
        return packet.port == self.live_port(self.node_of(packet.sender))

    def _sort_by_port(self, uplink: Packet) -> None:
        uplink.bare = self._is_on_live_port(uplink)
        if self.ports.frames not in (None, uplink.port or 0) and not uplink.bare:
            raise Refused(Status.NOT_UPLINK, f"the uplink is not on port {self.ports.frames}")

    def _claim(self, packet: Packet, node: Node | None = None) -> _Claim | Notice | Packet:
        """Find the node, unless it is given, and what its key is said to have signed."""
        key: cose.VerifyingKey
        try:
            if not packet.data:
                raise malformed("there is no frame")
            frame = None if frames.is_compact(packet.data) else frames.parse(packet.data)
            node = node or (self._by_id.get(frame.key_id) if frame else self.node_of(packet.sender))
            if not node and frame:
                raise Refused(Status.UNKNOWN_KEY, f"key id {frame.key_id.hex()} is not enrolled")
            if not node:
                raise Refused(Status.UNKNOWN_SENDER, "a compact frame needs an enrolled sender")
            if node.point:
                key = self._p256_key(node.point)
            elif self._other_key:
                key = self._other_key(node.key)
            else:
                return packet
            frame = frame or frames.parse(frames.expand(packet.data, node.id, key))
            cose.check_algorithm(key, frame.algorithm)
            return key, frame, node, packet
        except Refused as error:
            if node and node.previous:
                return self._claim(packet, node.previous)
            return Notice(error.status, error.detail, node.id if node else b"", packet.sender)

    def _conclude(self, claim: _Claim, valid: bool) -> Checked:
        _, frame, node, packet = claim
        if not valid:
            older = self._claim(packet, node.previous) if node.previous else None
            if isinstance(older, tuple):
                return self._conclude(older, _holds(older))
            if isinstance(older, Packet):
                return older
            detail = "the signature does not verify"
            return Notice(Status.BAD_SIGNATURE, detail, node.id, packet.sender)
        try:
            content = frames.read_payload(frame.payload)
        except Refused as error:
            return Notice(error.status, error.detail, node.id, packet.sender)
        if node.state != "active" or time.time() >= node.until:
            status = Status.RETIRED_KEY if node.state == "active" else Status(node.state)
            return Notice(status, _STOPPED[status], node.id, packet.sender, content.counter)

        received, rows, fields = packet.time, [], frames.content_fields(frame.kind, content)
        if frame.kind == frames.READINGS:
            decoder = Decoder(node.codec, node.id) if node.codec else None
            rows = readings.make(content, decoder, packet.port, received, packet.reading_times)
            fields["iso_times"], _, _, decoded, errors = map(list, zip(*rows, strict=True))
            if decoder:
                fields["decoded"] = [each and json.loads(each) for each in decoded]
            if any(errors):
                fields["decoder_errors"] = errors
        if packet.sender:
            fields["sender"] = packet.sender
        if packet.received:
            fields["received"] = packet.received
        return Verified(
            node.id,
            node.key,
            content.counter,
            nonce(node.key, frame) if node.point else None,
            frame.kind,
            frame.standard,
            fields,
            packet.sender or None,
            received,
            packet.port,
            rows,
            packet.name if node.sender in (packet.sender, "") else "",
        )


_STOPPED = {
    Status.REVOKED: "the key is no longer accepted",
    Status.KEY_EXPOSED: "the key is no longer accepted",
    Status.RETIRED_KEY: "the key has been replaced",
    Status.SHARED_KEY: "the key belongs to another id; give this node a key of its own",
}


def is_fragment(packet: Packet) -> bool:
    return bool(packet.data) and not packet.bare and fragments.is_fragment(packet.data)


def _holds(claim: _Claim) -> bool:
    return claim[0].verify(claim[1].signed, claim[1].signature)
