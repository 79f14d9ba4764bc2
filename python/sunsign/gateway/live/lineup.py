"""Guesses at the row of each reading that came, likeliest first.

A reading with a header gives its own number, and a seal of version 1 goes by the link's. Otherwise
the node's numbers must be worked out: each LONG seal packet says which comes next, and the link's
frame counter and the times of arrival say how many went by between two packets. Lost packets, the
stack's own uplinks and rejoins blur that. A wrong guess costs rows, and never a false proof.
"""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, pairwise, zip_longest
from statistics import median
from typing import NamedTuple, TypeVar

from sunsign.gateway.live.window import Held, Placement, Window
from sunsign.gateway.wire.live_packets import FIXED, NUMBERS, Header, ahead

MEMORY = 1800  # readings; further back, the node's numbers may have come round
_SHIFTS = (0, 1, -1, 2, -2)  # firmware for version 1 gave the seal its own idea of the counter
_RUNS = 4
_FRESH_COUNT = 16  # a frame counter below this may just have started again
_MARKS_AFTER = 6
_OFFSETS = 8
_SLACK_S = 10  # between a reading's signed time and its arrival
_T = TypeVar("_T")


def _in_turn(*sources: Iterable[_T]) -> Iterator[_T]:
    """One from each source, round and round."""
    return (each for row in zip_longest(*sources) for each in row if each is not None)


def runs(header: Header, timeline: Sequence[Held], shift: int) -> list[Placement]:
    """Of readings whose numbers are their places: each stretch that rises, the latest first."""
    found: list[Placement] = []
    last = None
    for each in timeline:
        place = (each.number - shift - header.first) % NUMBERS
        if place < header.span and each.is_reading and (header.kind == FIXED or not each.session):
            if last is None or each.session != last[0] or place <= last[1]:
                found.insert(0, {})
            found[0][place], last = each, (each.session, place)
    return sorted(found, key=lambda run: not any(each.is_open for each in run.values()))


def _numbered(header: Header, timeline: Sequence[Held], shift: int) -> Iterator[Placement]:
    """Those with no rival; the latest runs; the newest and the oldest at each place."""
    stretches = runs(header, timeline, shift)
    placed = sorted(chain.from_iterable(run.items() for run in stretches), key=lambda p: p[1].order)
    unsettled = [pair for pair in placed if pair[1].is_open]
    newest, oldest = dict(unsettled), dict(reversed(unsettled))
    yield {place: each for place, each in newest.items() if oldest[place].data == each.data}
    yield from stretches[:_RUNS]
    yield from (newest, oldest, dict(placed))


def _in_sending_order(timeline: Sequence[Held]) -> list[Held]:
    """One packet behind its time was delayed. Two together show a counter that started again."""
    keyed: list[tuple[int, int, int]] = []
    run, top = 0, timeline[0]
    for each, following in zip(timeline, [*timeline[1:], None], strict=False):
        fell = following is not None and max(each.number, following.number) < top.number
        if each.session != top.session or fell:
            run, top = run + 1, each
        top = each if each.number >= top.number else top
        keyed.append((run, each.number, len(keyed)))
    return [timeline[at] for *_, at in sorted(keyed)]


def _by_counter(events: Sequence[Held]) -> list[int]:
    """How many readings went before each packet, if all that did not come were readings."""
    positions = [0]
    for before, each in pairwise(events):
        # A link that gives no frame counter leaves them all 0.
        if each.session == before.session and each.number >= max(before.number, 1):
            unheard = each.number - before.number - 1
        else:
            unheard = each.number if each.number < _FRESH_COUNT else 0
        positions.append(positions[-1] + max(before.is_reading + unheard, 0))
    return positions


def _period_s(events: Sequence[Held], counted: Sequence[int]) -> float:
    readings = [pair for pair in zip(counted, events, strict=True) if pair[1].is_reading]
    steps = [(m - n, b.time - a.time) for (n, a), (m, b) in pairwise(readings) if m > n]
    if not steps or not all(each.timed for _, each in readings):
        return 0
    usual = max(1, sorted(count for count, _ in steps)[min(2, len(steps) - 1)])
    return median(seconds / count for count, seconds in steps if count <= usual)


