"""The commands that have been sent, and each node's answer."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from sunsign.broadcast import pieces
from sunsign.errors import InputError
from sunsign.gateway.store import bulk, lookup
from sunsign.gateway.store.database import DatabaseUser
from sunsign.gateway.store.location import Location
from sunsign.gateway.store.schema import commands, deliveries, nodes
from sunsign.gateway.verifier import Verified
from sunsign.gateway.wire import frames

UNSENT = "unsent"  # the broker is not known to have taken it
WAITING = "waiting"
_column = deliveries.c


class Delivery(NamedTuple):
    """One node's answer to one command. Times are Unix seconds."""

    node_id: bytes
    sender: str | None  # as it was put in the topic
    outcome: str
    answered: int | None
    seq: int | None  # of the signed frame that holds the answer

    @property
    def accepted(self) -> bool:
        """Whether the node acted on the command, or applied the list."""
        return self.outcome.startswith(pieces.ACCEPTED)

    @property
    def settled(self) -> bool:
        """Whether the node would only give the same answer again."""
        return self.accepted or self.outcome == pieces.REFUSED


class Sent(NamedTuple):
    """A command or revocation list, and how many nodes gave each outcome."""

    id: bytes
    packet: bytes
    time: int  # Unix seconds
    outcomes: Counter[str]


class CommandLog(DatabaseUser):
    """The part of a gateway's database that follows commands to their acknowledgements."""

    def __init__(self, database: Location) -> None:
        super().__init__(database, create=False)

    def senders(self, node_ids: Sequence[bytes] | None) -> dict[bytes, str | None]:
        """The senders of these nodes or, given None, of all that have not been replaced."""
        with self._database.read() as connection:
            if node_ids is not None:
                return {each: lookup.find_node(connection, each).sender for each in node_ids}
            query = sa.select(nodes.c.id, nodes.c.sender).where(nodes.c.replaced_by.is_(None))
            return {row.id: row.sender for row in connection.execute(query.order_by(nodes.c.id))}

    def record(self, packet: bytes, senders: Mapping[bytes, str | None]) -> None:
        """Note that a signed packet goes to these nodes. Answers that have come are kept."""
        command = pieces.packet_id(packet)
        rows = ((command, node, sender, UNSENT, None, None) for node, sender in senders.items())
        with self._database.write() as connection:
            bulk.upsert(connection, commands, [(command, packet, time.time())], "sent = old.sent")
            bulk.upsert(connection, deliveries, rows, "sender = excluded.sender")

    def published(self, packet: bytes, node_ids: Iterable[bytes]) -> None:
        """Note that the broker has taken a recorded packet for these nodes."""
        unsent = (_column.command == pieces.packet_id(packet)) & (_column.outcome == UNSENT)
        update = deliveries.update().where(unsent, _column.node == sa.bindparam("taken"))
        with self._database.write() as connection:
            connection.execute(update.values(outcome=WAITING), [{"taken": n} for n in node_ids])

    def recent(self, count: int) -> list[Sent]:
        """The commands that were sent last, oldest first."""
        with self._database.read() as connection:
            newest = commands.select().order_by(commands.c.sent.desc()).limit(count)
            rows = connection.execute(newest).all()[::-1]
            totals = sa.select(_column.command, _column.outcome, sa.func.count())
            totals = totals.where(_column.command.in_([row.id for row in rows]))
            outcomes: dict[bytes, Counter[str]] = defaultdict(Counter)
            for command, outcome, total in connection.execute(
                totals.group_by(_column.command, _column.outcome)
            ):
                outcomes[command][outcome] = total
        return [Sent(row.id, row.packet, int(row.sent), outcomes[row.id]) for row in rows]

    def deliveries(self, command: bytes) -> tuple[bytes, list[Delivery]]:
        """A command's signed packet, and the answer of each node to which it was sent."""
        with self._database.read() as connection:
            packet = connection.scalar(sa.select(commands.c.packet).where(commands.c.id == command))
            if packet is None:
                raise InputError(f"no command with the id {command.hex()} has been sent")
            query = deliveries.select().where(_column.command == command).order_by(_column.node)
            return packet, [Delivery(*row[1:]) for row in connection.execute(query)]


def note(
    connection: sa.Connection, verified: Iterable[Verified], verdicts: Iterable[object], now: float
) -> None:
    """Enter the answers of a batch's accepted acknowledgements. A settled one is never undone."""
    for item, seq in zip(verified, verdicts, strict=True):
        if item.kind != frames.ACKNOWLEDGEMENT or not isinstance(seq, int):
            continue
        content = frames.read_payload(frames.parse(item.frame).payload)
        for answer in frames.content_fields(item.kind, content).get("answers", ()):
            start = bytes.fromhex(answer["command"])
            same = _column.command.between(start, start.ljust(pieces.ID_BYTES, b"\xff"))
            settled = _column.outcome.startswith(pieces.ACCEPTED) | (
                _column.outcome == pieces.REFUSED
            )
            open_now = (_column.node == item.node_id) & ~settled
            change = {
                "outcome": answer["outcome"],
                "answered": int(item.received or now),
                "seq": seq,
            }
            connection.execute(deliveries.update().where(same, open_now).values(change))
