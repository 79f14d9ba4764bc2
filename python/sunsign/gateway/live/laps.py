"""Notices an outage so long that a node's reading numbers may have come round in it.

It takes both a silence and a leap in the numbers, so neither a forged packet nor a node that was
only asleep parts a window from its readings.
"""

from dataclasses import dataclass

from sunsign.gateway.live.lineup import MEMORY
from sunsign.gateway.wire.live_packets import NUMBERS

_SILENT_GAPS = 64
_LEAST_MEMORY_S = 6 * 3600  # as a burst of packets makes the usual gap seem short
_OUT_OF_TURN = 16  # a number so little behind is that of a late packet


@dataclass
class Laps:
    """Times are the uplinks', in Unix seconds."""

    lap_time: float = 0  # of the last packet before the latest such outage
    heard_time: float = 0
    usual_gap_s: float = 0
    own_number: int | None = None  # the latest that the node gave
    silence: tuple[float, float] | None = None  # the longest since then: its length and start

    def hear(self, time: float, skipped: int, own_number: int | None) -> None:
        """Note a packet, before which the link's frame counter skipped so many."""
        gap_s, usual_s = time - self.heard_time, self.usual_gap_s
        if self.heard_time and gap_s > 0:
            longest_s = _SILENT_GAPS * usual_s or gap_s
            if gap_s > (self.silence[0] if self.silence else longest_s):
                self.silence = gap_s, self.heard_time
            self.usual_gap_s += (min(gap_s, longest_s) - usual_s) / (_SILENT_GAPS if usual_s else 1)
        leapt = skipped >= NUMBERS - _OUT_OF_TURN
        if own_number is not None and self.own_number is not None:
            leapt |= MEMORY <= (own_number - self.own_number) % NUMBERS < NUMBERS - _OUT_OF_TURN
        if leapt and self.silence:
            self.lap_time = self.silence[1]
        if own_number is not None:
            self.own_number, self.silence = own_number, None
        self.heard_time = time

    @property
    def memory_s(self) -> float:
        """Over a longer time than this, the numbers may have come round unnoticed."""
        return max(MEMORY * self.usual_gap_s, _LEAST_MEMORY_S)

    def same_lap(self, time: float, other: float) -> bool:
        """Whether that outage does not lie between two packets."""
        return (time > self.lap_time) == (other > self.lap_time)
