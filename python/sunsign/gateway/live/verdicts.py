"""Verdicts on live readings and their seals (live.md).

A reading is `provisional` when it comes. When enough of its window and seal are there, the signed
frame is rebuilt and takes the path of any other frame. Only a frame that is new settles anything,
and then only the packets that are part of it.
"""

import zlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa

from sunsign.gateway.live import lineup, repair
from sunsign.gateway.live.holding import Holding, Link, Store
from sunsign.gateway.live.matching import ON_TIME_S, Match
from sunsign.gateway.live.window import Held, State, Window
from sunsign.gateway.values.journal import Journal
from sunsign.gateway.verifier import Checked, Node, Verified, Verifier
from sunsign.gateway.wire import live_packets
from sunsign.gateway.wire.live_packets import FIXED, LONG, NUMBERS, SHORT, Seal, ahead
from sunsign.gateway.wire.status import Notice, Refused, Status
from sunsign.gateway.wire.uplinks import Packet

if TYPE_CHECKING:
    from sunsign.gateway.live.search import Candidate

# A node's credit is in tries at a frame. Each packet earns some, so junk costs a few tries each.
_CREDIT_EARNED, _MOST_CREDIT = 2, 400
_COPY_WITHIN_S = 10
_DELAY_S = 3600  # a packet may come again, or late, for so long
_FRESH_COUNT = 4  # a frame counter below this may have started again
_LATE_WINDOWS = 8  # that a late reading is tried in
_UNCOUNTED = 8  # readings that a better guess may add to a window
_CONTENT = attrgetter("number", "session", "data", "next_number")
_SEEN = "this reading was seen before"
_REPLAYED = "this part of a seal was seen before"
_ALTERED = "the node signed another reading in this one's place"


