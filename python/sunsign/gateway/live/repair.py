"""Finds the windows of a node that are short, and asks for more of their rows.

This goes by the uplinks' own times, so a file that is replayed gives the same requests. Which
windows are asked for, and how much, is decided by src/frame/repair_ask.c, as it is in the planner.
"""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from sunsign.gateway.live import lineup
from sunsign.gateway.live.holding import KEEP_S, Holding, Link
from sunsign.gateway.live.window import Held, Window, lay_out, worth
from sunsign.gateway.wire.live_packets import LONG, NUMBERS, ROWS, ahead

PER_DAY = 3
QUIET_S, APART_S = 7200, 21600  # as sunsign/internal/repair.h has them
_DAY_S = 86400
_UNANSWERED = 6  # requests that should have been answered, after which a window is taken for lost
_USUAL_SHAPE = 96, 104  # readings and rows, until two windows have shown the node's


class _Need(NamedTuple):
    first: int
    number: int
    lacking: int
    heard: int
    whole: bytes
    end_time: float
    quiet_time: float  # since when nothing of it has come


def _allowed_time(link: Link, per_day: int) -> float:
    day_ends = link.asked[-per_day] + _DAY_S if len(link.asked) >= per_day else 0
    return max(day_ends, link.asked[-1] + APART_S if link.asked else 0)


def is_due(link: Link, now: float, per_day: int) -> bool:
    """Whether `review` might ask. It needs none of the node's packets."""
    if link.review_time is None or not per_day:
        return False
    # A time that is far ahead came from a clock that was wrong.
    return not any(
        now < at <= now + 2 * _DAY_S for at in (link.review_time, _allowed_time(link, per_day))
    )


def _whole_rows(known: bytearray, size: int) -> bytes:
    return bytes(0 not in known[at : at + size] for at in range(0, len(known), size))


