"""Managing a fleet. Each of the operator's commands is a method here."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from sunsign.errors import InputError
from sunsign.gateway.fleet import challenges, health, key_list, pruning, roster
from sunsign.gateway.fleet.enrolment import Enrolment, check_live_port
from sunsign.gateway.proof import bundle, history
from sunsign.gateway.store import keyring, lookup, schema
from sunsign.gateway.store.database import DatabaseUser
from sunsign.gateway.values import codecs, records, unproven
from sunsign.gateway.values.decoder import Codec
from sunsign.gateway.wire import times
from sunsign.gateway.wire.status import Status
from sunsign.keys import PublicKey

_PAGE_ROWS = 1000


def _check_duration(name: str, seconds: float) -> None:
    if not 0 <= seconds < times.END:
        raise InputError(f"the {name} must be from 0 to 136 years")


class Registry(DatabaseUser):
    """A gateway's database: a SQLite path or a URL. Running gateways see changes at once."""

    def enroll(
        self,
        node_id: bytes,
        public_key: PublicKey,
        *,
        sender: str | None = None,
        challenge_key: bytes | None = None,
        live_port: int | None = None,
        change_sender: bool = False,
    ) -> str:
        """Register a node. Returns its key's state: one that was revoked or exposed stays so."""
        enrolment = Enrolment(node_id, public_key, sender, challenge_key, live_port)
        return self.enroll_many([enrolment], change_sender=change_sender)[node_id]

    def enroll_many(
        self, enrolments: Iterable[Enrolment], *, move: bool = False, change_sender: bool = False
    ) -> dict[bytes, str]:
        """Enrol all or, after any error, none. Returns the state of each node's key.

        A key has one id. With `move`, one that has another id leaves it for the one given here.
        A node that has a sender takes another only with `change_sender`.
        """
        states: dict[bytes, str] = {}
        rest = iter(enrolments)
        with self._database.write() as connection:
            revision = keyring.next_revision(connection)
            while group := list(islice(rest, _PAGE_ROWS)):
                found = roster.enroll(connection, group, revision, move, change_sender)
                states.update(zip((each.id for each in group), found, strict=True))
        return states

    def set_live_port(self, node_id: bytes, port: int) -> None:
        """Say on which LoRaWAN port a node's live readings come bare, or with 0 that none do."""
        check_live_port(port)
        with self._database.write() as connection:
            roster.set_live_port(connection, node_id, port)

    def revoke(self, node: bytes | PublicKey) -> bool:
        """Refuse a public key, or every key that a node may use, for good and under any id.

        Returns whether that changed anything.
        """
        with self._database.write() as connection:
            if isinstance(node, PublicKey):
                stopped = [roster.store_keys(connection, [(node, None)])[0].key]
            else:
                key = schema.keys.c
                in_grace = sa.select(key.key).where(key.node == node, key.until > time.time())
                stopped = [lookup.find_node(connection, node).key, *connection.scalars(in_grace)]
            return sum(keyring.stop(connection, each, Status.REVOKED.value) for each in stopped) > 0

    def keys(self, node_id: bytes | None = None) -> list[dict[str, Any]]:
        """Every key that was ever enrolled or revoked, or a node's, with its state and history."""
        with self._database.read() as connection:
            if node_id is None:
                return history.read(connection, sa.true())
            lookup.find_node(connection, node_id)
            return history.read(connection, schema.keys.c.node == node_id)

    def revoke_listed(self, path: Path | str) -> int:
        """Give each key the state that a newer file from `sunsign keys` shows, as `restore` does.

        Returns how many keys were accepted and now are not.
        """
        listing = key_list.read(path)
        with self._database.write() as connection:
            return key_list.catch_up(connection, listing)

    def rotate(self, node_id: bytes, public_key: PublicKey, *, grace_s: float = 0) -> None:
        """Give a node a new key. Frames under its old one are accepted for `grace_s` seconds more.

        Called again with the same key, it only sets the grace anew.
        """
        _check_duration("grace", grace_s)
        with self._database.write() as connection:
            roster.rotate(connection, node_id, public_key, grace_s)

    def replace(self, node_id: bytes, new: Enrolment, *, grace_s: float = 0) -> None:
        """Put a new device in a node's place, with its own key, sender and challenge key.

        The old device's frames are accepted for `grace_s` seconds more.
        """
        _check_duration("grace", grace_s)
        with self._database.write() as connection:
            roster.replace(connection, node_id, new, grace_s)

    def challenge(self, node_id: bytes, *, ttl_s: float = 3600) -> bytes:
        """A fresh challenge to send to a node. One answer is accepted, within `ttl_s` seconds."""
        _check_duration("time to live", ttl_s)
        with self._database.write() as connection:
            node = lookup.find_node(connection, node_id)
            return challenges.issue(connection, node, time.time(), ttl_s)

    def codec(
        self,
        source: str | None,
        node_ids: Sequence[bytes] = (),
        *,
        port: int | None = None,
        stored: bool = True,
        variables: Mapping[str, str] | None = None,
    ) -> codecs.Decoded:
        """Register a JavaScript `decodeUplink` for these nodes or the fleet; None removes it.

        It is told `port` in place of each uplink's. With `stored`, it decodes past readings too.
        `variables` are set as by `set_variables`.
        """
        with self._database.write() as connection:
            codecs.register(connection, None if source is None else Codec(source, port), node_ids)
            if variables:
                codecs.set_variables(connection, node_ids, variables)
        return codecs.decode_again(self._database, node_ids, stored)

    def set_variables(
        self, node_ids: Sequence[bytes], variables: Mapping[str, str], *, stored: bool = True
    ) -> codecs.Decoded:
        """Set some of the `variables` that these nodes' decoder is given. "" removes one."""
        with self._database.write() as connection:
            codecs.set_variables(connection, node_ids, variables)
        return codecs.decode_again(self._database, node_ids, stored)

    def nodes(self, node_id: bytes | None = None) -> list[health.NodeInfo]:
        """Every node with its health, or the one with this id."""
        with self._database.read() as connection:
            return health.read(connection, node_id, time.time())

    def names(self) -> dict[bytes, str]:
        """The network server's name for each node that has one."""
        with self._database.read() as connection:
            rows = connection.execute(schema.names.select())
            return {bytes.fromhex(node): name for node, name in rows}

    def counts(self) -> dict[bytes, Counter[str]]:
        """How often each node got each status. What no node is known for stands under b""."""
        seen = schema.activity.c
        accepted = sa.select(seen.node, seen.accepted).where(seen.accepted > 0)
        counts: dict[bytes, Counter[str]] = defaultdict(Counter)
        with self._database.read() as connection:
            for node_id, total in connection.execute(accepted):
                counts[node_id][Status.ACCEPTED.value] = total
            for node_id, status, total in connection.execute(schema.refusals.select()):
                counts[node_id][status] = total
        return dict(sorted(counts.items()))

    def export(
        self,
        *,
        node_id: bytes | None = None,
        kind: str | None = None,
        status: str | None = Status.ACCEPTED,
        after: int = 0,
        since: float | None = None,
        until: float | None = None,
        every_kind: bool = False,
    ) -> Iterator[records.Record]:
        """Stored frames in order, from sequence number `after` on. `status=None` gives all.

        `since` and `until`, in Unix seconds, choose the frames that have a reading in that period.
        Frames of another `kind` go by their arrival, and `every_kind` adds them all.
        """
        chosen = node_id, kind, status, after, since, until, every_kind
        return records.export(self._database, *chosen)

    def live_readings(
        self,
        *,
        node_id: bytes | None = None,
        status: str | None = None,
        since: float | None = None,
        until: float | None = None,
    ) -> Iterator[unproven.LiveReading]:
        """The readings that are `provisional` or `unproven`, node by node in order of arrival."""
        return unproven.export(self._database, node_id, status, since, until)

    def bundle(
        self,
        path: Path | str,
        chosen: Iterable[records.Record],
        *,
        since: float | None = None,
        until: float | None = None,
    ) -> int:
        """Write frames from `export`, with their keys, for `audit_bundle`. Returns how many.

        Frames of other kinds whose counters lie among theirs are added. The audit seeks gaps over
        the period that is stated here.
        """
        return bundle.write(self._database, chosen, Path(path), since, until)

    def prune(
        self, before: float, *, dry_run: bool = False, bundle: Path | str | None = None
    ) -> int:
        """Delete the frames of readings and health that are wholly from before this Unix time.

        With `bundle`, it first writes them to that new file. Replays and repeated nonces are still
        caught. Returns how many frames went, or would go.
        """
        return pruning.prune(self._database, before, dry_run, Path(bundle) if bundle else None)

    def prune_unproven(self, before: float, *, dry_run: bool = False) -> int:
        """Delete the `unproven` readings from before this Unix time. Returns how many."""
        return pruning.prune_unproven(self._database, before, dry_run)