class Windows:
    """The live packets of one batch, within one write transaction that has locked their nodes.

    `later` gathers the lines that belong to no input. `request` is the downlink, with its port,
    that the last packet led to.
    """

    def __init__(
        self,
        connection: sa.Connection,
        verifier: Verifier,
        journal: Journal,
        packets: Iterable[Packet],
        now: float,
        repairs_per_day: int,
    ) -> None:
        self.later: list[Notice] = []
        self.request: tuple[bytes, int | None] | None = None
        self._verifier = verifier
        self._journal = journal
        self._now = now
        self._repairs_per_day = repairs_per_day
        self._frames: dict[tuple[int, int], float] = {}  # when each of the batch's first came
        numbers: dict[bytes, list[int]] = {}
        for packet in packets:
            if node := verifier.node_of(packet.sender):
                coming = numbers.setdefault(node.id, [])
                with suppress(Refused):
                    is_seal = live_packets.is_seal(packet)
                    coming.append(
                        (packet.number or 0) if is_seal else live_packets.parse_reading(packet)[0]
                    )
        self.store = Store(connection, numbers, _MOST_CREDIT)

    def add(self, packet: Packet) -> Checked:
        """The verdict on the frame that this packet completes, or else on the packet."""
        node, self.request = self._verifier.node_of(packet.sender), None
        if not node:
            detail = "live readings and seals need an enrolled sender"
            return Notice(Status.UNKNOWN_SENDER, detail, sender=packet.sender)
        if node.state != "active":
            detail = "the key is no longer accepted"
            return Notice(Status(node.state), detail, node.id, packet.sender)
        holding, time = self.store.holdings[node.id], packet.time
        arrival = Held(
            -1, packet.number or 0, f"@{packet.session}", b"", time or self._now, bool(time)
        )
        add = self._add_piece if live_packets.is_seal(packet) else self._add_reading
        try:
            verdict = add(node, holding, packet, arrival)
        except Refused as error:
            return Notice(error.status, error.detail, node.id, packet.sender)
        if repair.is_due(holding.link, arrival.time, self._repairs_per_day):
            self._review(holding, packet, arrival.time)
        return verdict

    def _review(self, holding: Holding, packet: Packet, time: float) -> None:
        self.store.load(holding, time)
        if request := repair.review(holding, time, self._repairs_per_day):
            port, detail = holding.link.seal_port, "send this to the node, for more of its seals"
            extra = {"downlink": request.hex(), "port": port, "loss": round(holding.link.loss, 2)}
            self.later.append(
                Notice(Status.REPAIR, detail, holding.node_id, packet.sender, extra=extra)
            )
            self.request = request, port

    def _hold(self, holding: Holding, packet: Held, state: State) -> None:
        link = holding.link
        packet.serial, link.next_serial = link.next_serial, link.next_serial + 1
        link.credit = min(link.credit + _CREDIT_EARNED, _MOST_CREDIT)
        displaced = holding.put(packet)
        holding.mark(packet, state)
        if displaced and displaced.state == State.WAITING:
            why = "newer readings needed the room before a seal proved this one"
            self.later.append(self._give_up(Status.UNPROVEN, why, holding, displaced))

    def _give_up(self, status: Status, detail: str, holding: Holding, reading: Held) -> Notice:
        self._journal.given_up(holding.node_id, [reading.serial])
        return Notice(status, detail, holding.node_id, extra=_shown(reading))

    def _add_reading(self, node: Node, holding: Holding, packet: Packet, reading: Held) -> Checked:
        link, counted = holding.link, (reading.number, reading.session)
        reading.number, reading.data = live_packets.parse_reading(packet)
        reading.session = reading.session if packet.bare else ""
        extra = _shown(reading) | {"received": packet.received or None}
        line = partial(Notice, node_id=node.id, sender=packet.sender, extra=extra)
        # A node of version 1 cannot repair, and may number its readings anew after a reset.
        is_own = not packet.bare and link.review_time is not None
        _hear(link, packet, reading.time, reading.number if is_own else None)
        if _has_copy(holding, reading):
            return line(Status.DUPLICATE, _SEEN)
        link.reading_port = packet.port
        link.count(*(counted if packet.number is not None else (reading.number, "")))
        windows = self._windows_before(holding, reading)
        state = _late_state(holding, windows, reading)
        self._hold(holding, reading, state)
        if state == State.PROVEN:
            return line(Status.DUPLICATE, _SEEN)
        content = reading.serial, reading.number, reading.data
        extra |= self._journal.arrived(node.id, node.codec, *content, packet)
        if state == State.REPORTED:
            self._journal.given_up(node.id, [reading.serial])
            return line(Status.ALTERED, _ALTERED)
        for window in windows:
            window.heard = None
            if window.pieces and (proof := self._prove(node, holding, window, packet)):
                return proof
        return line(Status.PROVISIONAL, "no better than its link until its seal verifies")

    def _windows_before(self, holding: Holding, reading: Held) -> list[Window]:
        """The windows whose seals a reading may have been overtaken by."""
        link = holding.link
        if reading.session:
            late = reading.session == link.sealed_session and reading.number < link.sealed_number
        else:
            late = link.sealed_next is not None and ahead(reading.number, link.sealed_next) < 0
        if not late and not (reading.timed and reading.time < link.sealed_time):
            return []
        self.store.load(holding, reading.time)
        windows = [
            window
            for window in holding.windows.values()
            if (header := window.header).kind != SHORT
            and link.same_lap(window.last_time, reading.time)
            and (
                (reading.session and header.kind == LONG)
                or -2 <= ahead(reading.number, header.first) < header.span + 2
            )
        ]
        return sorted(windows, key=lambda each: abs(each.first_time - reading.time))[:_LATE_WINDOWS]

    def _add_piece(self, node: Node, holding: Holding, packet: Packet, mark: Held) -> Checked:
        seal, link = live_packets.parse_seal(packet.data), holding.link
        _hear(link, packet, mark.time, seal.next_number)
        self.store.load(holding, mark.time)
        if seal.header.kind == LONG:
            mark.data = zlib.crc32(packet.data).to_bytes(4)
            if _is_replay(holding, mark):
                return Notice(Status.DUPLICATE, _REPLAYED, node.id, packet.sender)
        window = _window_for(holding, seal, mark.time)
        header = window.header
        is_news = window.add(seal.piece, mark.time, link.next_serial)
        mark.next_number = seal.next_number
        if packet.number is not None and not _has_copy(holding, mark):
            link.count(mark.number, mark.session)
            self._hold(holding, mark, State.MARK)
        elif is_news:
            link.credit = min(link.credit + _CREDIT_EARNED, _MOST_CREDIT)
        _note_seal(link, seal, mark, packet.port)
        detail = "part of the seal of a window that is proven already"
        if header.kind == SHORT:
            detail = "part of a seal; a later packet will describe its window"
        elif window.pieces and (is_news or not window.rows):
            link.unanswered.pop(header.first, None)
            # Only a LONG packet, or more of the outline, can line the readings up anew.
            if seal.header.kind != SHORT or seal.piece[0] < header.outline_rows * header.row_bytes:
                window.heard = None
            if is_news and (proof := self._prove(node, holding, window, packet)):
                return proof
            lack = header.needed - window.seal_rows() - (window.heard or 0)
            detail = f"part of a seal; the window lacks {lack} of {header.needed} rows"
            if lack <= 0:
                detail = "part of a seal; what has come of the window makes no frame that verifies"
        if is_news:
            holding.touch(window.label)
        return Notice(Status.SEAL, detail, node.id, packet.sender, extra=header.extent)

    def _prove(self, node: Node, holding: Holding, window: Window, packet: Packet) -> Checked:
        """The verdict on the window's frame, once a signature holds."""
        header = window.header
        wanted = header.needed - window.seal_rows() - _UNCOUNTED
        if window.heard is not None and window.heard < wanted:
            return None
        guesses = lineup.guesses(window, holding.lap(window.last_time), holding.link.shift)
        window.heard = max(map(len, guesses.likeliest))
        if window.heard < wanted and header.kind != FIXED:
            return None
        from sunsign.gateway.live.search import candidates  # NumPy is slow to import

        for candidate in candidates(window, guesses, holding.link):
            if verdict := self._check(node, holding, window, candidate, packet):
                return verdict
        return None

    def _check(
        self, node: Node, holding: Holding, window: Window, candidate: "Candidate", packet: Packet
    ) -> Checked:
        """If the signature holds, settle the window and return the frame's verdict."""
        link = holding.link
        match = Match(candidate, window, holding.lap(window.last_time), link.memory_s)
        bare_port = self._verifier.live_port(node) if packet.number is not None else None
        port = link.reading_port or bare_port or packet.port  # for the decoder
        frame, dates = candidate.outline.frame(candidate.sent), match.dates()
        rebuilt = replace(packet, data=frame, bare=False, reading_times=tuple(dates), port=port)
        result = self._verifier.check_frame(rebuilt)
        if isinstance(result, Notice) and result.counter is None:
            return None
        window.rows = candidate.rows()
        window.pieces = {piece: False for piece in window.pieces if not window.fits(piece)}
        holding.touch(window.label)
        if isinstance(result, Verified):
            lost = [at for at in range(len(dates)) if at not in match.pairs]
            result.fields["recovered"] = lost
            if self._settle(holding, match, result):
                window.lost = [
                    (dates[at] if match.is_timed else None, match.readings[at]) for at in lost
                ]
                self._note_proof(holding, window, match)
        return result

    def _settle(self, holding: Holding, match: Match, frame: Verified) -> bool:
        """Mark the frame's readings as proven. Returns whether the frame is new."""
        key = frame.key, frame.counter
        seen = self._frames.get(key) or self.store.first_seen(*key)
        self._frames[key] = frame.received or self._now if seen is None else seen
        # Anyone can wrap an old frame in a new seal, but it holds no reading that came after it.
        proven = [each for each in match.pairs.values() if seen is None or each.time <= seen]
        for each in proven:
            holding.mark(each, State.PROVEN)
        self._journal.signed(holding.node_id, frame.counter, [each.serial for each in proven])
        return seen is None

    def _note_proof(self, holding: Holding, window: Window, match: Match) -> None:
        header = window.header
        for each in list(match.altered()):
            holding.mark(each, State.REPORTED)
            self.later.append(self._give_up(Status.ALTERED, _ALTERED, holding, each))
        if header.kind == FIXED:
            holding.link.shift = match.shift
        else:
            holding.link.proven.append((window.last_time, header.first, header.span, header.needed))