class _Survey:
    """A node's recent readings, by their likeliest numbers less that of its last seal packet.

    Only what came since a time counts, as the numbers may have come round during an outage.
    """

    def __init__(self, holding: Holding, since: float) -> None:
        link = self._link = holding.link
        self._holding, self._base, self._since = holding, link.sealed_next or 0, since
        link.proven = [each for each in link.proven if self._is_recent(*each[:2])][-256:]
        recent = [each for each in holding.timeline if each.time > since]
        done = {self._place(at) + n for _, at, span, _ in link.proven for n in range(span)}
        likeliest = min(
            lineup.numbers(recent, self._base),
            key=lambda guess: sum(place in done and each.is_open for place, each in guess),
        )
        self._events = sorted(likeliest, key=lambda e: e[0])
        self._places = [place for place, _ in self._events]
        proven = {(first, span) for _, first, span, _ in link.proven}
        self._open = [
            window
            for window in holding.windows.values()
            if (header := window.header).kind == LONG
            and window.pieces
            and (header.first, header.span) not in proven
            and self._is_recent(window.last_time, header.first)
        ]
        shapes = [(h.first, h.span, h.needed) for h in (window.header for window in self._open)]
        shapes += [(first, span, needed) for _, first, span, needed in link.proven]
        self._known = sorted((self._place(first), *rest) for first, *rest in shapes)
        longest = sorted((span, needed) for _, span, needed in self._known)[-2:]
        is_usual = len(longest) == 2 and 2 * longest[0][0] > longest[1][0]
        self._span, self._needed = longest[-1] if is_usual else max([_USUAL_SHAPE, *longest])

    def _place(self, number: int) -> int:
        return ahead(number, self._base)

    def _is_recent(self, time: float, first: int) -> bool:
        return time > self._since and -lineup.MEMORY < self._place(first) <= 0

    def _unproven(self, start: int, end: int) -> list[tuple[int, Held]]:
        within = self._events[bisect_left(self._places, start) : bisect_left(self._places, end)]
        return [event for event in within if event[1].is_open]

    def _times(self, end: int) -> tuple[float, float]:
        """Those of the last packet before a place, and of the first from it on."""
        at = bisect_left(self._places, end)
        near = self._events[max(at - 1, 0) : at + 1]
        return near[0][1].time, near[-1][1].time

    def _short(self, window: Window) -> _Need:
        header, size = window.header, window.header.row_bytes
        likeliest, _ = lineup.guesses(window, self._holding.lap(window.last_time), 0)
        placed = max(likeliest, key=len)
        _, known = lay_out(window.pieces, size)
        sealed = _whole_rows(known, size)
        for place in placed:
            known[(ROWS - 1 - place) * size : (ROWS - place) * size] = b"\1" * size
        whole, lacking = _whole_rows(known, size), header.needed - worth(known, size)
        if lacking <= 0:
            # The readings are not where they seem. The outline's times help, or else more rows.
            outline_rows = header.outline_rows
            lacking, whole = max(outline_rows, (header.needed - window.seal_rows()) // 2), sealed
            if 0 in sealed[:outline_rows]:
                lacking, whole = outline_rows, bytes(ROWS)
        end_time = min(self._times(self._place(header.first) + header.span)[0], window.first_time)
        number = header.first + header.span // 2
        return _Need(header.first, number, lacking, len(placed), whole, end_time, window.last_time)

    def _unheard(self, start: int, end: int, quiet_time: float | None = None) -> _Need:
        """A window of whose seal nothing came."""
        heard = self._unproven(start, end)
        middle = heard[len(heard) // 2][0] if heard else (start + end) // 2
        lacking = max(end - start - len(heard), 0) + self._needed - self._span
        end_time, after = self._times(end)
        first, number = (self._base + start) % NUMBERS, self._base + middle
        return _Need(first, number, lacking, len(heard), bytes(ROWS), end_time, quiet_time or after)

    def needs(self) -> Iterator[_Need]:
        if not (self._known and self._events):
            return
        yield from map(self._short, sorted(self._open, key=lambda w: -w.last_time)[:16])
        span, oldest, newest = self._span, self._known[0][0], self._places[-1]
        for end in range(oldest, max(self._places[0], -lineup.MEMORY), -span):
            if self._unproven(end - span, end):
                yield self._unheard(end - span, end)
        for (start, count, _), (end, _, _) in pairwise(self._known):
            for at in range(start + count, end, span):
                yield self._unheard(at, min(at + span, end))
        # A full window may wait for sunshine until the next is full too, or for a day.
        for at in range(max(start + count for start, count, _ in self._known), newest + 1, span):
            if heard := self._unproven(at, at + span):
                due = heard[0][1].time + _DAY_S
                if newest >= at + 2 * span:
                    due = min(due, self._times(at + 2 * span)[1])
                yield self._unheard(at, min(at + span, newest + 1), due)


def review(holding: Holding, now: float, per_day: int) -> bytes:
    """The request to send after an uplink at this time, if any. The holding must be loaded."""
    link = holding.link
    needs = list(_Survey(holding, max(now - KEEP_S, link.lap_time)).needs())
    link.unanswered = {need.first: link.unanswered.get(need.first, 0) for need in needs}
    needs = [need for need in needs if link.unanswered[need.first] < _UNANSWERED]
    waits = [need.quiet_time + QUIET_S - now for need in needs]
    link.review_time = now + min([wait for wait in waits if wait > 0] + [_DAY_S / 2])
    if all(wait > 0 for wait in waits):
        return b""
    if now < (allowed := _allowed_time(link, per_day)) <= now + 2 * _DAY_S:
        link.review_time = allowed
        return b""
    request = _ask(needs, link, now)
    if request:
        named = {int.from_bytes(request[at : at + 2]) >> 4 for at in range(2, len(request), 3)}
        for need in needs:
            if need.number % NUMBERS in named:
                link.unanswered[need.first] += (1 - link.loss) ** 3
        link.asked, link.review_time = [*link.asked, now][-per_day:], now
    return request


def _ask(needs: list[_Need], link: Link, now: float) -> bytes:
    from sunsign.native import ffi, lib  # a fleet that needs no repair starts without it

    fields = [
        {
            "age_s": int(max(now - need.end_time, 0)),
            "quiet_s": int(max(now - need.quiet_time, 0)),
            "number": need.number % NUMBERS,
            "lacking": need.lacking,
            "heard": min(need.heard, 255),
            "whole": list(need.whole),
        }
        for need in needs
    ]
    packet = ffi.new("uint8_t[]", lib.SUNSIGN_REPAIR_MAX_BYTES)
    given, loss = ffi.new("sunsign_repair_need[]", fields), min(int(256 * link.loss), 255)
    size = lib.sunsign_repair_ask(packet, given, len(given), loss, APART_S)
    return bytes(packet)[:size]
