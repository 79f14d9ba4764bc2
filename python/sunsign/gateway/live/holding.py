"""What the database holds of some nodes' live readings, for the length of one transaction."""

from bisect import bisect, insort
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from operator import attrgetter

import sqlalchemy as sa

from sunsign.gateway.live.laps import Laps
from sunsign.gateway.live.window import Held, State, Window
from sunsign.gateway.store import bulk, named, schema, waiting
from sunsign.gateway.store.database import Row
from sunsign.gateway.store.schema import links, provisional
from sunsign.gateway.wire.budget import Budget
from sunsign.gateway.wire.live_packets import NUMBERS, SHORT, Header

HELD_PACKETS = 4096
KEEP_S = 8 * 86400  # what is not proven outlasts the week for which a node can repair it
FIRST_SEAL_LABEL = Header(SHORT, 0).label
LOSS_PACKETS = 96
_column = provisional.c
_USEFUL_S = {State.PROVEN: 86400, State.MARK: KEEP_S}  # for lining readings up
_AGE_S = sa.bindparam("time", type_=sa.Double) - _column.time
_LIMIT_S = sa.case({int(state): s for state, s in _USEFUL_S.items()}, value=_column.state)
_OF_USE = provisional.select().where(
    _column.node == sa.bindparam("node"), (_column.state < int(State.PROVEN)) | (_LIMIT_S > _AGE_S)
)
_STATES, _MARK = {int(each): each for each in State}, int(State.MARK)
_ORDER = attrgetter("order")


@dataclass(slots=True)
class Link(Budget, Laps):
    """What the gateway has learnt of a node's link. Times are the uplinks', in Unix seconds."""

    next_serial: int = 0
    reading_port: int | None = None
    seal_port: int | None = None
    shift: int = 0  # by which the frame counters in its version 1 seals were last found to be off
    # Its latest packet, and a bit for that and each one before it that came. The top bit is a stop.
    number: int = 0
    session: str = ""
    came: int = 1
    # Its latest seal packet. A reading from before that may belong to a window that is held.
    sealed_time: float = 0
    sealed_number: int = 0
    sealed_session: str = ""
    sealed_next: int | None = None
    # For repair.py.
    review_time: float | None = None  # None for a node that cannot repair
    # Each window's time, first number, readings and rows.
    proven: list[tuple[float, int, int, int]] = field(default_factory=list)
    asked: list[float] = field(default_factory=list)
    unanswered: dict[int, float] = field(default_factory=dict)  # by a window's first number

    def count(self, number: int, session: str) -> None:
        """Note a packet that came, for `loss`."""
        step = number - self.number if session else (number - self.number) % NUMBERS
        if session != self.session or self.came == 1 or not 0 < step < NUMBERS // 2:
            step = 1
        self.number, self.session = number, session
        self.came = self.came << min(step, LOSS_PACKETS) | 1
        if self.came >> LOSS_PACKETS:
            self.came = self.came % (1 << LOSS_PACKETS) | 1 << LOSS_PACKETS

    @property
    def loss(self) -> float:
        """The share of its latest packets that did not come."""
        sent = self.came.bit_length() - 1
        return 1 - (self.came.bit_count() - 1) / sent if sent else 0


@dataclass(slots=True)
class Holding:
    """One node's share. It has only the packets near the coming ones, until `Store.load`."""

    node_id: bytes
    link: Link
    loaded: bool = False
    timeline: list[Held] = field(default_factory=list)  # in the order of arrival, once loaded
    windows: dict[int, Window] = field(default_factory=dict)  # by label, once loaded
    held: dict[int, Held] = field(default_factory=dict)  # by slot
    slots: dict[int, set[int]] = field(default_factory=dict)  # by short number
    changed: set[int] = field(default_factory=set)  # slots
    touched: dict[int, None] = field(default_factory=dict)  # labels, least recent first

    def lap(self, time: float) -> list[Held]:
        """The part of the timeline whose numbers go with those of a packet at this time."""
        at = bisect(self.timeline, self.link.lap_time, key=attrgetter("time"))
        return self.timeline[at:] if time > self.link.lap_time else self.timeline[:at]

    def numbered(self, number: int) -> list[Held]:
        """The packets whose numbers agree with this one in their low 12 bits."""
        return [self.held[slot] for slot in self.slots.get(number % NUMBERS, ())]

    def put(self, packet: Held) -> Held | None:
        """Put a packet in its slot. Returns the one that it displaces."""
        slot = packet.serial % HELD_PACKETS
        if old := self.held.get(slot):
            self.slots[old.number % NUMBERS].discard(slot)
        self.held[slot] = packet
        self.slots.setdefault(packet.number % NUMBERS, set()).add(slot)
        if self.loaded:
            insort(self.timeline, packet, key=_ORDER)
            if old and old in self.timeline:
                self.timeline.remove(old)
        return old

    def mark(self, packet: Held, state: State) -> None:
        """Change a packet's state, and have it saved."""
        packet.state, packet.is_reading = state, state != _MARK
        self.changed.add(packet.serial % HELD_PACKETS)

    def touch(self, label: int) -> None:
        """Have a window saved, or deleted if it is no longer among `windows`."""
        self.touched.pop(label, None)
        self.touched[label] = None


