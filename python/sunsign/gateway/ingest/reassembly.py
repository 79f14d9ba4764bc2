"""Verdicts on fragments, which wait in the database until their frame verifies."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import sqlalchemy as sa

from sunsign.gateway.store import named, waiting
from sunsign.gateway.verifier import Checked, Verifier
from sunsign.gateway.wire import fragments
from sunsign.gateway.wire.fragments import Partial
from sunsign.gateway.wire.status import Notice, Refused, Status
from sunsign.gateway.wire.uplinks import Packet

_LATE_S = 3600  # how long the spare fragments of a finished frame are recognised


class Reassembly:
    """The verdicts on one batch's fragments.

    Junk makes them costly, so they are worked out before any lock is taken. The `piles` may be
    saved only if they are still `current` once the senders are locked.
    """

    def __init__(
        self, connection: sa.Connection, verifier: Verifier, packets: Sequence[Packet], now: float
    ) -> None:
        self._verifier = verifier
        self._wanted: set[waiting.Key] = set()
        for packet in packets:
            with suppress(Refused):
                self._wanted.add((packet.sender, fragments.parse(packet.data).group))
        self._stored, turns = self._before = self._read(connection)
        self._turns = dict(turns)
        self._changed: dict[waiting.Key, Partial] = {}  # least recently changed first
        self.given_up: list[Notice] = []
        self.verdicts = [self._add(packet, now) for packet in packets]

    def _read(self, connection: sa.Connection) -> tuple[dict[waiting.Key, bytes], dict[str, int]]:
        senders = {sender for sender, _ in self._wanted}
        return waiting.states(connection, self._wanted), waiting.last_turns(connection, senders)

    def current(self, connection: sa.Connection) -> bool:
        """Whether no other gateway has changed these senders' fragments meanwhile."""
        return self._read(connection) == self._before

    def _add(self, packet: Packet, now: float) -> Checked:
        """The verdict on the frame that this fragment completes, or else the status `fragment`."""
        try:
            group, needed, number, body = fragments.parse(packet.data)
        except Refused as error:
            return Notice(error.status, error.detail, sender=packet.sender)
        key = (packet.sender, group)
        partial = self._changed.pop(key, None)
        if partial is None:
            stored = self._stored.get(key)
            partial = Partial(**named.loads(stored)) if stored else Partial(needed)
        self._changed[key] = partial
        turn = self._turns.get(packet.sender, 0)
        if partial.turn != turn or not partial.fresh:
            turn = self._turns[packet.sender] = turn + 1
        frames = partial.add(number, body, turn, packet.time or now)
        detail = f"packet {number} of a frame that needs {needed}"
        return self._try(partial, frames, packet) or self._notice(
            Status.FRAGMENT, detail, packet.sender
        )

    def _try(self, partial: Partial, frames: Iterable[bytes], packet: Packet) -> Checked:
        first_refusal = None
        for frame in frames:
            result = self._verifier.check_frame(replace(packet, data=frame))
            if not isinstance(result, Notice) or result.counter is not None:
                if partial.complete(frame, one_node=bool(packet.sender)):
                    why = "a later frame with the same tag is whole"
                    self.given_up.append(self._notice(Status.INCOMPLETE, why, packet.sender))
                return result
            first_refusal = first_refusal or result
        # Junk can cause any refusal of a frame that does not verify, so the pieces always stay.
        if first_refusal and partial.came_whole():
            partial.refused = True
            return first_refusal
        return None

    def _notice(self, status: Status, detail: str, sender: str) -> Notice:
        node = self._verifier.node_of(sender)
        return Notice(status, detail, node.id if node else b"", sender)

    def piles(self, now: float, timeout_s: float) -> Iterator[waiting.Pile]:
        """What has changed, least recent first."""
        for (sender, group), partial in self._changed.items():
            keep_s = timeout_s if partial.waiting or partial.refused else min(_LATE_S, timeout_s)
            overdue = now + keep_s if partial.waiting else None
            enrolled = self._verifier.node_of(sender) is not None
            state = named.dumps(partial)
            yield waiting.Pile(sender, group, enrolled, partial.turn, overdue, now + keep_s, state)
