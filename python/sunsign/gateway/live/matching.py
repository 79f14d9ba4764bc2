"""Which of the readings that came are those of a rebuilt frame, and when each was taken.

Readings may be equal, and a link's numbers start again, so equal bytes at an equal number do not
show that a reading is this window's. The frame's own times and order decide.
"""

from bisect import bisect
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate
from statistics import median_low
from typing import TYPE_CHECKING

from sunsign.gateway.live import lineup
from sunsign.gateway.live.window import Held, Placement, State, Window
from sunsign.gateway.wire import times
from sunsign.gateway.wire.live_packets import FIXED, NUMBERS, ahead

if TYPE_CHECKING:
    from sunsign.gateway.live.search import Candidate

ON_TIME_S = 3  # a reading that comes so near to its signed time is that one
_STEADY_S = 120  # the arrivals of one window's readings stray no further from their signed times
_LATE_S = 3 * 3600
_Pairs = dict[int, Held]  # by position in the frame


class Match:
    """`pairs` has the readings that came, by their position in the frame."""

    def __init__(
        self, candidate: "Candidate", window: Window, timeline: Sequence[Held], memory_s: float
    ) -> None:
        outline, header = candidate.outline, window.header
        self.readings = outline.contents(candidate.sent)
        self._positions = {each.place: at for at, each in enumerate(outline.readings) if each}
        self._times = outline.times()
        self._is_dated = max(self._times or [0]) >= times.EARLIEST
        self._window = window
        self._earliest = self._start() - memory_s
        timeline = [each for each in timeline if not self._is_older(each)]
        events = lineup.around(window, timeline) if header.kind != FIXED else []
        self._held = [each for each in events if each.is_reading]
        self.shift = 0
        if self._held:
            timed = lineup.by_signed_times(self._times, events)
            self.pairs, guessed = self._equal(timed), self._equal(candidate.placement)
            if 2 * len(self.pairs) < len(guessed):
                self.pairs = self._confirmed(guessed, timeline, events)
        else:
            self._held = [each for each in timeline if each.is_reading]
            for place, each in candidate.placement.items():
                self.shift = ahead(each.number, header.first + place)
            runs = lineup.runs(header, timeline, self.shift)
            self.pairs = self._likeliest(list(map(self._equal, [candidate.placement, *runs])))
        if 2 * len(self.pairs) < len(self.readings):
            unique = self._unique()
            if len(unique) > 2 * len(self.pairs) and self._is_prompt(unique):
                self.pairs = unique
        self.pairs = self.pairs or self._punctual(timeline)
        self._offset = self._fit(self.pairs)
        self._pair_the_late(timeline)
        self._rest = self._pair_the_rest()

    def _start(self) -> float:
        """When the first reading should have come, or 0 if bytes alone tell the readings apart."""
        if not self._times or len(set(self.readings)) == len(self.readings):
            return 0
        offset = self._latest_offset()
        return self._times[0] + (min(offset, 0) if self._is_dated else offset)

    def _is_older(self, packet: Held) -> bool:
        """Whether it came before an outage that hid a turn of the numbers, as a rejoin can."""
        return packet.timed and packet.time < self._earliest

    def _equal(self, placement: Placement) -> _Pairs:
        placed = (
            (self._positions.get(place), each)
            for place, each in placement.items()
            if not self._is_older(each)
        )
        return {
            at: each for at, each in placed if at is not None and self.readings[at] == each.data
        }

    def _punctual(self, timeline: Sequence[Held]) -> _Pairs:
        """The readings that came at their signed times."""
        return self._equal(lineup.dated(self._times or (), timeline, 0))

    def _confirmed(self, pairs: _Pairs, timeline: Sequence[Held], events: Sequence[Held]) -> _Pairs:
        """Readings that would fit elsewhere in the frame may be another window's. Unless they came
        at their signed times, a count by the clock must put them in this one too."""
        count = len(self.readings)
        would_fit = any(
            all(self.readings[(at + step) % count] == each.data for at, each in pairs.items())
            for step in range(1, count)
        )
        if not would_fit or not self._times or (offset := self._fit(pairs)) is None:
            return pairs
        if self._is_prompt(pairs):
            earliest = [at + offset - _STEADY_S for at in self._times]
            return {at: each for at, each in pairs.items() if each.time >= earliest[at]}
        if punctual := self._punctual(timeline):
            return punctual
        clocked, guessed = self._equal(lineup.by_clock(self._window, events)), set(pairs.values())
        return {at: each for at, each in clocked.items() if each in guessed}

    def _is_prompt(self, pairs: _Pairs) -> bool:
        """Whether they came when the frame says, or there is no telling."""
        offset = self._fit(pairs)
        return offset is None or (
            abs(offset - (0 if self._is_dated else self._latest_offset())) <= _STEADY_S
        )

    def _unique(self) -> _Pairs:
        """By their bytes alone, among the last to come before the seal."""
        before = [each for each in self._held if each.time <= self._window.first_time]
        latest = [each for each in before if each.is_open][-2 * len(self.readings) :]
        counts = Counter(self.readings) + Counter(each.data for each in latest)
        positions = {data: at for at, data in enumerate(self.readings)}
        return {positions[e.data]: e for e in latest if e.data in positions and counts[e.data] == 2}

    def _fit(self, pairs: _Pairs) -> float | None:
        """What to add to the frame's own times to get those of arrival."""
        if not self._times:
            return None
        offsets = [each.time - self._times[at] for at, each in pairs.items() if each.timed]
        return median_low(offsets) if offsets else None

    def _latest_offset(self) -> float:
        """No window is signed after its seal has come. Ages are times up to 0."""
        assert self._times
        return self._window.first_time - max(self._times[-1], 0)

    def _likeliest(self, choices: list[_Pairs]) -> _Pairs:
        """Of those that keep step with the frame's times, the nearest to its seal."""
        fitted = []
        for pairs in choices:
            if self._times and (offset := self._fit(pairs)) is not None:
                strays = (e.time - self._times[at] - offset for at, e in pairs.items())
                steady = sum(abs(stray) <= _STEADY_S for stray in strays)
                if offset <= self._latest_offset() + _STEADY_S:
                    distance = abs(offset) if self._is_dated else self._latest_offset() - offset
                    fitted.append((steady, distance // _STEADY_S, pairs))
        most = max((steady for steady, _, _ in fitted), default=0)
        good = [(distance, pairs) for steady, distance, pairs in fitted if 2 * steady > most]
        return min(good, key=lambda each: (each[0], -len(each[1])))[1] if good else choices[0]

    def _on_time(self, reading: Held, at: int) -> bool:
        if self._offset is None or not self._times or not reading.timed:
            return False
        return abs(reading.time - self._times[at] - self._offset) <= ON_TIME_S

    def _pair_the_late(self, timeline: Sequence[Held]) -> None:
        """Where no two readings are alike, their bytes tell those that came out of turn."""
        positions = {data: at for at, data in enumerate(self.readings)}
        if len(positions) < len(self.readings) or self._offset is None or not self._times:
            return
        for each in timeline:
            at = positions.get(each.data)
            if at is not None and at not in self.pairs and each.is_open and each.timed:
                delay_s = each.time - self._times[at] - self._offset
                if -_STEADY_S <= delay_s <= _LATE_S:
                    self.pairs[at] = each

    def _pair_the_rest(self) -> list[tuple[Held, Held | None, Held | None]]:
        """Returns the readings that are left, each with its neighbours among those of the frame."""
        known = sorted((each.order, at, each) for at, each in self.pairs.items())
        paired, left = set(self.pairs.values()), []
        free: dict[bytes, list[int]] = {}
        for at, data in enumerate(self.readings):
            free.setdefault(data, []).extend(() if at in self.pairs else [at])
        for each in self._held:
            if not each.is_open or each in paired:
                continue
            n = bisect(known, (each.order,))
            before, after = known[n - 1] if n else None, known[n] if n < len(known) else None
            for at in free.get(each.data, ()):
                between = before and after and before[1] < at < after[1]
                if at not in self.pairs and (between or self._on_time(each, at)):
                    self.pairs[at] = each
                    known.insert(n, (each.order, at, each))
                    break
            else:
                left.append((each, before and before[2], after and after[2]))
        return left

    def altered(self) -> Iterator[Held]:
        """The readings that stand in the frame's midst, and that its node did not sign.

        One from before a rejoin or a power cut, or one that was delayed, is not among them.
        """
        header, signed = self._window.header, set(self.readings)
        lost = [at for at in range(len(self.readings)) if at not in self.pairs]
        numbers = {(each.session, each.number) for each in self.pairs.values()}
        for each, before, after in self._rest:
            if each.state != State.WAITING or each.data in signed:
                continue
            if header.kind == FIXED:
                # Such a node sent a reading before it stored it, and a cut between lost it.
                listed = (each.number - self.shift - header.first) % NUMBERS in self._positions
                if not listed or (after and not each.session and after.number == each.number):
                    continue
            if before and after and before.session == each.session == after.session:
                inside = ahead(each.number, before.number) > 0 < ahead(after.number, each.number)
                if inside or (each.session, each.number) in numbers:
                    yield each
            elif any(self._on_time(each, at) for at in lost):
                yield each

    @property
    def is_timed(self) -> bool:
        """Whether `dates` gives the times at which the readings came, or would have."""
        return self._offset is not None

    def dates(self) -> list[float]:
        """When each reading was taken. Signed ages and order win over times of arrival."""
        if self._times:
            offset = self._latest_offset() if self._offset is None else self._offset
            return [min(max(at + offset, 0), times.END - 1) for at in self._times]
        last = self._window.first_time
        came = [e.time if e else last for e in map(self.pairs.get, range(len(self.readings)))]
        return list(accumulate(reversed(came), min))[::-1]
