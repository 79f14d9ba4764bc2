"""Keeps each live reading from its arrival until it is proven, and for good if it never is."""

import json
import logging
import time
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

import sqlalchemy as sa

from sunsign.gateway.store import bulk
from sunsign.gateway.store.schema import live_days, unproven
from sunsign.gateway.values.decoder import Codec, Decoder
from sunsign.gateway.wire import times
from sunsign.gateway.wire.status import Notice, Status
from sunsign.gateway.wire.uplinks import Packet

READINGS_A_DAY = 100_000  # kept for each node; anyone who can send as the node can send these
KEPT_DAYS = 14  # of totals
DAY_S = 86400
PROVEN, PROVISIONAL, UNPROVEN = "proven", Status.PROVISIONAL.value, Status.UNPROVEN.value
_log = logging.getLogger("sunsign.gateway")
_COUNTS = ("arrived", PROVEN, UNPROVEN, "dropped")  # the last columns of `live_days`
_ADD = ", ".join(f"{name} = old.{name} + excluded.{name}" for name in _COUNTS)
_ONE = (unproven.c.node == sa.bindparam("n")) & (unproven.c.serial == sa.bindparam("s"))
_OLD_DAYS = (live_days.c.node == sa.bindparam("n")) & (live_days.c.day <= sa.bindparam("d"))
_Key = tuple[str, int]  # a node's id in hex, with a reading's serial or with a day


class Journal:
    """What one write transaction learns of live readings. Each has a serial within its node."""

    def __init__(self, connection: sa.Connection) -> None:
        self.heard: list[tuple[bytes, float | None, str]] = []  # node, arrival and device's name
        self._connection = connection
        self._new: dict[_Key, tuple[int, bulk.Values]] = {}  # each one's day, and its last columns
        self._counters: dict[_Key, int | None] = {}  # of the frame that holds it; None if given up

    def arrived(
        self,
        node_id: bytes,
        codec: Codec | None,
        serial: int,
        number: int,
        data: bytes,
        packet: Packet,
    ) -> dict[str, Any]:
        """Keep and decode a new reading. Returns what its line of output gains."""
        received = packet.time
        at, reading, fields, error = int(received or time.time()), data.hex(), None, None
        if codec:
            fields, error = Decoder(codec, node_id).decode(reading, packet.port, at)
        moment = times.iso(at), "received" if received else "stored"
        columns = *moment, reading, fields, error, number, packet.port, packet.sender or None
        self._new[node_id.hex(), serial] = at // DAY_S, columns
        self.heard.append((node_id, received, packet.name))
        return {
            "iso_time": moment[0],
            "decoded": fields and json.loads(fields),
            "decoder_error": error,
        }

    def signed(self, node_id: bytes, counter: int, serials: Iterable[int]) -> None:
        """The frame with this counter has a valid signature, and holds these readings."""
        self._counters.update(((node_id.hex(), serial), counter) for serial in serials)

    def given_up(self, node_id: bytes, serials: Iterable[int]) -> None:
        """No proof is expected for these readings. One that comes after all still counts."""
        for serial in serials:
            self._counters.setdefault((node_id.hex(), serial), None)

    def save(self, refusals: Iterable[Notice]) -> None:
        """Write the changes. A frame among `refusals` proves nothing, unless it is a duplicate."""
        if not (self._new or self._counters):
            return
        refused = {(r.node_id.hex(), r.counter) for r in refusals if r.status != Status.DUPLICATE}
        fates = {
            key: UNPROVEN if counter is None or (key[0], counter) in refused else PROVEN
            for key, counter in self._counters.items()
        }
        totals: dict[_Key, Counter[str]] = defaultdict(Counter)
        self._settle({key: fate for key, fate in fates.items() if key not in self._new}, totals)
        self._add(fates, totals)
        rows = ((*day, *(counts[name] for name in _COUNTS)) for day, counts in totals.items())
        bulk.upsert(self._connection, live_days, rows, _ADD)

    def _settle(self, fates: dict[_Key, str], totals: dict[_Key, Counter[str]]) -> None:
        changes = defaultdict(list)
        key, wanted = [unproven.c.node, unproven.c.serial], "t.node, t.serial, t.status, t.time"
        for node, serial, status, at in bulk.matching(self._connection, key, fates, wanted):
            if (fate := fates[node, serial]) != status:
                changes[fate].append({"n": node, "s": serial})
                totals[node, int(times.of_column(at)) // DAY_S].update({status: -1, fate: 1})
        for fate, rows in changes.items():
            change = unproven.delete() if fate == PROVEN else unproven.update().values(status=fate)
            self._connection.execute(change.where(_ONE), rows)

    def _add(self, fates: dict[_Key, str], totals: dict[_Key, Counter[str]]) -> None:
        days = {(node, day) for (node, _), (day, _) in self._new.items()}
        found = bulk.matching(self._connection, [live_days.c.node, live_days.c.day], days)
        earlier = {(row.node, row.day): row.arrived + row.dropped for row in found}
        rows = []
        for (node, serial), (day, columns) in self._new.items():
            counts, fate = totals[node, day], fates.get((node, serial), PROVISIONAL)
            place = earlier.get((node, day), 0) + counts["arrived"] + counts["dropped"]
            if place == READINGS_A_DAY:
                _log.warning("node %s: over %d live readings in a day are not kept", node, place)
            counts.update(["arrived", fate] if place < READINGS_A_DAY else ["dropped"])
            if place < READINGS_A_DAY and fate != PROVEN:
                rows.append((node, serial, fate, *columns))
        bulk.append(self._connection, unproven, rows)
        today = int(time.time()) // DAY_S  # a wrong clock must not wipe the totals
        if begun := [
            {"n": n, "d": min(day, today) - KEPT_DAYS} for n, day in days - earlier.keys()
        ]:
            self._connection.execute(live_days.delete().where(_OLD_DAYS), begun)
