"""Each node's health: when it last spoke, what it lost, and what it says of itself."""

from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import sqlalchemy as sa

from sunsign.gateway.fleet import activity
from sunsign.gateway.store import bulk, lookup, schema
from sunsign.gateway.store.lookup import KEY_STATE
from sunsign.gateway.store.schema import keys, live_days, nodes, refusals, spans
from sunsign.gateway.values.journal import DAY_S, READINGS_A_DAY
from sunsign.gateway.wire import frames, times

SILENT_GAPS = 5  # at 20% loss, one frame in 3,000 starts a run of this many lost ones
SILENT_AT_LEAST_S = 600
SILENT_WITH_NO_RHYTHM_S = 2 * 24 * 3600
LOSSY_SHARE = 0.1
LOSSY_AT_LEAST = 3
FLASH_WARNING_DAYS = 365
PROVEN_SHARE = 0.9
UNPROVEN_AT_LEAST = 3
PROOF_DAYS = 7  # the node's latest, over which its share proven is taken
PROOF_DUE_S = 36 * 3600  # after the end of the day on which a reading came

STATES = ("active", "revoked", "key_exposed", "shared_key", "replaced")
CONDITIONS = (
    "key_exposed",
    "shared_key",
    "silent",
    "never_seen",
    "unproven",
    "warning",
    "lossy",
    "ok",
    "revoked",
    "replaced",
)
"""The worst first. The last two are out of service on purpose."""


class _Live(NamedTuple):
    """What became of a node's latest live readings."""

    proven: int = 0
    unproven: int = 0  # given up or overdue
    provisional: int = 0
    dropped: int = 0


@dataclass(frozen=True)
class NodeInfo:
    """An enrolled node. Times are Unix seconds."""

    id: bytes
    scheme: str
    state: str  # of its key: active, revoked, key_exposed, shared_key or replaced
    sender: str | None
    fingerprint: bytes  # SHA-256 of the public key
    challenges: bool
    replaced_by: bytes | None
    accepted: int  # frames, pruned ones included
    missing: int  # frames that the counters show were lost
    last_seen: int | None  # by an accepted frame or a provisional reading
    last_proven: int | None  # by an accepted frame
    silence_s: int | None
    usual_gap_s: int | None
    report: dict[str, Any] | None  # from its latest health frame
    report_time: int | None
    name: str | None = None  # the network server's for the device
    live_proven: int = 0  # of the live readings that arrived on its latest PROOF_DAYS
    live_unproven: int = 0  # given up or overdue
    live_provisional: int = 0
    live_dropped: int = 0  # past the rate that is kept
    likely_cause: str | None = None  # if too few are proven

    @property
    def proven_share(self) -> float | None:
        """Of its latest live readings whose proof is due."""
        due = self.live_proven + self.live_unproven
        return self.live_proven / due if due else None

    @property
    def silent_after_s(self) -> int:
        """The seconds of silence after which it is overdue."""
        if self.usual_gap_s is None:
            return SILENT_WITH_NO_RHYTHM_S
        return max(SILENT_GAPS * self.usual_gap_s, SILENT_AT_LEAST_S)

    @property
    def loss(self) -> float:
        """The share of its frames that are missing."""
        return self.missing / (self.missing + self.accepted or 1)

    @property
    def warnings(self) -> list[str]:
        """What is wrong by its own report, or with its rate."""
        report = self.report or {}
        days = report.get("flash_life_days", FLASH_WARNING_DAYS)
        found = {
            "its coupons are off": report.get("coupons_off"),
            "it lost its counter's history": report.get("history_lost"),
            f"its flash has {days} days of life left": days < FLASH_WARNING_DAYS,
            f"live readings past {READINGS_A_DAY:,} a day were not kept": self.live_dropped,
        }
        return [text for text, holds in found.items() if holds]

    @property
    def condition(self) -> str:
        """The worst of CONDITIONS that holds."""
        if self.state != "active":
            return self.state
        if self.silence_s is None:
            return "never_seen"
        if self.silence_s > self.silent_after_s:
            return "silent"
        if self.likely_cause:
            return "unproven"
        if self.warnings:
            return "warning"
        return "lossy" if self.loss > LOSSY_SHARE and self.missing >= LOSSY_AT_LEAST else "ok"

    def fields(self) -> dict[str, Any]:
        """As `sunsign nodes --json` prints it."""
        fields: dict[str, Any] = vars(self) | {
            "condition": self.condition,
            "warnings": self.warnings,
            "proven_share": self.proven_share,
        }
        for name in ("id", "fingerprint", "replaced_by"):
            fields[name] = fields[name] and fields[name].hex()
        for name in ("last_seen", "last_proven", "report_time"):
            fields[name] = fields[name] and times.iso(fields[name])
        return fields