def _shown(reading: Held) -> dict[str, Any]:
    return {"number": reading.number, "reading": reading.data.hex()}


def _hear(link: Link, packet: Packet, time: float, own_number: int | None) -> None:
    is_counted = packet.number is not None and f"@{packet.session}" == link.session
    link.hear(time, (packet.number or 0) - link.number if is_counted else 0, own_number)


def _has_copy(holding: Holding, new: Held) -> bool:
    return any(_is_copy(holding.link, new, old) for old in holding.numbered(new.number))


def _is_copy(link: Link, new: Held, old: Held) -> bool:
    """A stack repeats an uplink under its number, minutes later. So may a node that rejoined."""
    if _CONTENT(new) != _CONTENT(old) or not link.same_lap(new.time, old.time):
        return False
    apart_s = abs(new.time - old.time)
    if new.timed and apart_s <= _COPY_WITHIN_S:
        return True
    if not new.session:  # the node's own numbers come round only after 4,096 readings
        return link.next_serial - old.serial < NUMBERS // 4
    if not (new.timed and old.timed):
        return True
    is_latest = old.serial == link.next_serial - 1
    return is_latest or (apart_s <= _DELAY_S and _FRESH_COUNT <= new.number <= link.number)


def _is_replay(holding: Holding, mark: Held) -> bool:
    """An old LONG packet names an old next reading, and would put the later ones out of line."""
    return any(
        old.data == mark.data and not old.is_reading and mark.time - old.time > _DELAY_S
        for old in holding.lap(mark.time)
    )


