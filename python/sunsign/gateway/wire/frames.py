"""sunsign's use of COSE: kinds of frame, payloads and compact frames (radio-formats.md)."""

import hashlib
import struct
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from sunsign.broadcast.failures import decode_report
from sunsign.broadcast.pieces import decode_acknowledgement
from sunsign.gateway.wire import cbor, cose
from sunsign.gateway.wire.status import malformed

READINGS, RESPONSE, REPORT, HEALTH, ACKNOWLEDGEMENT = range(5)
KINDS = ("readings", "response", "report", "health", "acknowledgement")
EXTERNAL_AAD = (b"", *(b"sunsign/%d" % kind for kind in range(1, len(KINDS))))
COMPACT_MARK = 0xC0
MAX_KEY_ID_BYTES = 8
_KIND_LABEL = -65537
_COUNTER_END = 1 << 63
_TIME_END = 1 << 32
_HEALTH = struct.Struct(">BBIHIIIH")
_HEALTH_FIELDS = ("energy_uj", "coupons", "misses", "brownouts", "dropped", "flash_life_days")


class Frame(NamedTuple):
    """A frame whose signature is yet to be checked."""

    key_id: bytes
    kind: int
    algorithm: object
    signed: bytes  # the Sig_structure
    payload: bytes
    signature: bytes
    standard: bytes  # tagged, in the shortest encoding, with no stray unprotected header


class Content(NamedTuple):
    """What a payload holds."""

    counter: int
    readings: list[bytes]
    times: list[int] | None = None  # Unix seconds
    ages_s: list[int] | None = None  # when the frame was signed


def protected_header(algorithm: int) -> bytes:
    return b"\xa1\x01" + cbor.integer(algorithm)


def encode(protected: bytes, key_id: bytes, kind: int, payload: bytes, signature: bytes) -> bytes:
    """A tagged COSE_Sign1. An empty key_id is left out."""
    entries = [b"\x04" + cbor.string(key_id)] if key_id else []
    if kind:
        entries.append(cbor.integer(_KIND_LABEL) + cbor.integer(kind))
    unprotected = cbor.head(cbor.MAP, len(entries)) + b"".join(entries)
    body = cbor.string(payload) + cbor.string(signature)
    return b"\xd2\x84" + cbor.string(protected) + unprotected + body


_USUAL_START = b"\xd2\x84\x43\xa1\x01\x26\xa1\x04"
_USUAL_CONTEXT = cose.context(protected_header(-7), b"")


def _parse_usual(frame: bytes) -> Frame | None:
    """A shortcut for P-256 readings, byte for byte as the node writes them."""
    if not (78 < len(frame) <= cose.MAX_FRAME_BYTES and frame.startswith(_USUAL_START)):
        return None
    at = frame[8] - 0x37
    if not 9 < at <= 9 + MAX_KEY_ID_BYTES or frame[-66:-64] != b"\x58\x40":
        return None
    string = frame[at:-66]
    size = len(string)
    if 0 < size <= 24 and string[0] == 0x3F + size:
        payload = string[1:]
    else:
        payload = string[2 if size < 258 else 3 :]
        if cbor.string(payload) != string:
            return None
    return Frame(frame[9:at], READINGS, -7, _USUAL_CONTEXT + string, payload, frame[-64:], frame)


def parse_general(frame: bytes) -> Frame:
    message = cose.parse(frame)
    key_id = message.headers.get(cose.KEY_ID)
    if not isinstance(key_id, bytes) or not 0 < len(key_id) <= MAX_KEY_ID_BYTES:
        raise malformed(f"the frame needs a key id of 1 to {MAX_KEY_ID_BYTES} bytes")
    protected = cbor.loads(message.protected) if message.protected else {}
    kind = message.headers.get(_KIND_LABEL, READINGS)
    if kind not in range(len(KINDS)) or _KIND_LABEL in protected:
        raise malformed("unknown kind of frame")
    unprotected_id = b"" if cose.KEY_ID in protected else key_id
    return Frame(
        key_id,
        kind,
        protected.get(cose.ALGORITHM),
        message.signed_bytes(EXTERNAL_AAD[kind]),
        message.payload,
        message.signature,
        encode(message.protected, unprotected_id, kind, message.payload, message.signature),
    )


def parse(frame: bytes) -> Frame:
    """Read a COSE frame in any valid encoding, or raise `Refused`."""
    return _parse_usual(frame) or parse_general(frame)


def content_digest(standard: bytes) -> int:
    """64 bits that are equal for two frames of one kind and payload, however they are signed."""
    frame = parse(standard)
    digest = hashlib.sha256(bytes([frame.kind]) + frame.payload).digest()
    return int.from_bytes(digest[:8], signed=True)