def worst_first(node: NodeInfo) -> tuple[float, ...]:
    """A key for sorting."""
    overdue = (node.silence_s or 0) / node.silent_after_s
    silence = overdue * (node.condition == "silent")
    share = 1 if node.proven_share is None else node.proven_share
    return CONDITIONS.index(node.condition), -silence, share, -node.loss


def _read_live(connection: sa.Connection, node_id: bytes | None, now: float) -> dict[bytes, _Live]:
    """Readings that still wait count as unproven once they are overdue, gateway or no gateway."""
    query = live_days.select().where(live_days.c.day <= now // DAY_S + 1)
    query = query if node_id is None else query.where(live_days.c.node == node_id.hex())
    days = defaultdict(list)
    for node, *counts in connection.execute(query.order_by(live_days.c.node, live_days.c.day)):
        days[node].append(counts)
    found = {}
    for node, rows in days.items():
        totals = []
        for day, arrived, proven, unproven, dropped in rows:
            if day > rows[-1][0] - PROOF_DAYS:
                waiting = max(arrived - proven - unproven, 0)
                overdue = waiting * (now > (day + 1) * DAY_S + PROOF_DUE_S)
                totals.append((proven, max(unproven, 0) + overdue, waiting - overdue, dropped))
        found[bytes.fromhex(node)] = _Live(*map(sum, zip(*totals, strict=True)))
    return found


def _likely_cause(live: _Live, verdicts: Counter[str]) -> str:
    if not verdicts["seal"] and not live.proven:
        return (
            "no seal has come: the gateway may not read the seals' port (--fport), or the node"
            " may lack the energy to sign"
        )
    if 2 * verdicts["altered"] >= live.unproven:
        return "readings differ from those that it signed: something else may send as this node"
    if not live.proven:
        return (
            "seals come but none verifies: the enrolled key may not be the node's, or the link"
            " loses too much"
        )
    if verdicts["repair"]:
        return "the link loses too much, and repair requests may not be reaching the node"
    return "the link loses more than its seals repair: plan it with repair, or with more parity"


def _likely_causes(connection: sa.Connection, live: dict[bytes, _Live]) -> dict[bytes, str]:
    """For each node that proves too few of its live readings."""
    verdicts: dict[bytes, Counter[str]] = {
        node_id: Counter()
        for node_id, (proven, unproven, *_) in live.items()
        if unproven >= UNPROVEN_AT_LEAST and proven < PROVEN_SHARE * (proven + unproven)
    }
    for node_id, status, total in bulk.matching(connection, [refusals.c.node], zip(verdicts)):
        verdicts[node_id][status] = total
    return {node_id: _likely_cause(live[node_id], own) for node_id, own in verdicts.items()}


_STATE = sa.case((nodes.c.replaced_by.is_not(None), "replaced"), else_=KEY_STATE)


def read(connection: sa.Connection, node_id: bytes | None, now: float) -> list[NodeInfo]:
    """Every node in order of id, or just one."""
    seen = schema.activity.c
    lost = sa.func.sum(spans.c.high - spans.c.low + 1 - spans.c.frames)
    missing = sa.select(sa.func.coalesce(lost, 0)).where(spans.c.node == nodes.c.id)
    query = sa.select(
        *(nodes.c.id, keys.c.scheme, _STATE, nodes.c.sender, keys.c.fingerprint),
        *(nodes.c.challenge_key.is_not(None), nodes.c.replaced_by, seen.accepted),
        sa.cast(missing.scalar_subquery(), sa.BigInteger),
        *(seen.last_proven, seen.arrivals, seen.signed_times, seen.health, seen.health_time),
    ).where(nodes.c.key == keys.c.key, seen.node == nodes.c.id)
    if node_id is not None:
        query = query.where(nodes.c.id == lookup.find_node(connection, node_id).id)
    rows = connection.execute(query.order_by(nodes.c.id)).all()
    names = lookup.names(connection, (row[0] for row in rows))
    live = _read_live(connection, node_id, now)
    causes = _likely_causes(connection, live)
    found = []
    for node, *start, proven, packed, signed, body, report_time in rows:
        arrivals, report = activity.unpack(packed), None
        last = arrivals[-1] if arrivals else None
        with suppress(ValueError):
            report = frames.decode_health(body or b"")
        gap_s = activity.usual_gap_s(arrivals)
        if gap_s is not None and signed and node not in live:  # a backlog has its true rhythm there
            gap_s = max(gap_s, activity.usual_gap_s(activity.unpack(signed)) or 0)
        values: list[Any] = [node, *start, last, proven, last and max(int(now) - last, 0), gap_s]
        values += [report, report_time, names.get(node), *live.get(node, _Live()), causes.get(node)]
        found.append(NodeInfo(*values))
    return found