def _by_time(
    events: Sequence[Held], counted: Sequence[int], period_s: float, all_sent: bool
) -> list[int]:
    """The same, if readings are evenly spaced. With `all_sent`, each also took a frame counter."""
    positions: list[int] = []
    last = None
    for at, each in enumerate(events):
        if last is None:
            positions.append(counted[at])
        else:
            before = events[last]
            periods = (each.time - before.time) / period_s
            step = round(periods) if each.is_reading else int(periods + 1.02)
            if all_sent and each.session == before.session and each.number > before.number:
                step = max(1, min(step, counted[at] - counted[last]))
            elif each.session != before.session or 0 <= periods < 1:
                step = max(step, each.number != before.number)  # as one taken at a reset
            positions.append(positions[last] + step)
        if each.is_reading:
            for mark in range(0 if last is None else last + 1, at):
                positions[mark] = min(positions[mark], positions[at])
            last = at
    return positions


class _Count(NamedTuple):
    """One way to count the readings that went by."""

    events: Sequence[Held]
    positions: Sequence[int]
    offsets: list[tuple[int, int]]  # each LONG packet's index, and its place less its position

    def by_next_mark(self) -> list[int]:
        """For each packet, the offset of the next LONG one, or else of the last."""
        found: list[int] = []
        for at, offset in self.offsets:
            found += [offset] * (at + 1 - len(found))
        return found + found[-1:] * (len(self.events) - len(found))

    def placed(self, offsets: Iterable[int], span: int) -> Placement:
        rows = zip(self.events, self.positions, offsets, strict=False)
        return {
            position + offset: each
            for each, position, offset in rows
            if 0 <= position + offset < span and each.is_reading
        }

    def by_vote(self, span: int) -> Placement:
        (offset, _), *_ = Counter(offset for _, offset in reversed(self.offsets)).most_common(1)
        return self.placed([offset] * len(self.events), span)

    def doubts(self, span: int) -> Iterator[Placement]:
        """Where the marks round the middle disagree: each offset between, and each split."""
        base = self.by_next_mark()
        yield self.placed(base, span)
        later = sum(self.positions[at] + offset <= span // 2 for at, offset in self.offsets)
        end, new = self.offsets[min(later, len(self.offsets) - 1)]
        start, old = self.offsets[later - 1] if later else (0, new + _OFFSETS // 2)

        def shifted(offset: int, stop: int) -> Placement:
            return self.placed([*base[:start], *[offset] * (stop - start), *base[stop:]], span)

        step = 1 if old >= new else -1
        between = [*range(new + step, old + step, step)]
        for offset in dict.fromkeys([*between[:_OFFSETS], old, new - step, new + step]):
            yield shifted(offset, end)
        for split in range(start + 1, end) if old != new else ():
            before, each = self.events[split - 1 : split + 1]
            steps = each.number - before.number, self.positions[split] - self.positions[split - 1]
            if steps != (1, 1):
                for offset in (old,) if later else (new + 1, new + 2):
                    yield shifted(offset, split)


def _counts(timeline: Sequence[Held], first: int) -> list[_Count]:
    """By time where that is possible, and last by the frame counter. Places count from `first`."""
    events = _in_sending_order(timeline)
    counted = _by_counter(events)
    ways = [counted]
    if (period_s := _period_s(events, counted)) > 0:
        ways[:0] = (_by_time(events, counted, period_s, all_sent) for all_sent in (True, False))
    marks = [
        (at, ahead(n, first)) for at, e in enumerate(events) if (n := e.next_number) is not None
    ]
    return [
        _Count(events, way, [(at, place - way[at]) for at, place in marks])
        for way, _ in groupby(ways)
    ]


def _timed_counts(timeline: Sequence[Held], first: int) -> list[_Count]:
    """Those by time, or the frame counter's where there is no other."""
    *timed, counted = _counts(timeline, first)
    return timed or [counted]


def _this_lap(timeline: Sequence[Held]) -> Sequence[Held]:
    """The packets since the node's numbers were about MEMORY lower."""
    marks = [
        (at, each.next_number) for at, each in enumerate(timeline) if each.next_number is not None
    ]
    start, back = 0, 0
    for (_, later), (at, earlier) in pairwise(reversed(marks)):
        back += ahead(later, earlier)
        start = 0 if back <= MEMORY else start or at  # one wild mark cuts nothing off
        if back > 2 * MEMORY:
            break
    return timeline[start:]


def around(window: Window, timeline: Sequence[Held]) -> list[Held]:
    """The packets that the link numbered, from about a window's start until past its end."""
    header, events = window.header, [each for each in _this_lap(timeline) if each.session]
    marks = [
        (ahead(each.next_number, header.first), at)
        for at, each in enumerate(events)
        if each.next_number is not None
    ]
    if not (later := [mark for mark in marks if mark[0] >= header.span]):
        return []
    place, end = min(later)
    start = max((at - 2 for before, at in marks if before <= 0 and at < end), default=0)
    readings = [at for at in range(max(start, 0), end) if events[at].is_reading]
    start = readings[-place - 8] if len(readings) > place + 8 else max(start, 0)
    return events[start : [at for _, at in later if at >= end][:_MARKS_AFTER][-1] + 2]


class Guesses(NamedTuple):
    likeliest: list[Placement]
    rest: Iterator[Placement]


def guesses(window: Window, timeline: Sequence[Held], shift: int) -> Guesses:
    """`shift` is the one that last worked for the node."""
    header = window.header
    if header.kind == FIXED:
        shifted = (_numbered(header, timeline, n) for n in _SHIFTS if n != shift)
        return Guesses(list(_numbered(header, timeline, shift)), _in_turn(*shifted))
    events = around(window, timeline)
    if not any(each.is_reading for each in events):
        return Guesses(list(_numbered(header, timeline, 0)), iter(()))
    *timed, counted = counts = _counts(events, header.first)
    likeliest = [each.by_vote(header.span) for each in timed]
    likeliest.append(counted.placed(counted.by_next_mark(), header.span))
    if (outline := window.outline()) and (times := outline.times()) and _is_uneven(times):
        # The last reading of a guess lies next to a mark, so its place is the surest.
        ends = (max(guess.items(), key=lambda pair: pair[0]) for guess in likeliest if guess)
        offsets = {round(last.time - times[at]) for at, last in ends if at < len(times)}
        signed = [by_signed_times(times, events), *(dated(times, events, at) for at in offsets)]
        best = max(signed, key=len)
        likeliest.insert(0 if len(best) >= len(likeliest[0]) // 2 else 1, best)
    if not all(each.session for each in timeline):  # an update changed the node's reading port
        likeliest += filter(None, _numbered(header, timeline, 0))
    return Guesses(likeliest, _in_turn(*(each.doubts(header.span) for each in counts)))


def by_clock(window: Window, events: Sequence[Held]) -> Placement:
    """The guess that allows for readings that were never sent, if they are evenly spaced."""
    return _timed_counts(events, window.header.first)[-1].by_vote(window.header.span)


def _is_uneven(times: Sequence[int]) -> bool:
    steps = [later - earlier for earlier, later in pairwise(times)]
    return bool(steps) and max(steps) - min(steps) > 2 * _SLACK_S


def dated(times: Sequence[int], events: Sequence[Held], offset: float) -> Placement:
    """Each reading at the place whose time, plus the offset, is that of its arrival."""
    placement: Placement = {}
    for each in events:
        if each.is_reading and each.timed:
            at = each.time - offset
            near = range(bisect_left(times, at - _SLACK_S), bisect_right(times, at + _SLACK_S))
            if free := [
                (abs(times[place] - at), place) for place in near if place not in placement
            ]:
                placement[min(free)[1]] = each
    return placement


def by_signed_times(times: Sequence[int] | None, events: Sequence[Held]) -> Placement:
    """Where readings come at random, their times match the arrivals in one way only."""
    if not times or not _is_uneven(times):
        return {}
    slot_s = _SLACK_S // 2
    arrivals = {int(each.time // slot_s) for each in events if each.is_reading}
    votes = Counter(slot - at for at in {at // slot_s for at in times} for slot in arrivals)
    peaks = sorted(((n + votes[key + 1], key) for key, n in votes.most_common(16)), reverse=True)
    most, key = peaks[0] if peaks else (0, 0)
    rival = next((n for n, other in peaks if abs(other - key) > 4), 1)
    return dated(times, events, (key + 0.5) * slot_s) if most > 1.5 * rival else {}


def numbers(timeline: Sequence[Held], near: int) -> list[list[tuple[int, Held]]]:
    """Guesses at the number of each recent reading, less `near`. A mark gets the next reading's."""
    recent = _this_lap(timeline)
    if own := [(ahead(each.number, near), each) for each in recent if not each.session]:
        return [own[-MEMORY // 2 :]]
    if all(each.next_number is None for each in recent):
        return [[]]
    counts = _timed_counts(recent, near)
    rows = (zip(c.events, c.positions, c.by_next_mark(), strict=True) for c in counts)
    return [[(position + offset, each) for each, position, offset in row] for row in rows]