def is_compact(packet: bytes) -> bool:
    return COMPACT_MARK <= packet[0] < COMPACT_MARK + len(KINDS)


def expand(packet: bytes, key_id: bytes, key: cose.VerifyingKey) -> bytes:
    """Rebuild the COSE frame that a compact frame stands for."""
    cose.check_size(len(packet))
    if len(packet) <= 9 + key.signature_bytes:
        raise malformed("the frame is cut short")
    body, signature = packet[: -key.signature_bytes], packet[-key.signature_bytes :]
    items = bytearray(b"\x1b" + body[1:9])
    count, at = 1, 9
    while at < len(body):
        start, run = at, 1
        major, value, at = cbor.read_head(body, at)
        if major == cbor.ARRAY:
            run = value
            major, value, at = cbor.read_head(body, at)
        if major == cbor.BYTES and value >= 0 and run > 0:
            head, readings = cbor.head(cbor.BYTES, value), cbor.take(body, at, run * value)
            cose.check_size(len(items) + run)
            if value:
                items += b"".join(
                    head + readings[i : i + value] for i in range(0, run * value, value)
                )
            else:
                items += head * run
            at += run * value
        elif major <= cbor.NEGATIVE and run == 1:
            items += body[start:at]
        else:
            raise malformed("not a compact frame")
        count += run
    payload = cbor.head(cbor.ARRAY, count) + items
    protected = protected_header(key.cose_algorithms[0])
    return encode(protected, key_id, packet[0] - COMPACT_MARK, payload, signature)


def _read_usual(payload: bytes) -> Content | None:
    """A shortcut for one reading of under 24 bytes, byte for byte as the node writes it."""
    size = len(payload)
    if 10 < size < 35 and payload[:2] == b"\x82\x1b" and payload[10] == 0x35 + size:
        counter = int.from_bytes(payload[2:10])
        if counter < _COUNTER_END:
            return Content(counter, [payload[11:]])
    return None


def read_payload(payload: bytes) -> Content:
    """Read the counter, the readings and any times, or raise `Refused`."""
    return _read_usual(payload) or read_items(cbor.loads(payload))


def read_items(payload: object) -> Content:
    """The same, from a payload that is decoded."""
    match payload:
        case [int(counter), *items] if 0 <= counter < _COUNTER_END:
            readings = [item for item in items if isinstance(item, bytes)]
        case _:
            raise malformed("the payload does not start with a counter below 2^63")
    if readings and len(readings) == len(items):
        return Content(counter, readings)
    if not readings or not isinstance(items[0], int):
        raise malformed("the payload's readings must be byte strings")
    first, step = items[0], 0
    offsets: list[int] = []
    for item in items[1:]:
        if isinstance(item, int):
            step = item
        elif isinstance(item, bytes):
            offsets.append(offsets[-1] + step if offsets else 0)
        else:
            raise malformed("the payload's readings must be byte strings")
    if first >= 0:
        return Content(counter, readings, times=[(first + at) % _TIME_END for at in offsets])
    return Content(counter, readings, ages_s=[-1 - first - at for at in offsets])


def decode_health(body: bytes) -> dict[str, Any]:
    """Read a node's report on itself, or raise ValueError. Later releases may add to its end."""
    if len(body) < _HEALTH.size or body[0] != 1:
        raise ValueError("not a version 1 health report")
    _, flags, *numbers = _HEALTH.unpack_from(body)
    fields = dict(zip(_HEALTH_FIELDS, numbers, strict=True))
    return fields | {"coupons_off": bool(flags & 1), "history_lost": bool(flags & 2)}


_BODY_READERS: dict[int, Callable[[bytes], dict[str, Any]]] = {
    REPORT: decode_report,
    HEALTH: decode_health,
    ACKNOWLEDGEMENT: decode_acknowledgement,
}


def content_fields(kind: int, content: Content) -> dict[str, Any]:
    """What the output shows of a payload. Only frames of readings have `readings`."""
    counter = content.counter
    strings = [reading.hex() for reading in content.readings]
    fields: dict[str, Any] = {
        "counter": counter,
        "epoch": counter >> 32,
        "index": counter & 0xFFFFFFFF,
    }
    if kind == RESPONSE:
        return fields | {"kind": KINDS[kind], "challenge": strings[0], "data": "".join(strings[1:])}
    if kind != READINGS:
        fields |= {"kind": KINDS[kind], KINDS[kind]: strings[0]}
        with suppress(ValueError, KeyError):
            fields |= _BODY_READERS[kind](content.readings[0])
        return fields
    fields["readings"] = strings
    if content.times:
        fields["times"] = content.times
    if content.ages_s:
        fields["ages_s"] = content.ages_s
    return fields