class Store:
    """The nodes must be locked. A reading alone costs two look-ups; a seal loads all its node's."""

    def __init__(
        self, connection: sa.Connection, numbers: dict[bytes, list[int]], credit: int
    ) -> None:
        """`numbers` gives each node's coming packets. A node's link starts with `credit`."""
        self._connection = connection
        stored = {
            row.node: row.state for row in bulk.matching(connection, [links.c.node], zip(numbers))
        }
        self.holdings = {
            node_id: Holding(
                node_id,
                Link(**named.loads(stored[node_id])) if node_id in stored else Link(credit=credit),
            )
            for node_id in numbers
        }
        alike = ((node_id, n % NUMBERS) for node_id, coming in numbers.items() for n in coming)
        self._put(bulk.matching(connection, [_column.node, _column.short_number], alike))
        displaced = (
            (node_id, serial % HELD_PACKETS)
            for node_id, coming in numbers.items()
            for n in range(len(coming))
            if (serial := self.holdings[node_id].link.next_serial + n) >= HELD_PACKETS
        )
        self._put(bulk.matching(connection, [_column.node, _column.slot], displaced))

    def _put(self, rows: Iterable[Row]) -> None:
        for node_id, slot, _, serial, number, session, data, time, state, _, timed, next_ in rows:
            holding = self.holdings[node_id]
            if slot not in holding.held:
                fate = _STATES[state], state != _MARK
                holding.put(Held(serial, number, session, data, time, timed, next_, *fate))

    def load(self, holding: Holding, time: float) -> None:
        """Read a node's windows, and all its packets that may matter to an uplink at this time."""
        if holding.loaded:
            return
        self._put(self._connection.execute(_OF_USE, {"node": holding.node_id, "time": time}).all())
        # Those that were read for their numbers alone may be from before the numbers came round.
        useful = (
            e for e in holding.held.values() if e.is_open or time - e.time < _USEFUL_S[e.state]
        )
        holding.timeline, holding.loaded = sorted(useful, key=_ORDER), True
        for state in waiting.states_from(self._connection, holding.node_id.hex(), FIRST_SEAL_LABEL):
            window = Window(**named.loads(state))
            holding.windows[window.label] = window

    def first_seen(self, key: int, counter: int) -> float | None:
        """When a frame first came, if it has before. For one that is pruned, 0."""
        frames, pruned = schema.frames.c, schema.pruned.c
        wanted = [(key, counter)]
        found = bulk.matching(self._connection, [frames.key, frames.counter], wanted)
        times = [row.received or row.stored + 1 for row in found]
        times += [0 for _ in bulk.matching(self._connection, [pruned.key, pruned.counter], wanted)]
        return min(times, default=None)

    def _changed_rows(self, now: float) -> Iterator[bulk.Values]:
        for node_id, holding in self.holdings.items():
            for slot in holding.changed:
                each = holding.held[slot]
                link = each.number, each.session, each.data, each.time
                fate = int(each.state), now, bool(each.timed), each.next_number
                yield node_id, slot, each.number % NUMBERS, each.serial, *link, *fate

    def save(self, now: float, timeout_s: float) -> list[waiting.Pile]:
        """Write the readings and links, at this time in Unix seconds. Returns the windows."""
        bulk.upsert(self._connection, provisional, self._changed_rows(now))
        states = ((each.node_id, named.dumps(each.link)) for each in self.holdings.values())
        bulk.upsert(self._connection, links, states)
        piles, gone = [], []
        for holding in self.holdings.values():
            owner = holding.node_id.hex()
            for label in holding.touched:
                if window := holding.windows.get(label):
                    is_open = not window.rows and window.header.kind != SHORT
                    overdue = now + timeout_s if is_open else None
                    expires = now + max(timeout_s, KEEP_S if window.pieces else 0)
                    piles.append(
                        waiting.Pile(owner, label, True, 0, overdue, expires, named.dumps(window))
                    )
                else:
                    gone.append((owner, label))
        waiting.delete(self._connection, gone)
        return piles