def _late_state(holding: Holding, windows: Iterable[Window], reading: Held) -> State:
    """What a window that was proven without a reading says of it."""
    for window in windows:
        for at, (time, data) in enumerate(window.lost):
            delay_s = reading.time - time if time is not None and reading.timed else None
            in_time = not reading.timed or reading.time <= window.last_time + _DELAY_S
            if data == reading.data and in_time and (delay_s is None or delay_s >= -ON_TIME_S):
                del window.lost[at]
                holding.touch(window.label)
                return State.PROVEN
    taken = (time for window in windows for time, _ in window.lost if time is not None)
    if reading.timed and any(abs(reading.time - time) < 1 for time in taken):
        return State.REPORTED
    return State.WAITING


def _window_for(holding: Holding, seal: Seal, time: float) -> Window:
    """A SHORT packet joins the window with its tag that is being sent, or waits for a LONG one."""
    header, windows, serial = seal.header, holding.windows, holding.link.next_serial
    if header.kind == SHORT:
        recent = (each for each in windows.values() if abs(time - each.last_time) <= _DELAY_S)
        tagged = [each for each in recent if (h := each.header).kind == LONG and h.short == header]
        if tagged:
            return max(tagged, key=lambda each: each.last_serial)
    window = windows.get(header.label)
    age = None if seal.next_number is None else (seal.next_number - header.first) % NUMBERS
    is_first_run = header.kind != FIXED and (age is None or age < 3 * header.span)
    if (
        not window
        or not holding.link.same_lap(window.last_time, time)
        or (is_first_run and serial - window.last_serial > NUMBERS // 4)  # a lap with no outage
    ):
        window = windows[header.label] = Window(header.label, time, time, serial)
    elif is_first_run and time - window.last_time > holding.link.memory_s:
        window.first_time = time  # its earlier pieces may be another lap's, and so date nothing
    if header.kind == LONG and (early := windows.pop(header.short.label, None)):
        holding.touch(early.label)
        for piece in early.pieces if abs(time - early.last_time) <= 86400 else ():
            window.add(piece, early.first_time, serial)
        holding.touch(window.label)
    return window


def _note_seal(link: Link, seal: Seal, mark: Held, port: int | None) -> None:
    header = seal.header
    next_number = header.first + header.span if header.kind == FIXED else seal.next_number
    is_later = mark.timed and mark.time > link.sealed_time
    if is_later or mark.session != link.sealed_session or mark.number > link.sealed_number:
        link.sealed_number, link.sealed_session = mark.number, mark.session
    if next_number is not None and (
        is_later or link.sealed_next is None or ahead(next_number, link.sealed_next) > 0
    ):
        link.sealed_next = next_number
    if is_later:
        link.sealed_time = mark.time
    if header.kind == LONG:
        link.seal_port, soon = port, mark.time + repair.QUIET_S
        link.review_time = min(link.review_time or soon, soon)
    elif header.kind == FIXED and is_later:
        link.review_time = None
