"""`sunsign command`: signing commands, sending them to nodes, and following the answers."""

import json
import sys
import time
from collections.abc import Collection, Iterable
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sunsign.commands.authority import (
    SIGNER_PASSWORD,
    Format,
    Json,
    SignerPassword,
    emit,
    password_from,
)
from sunsign.commands.fleet import Db, node_id
from sunsign.commands.gateway import CaFile, CertFile, DownlinkPort, KeyFile, broker_at
from sunsign.errors import CheckFailed, InputError
from sunsign.terminal import print_table

if TYPE_CHECKING:
    from sunsign.gateway.fleet.downlink_log import CommandLog
    from sunsign.gateway.ingest.mqtt import Broker

app = typer.Typer()
commands = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
app.add_typer(commands, name="command", help="Sign commands, send them, and see who answered.")

MAX_INPUT_BYTES = 64 << 20
_RECENT_COMMANDS = 20
_UNREAD = (
    ". `command resend` tries again. A node that still runs release 0.2 cannot read signed targets,"
    " and needs a command with --any-node"
)

_Key = Annotated[Path, typer.Option(help="The signer's key.")]
_Mqtt = Annotated[
    str,
    typer.Option(metavar="URL", help="The broker and downlink topic, with {sender} or {id} in it."),
]
_PacketBytes = Annotated[int, typer.Option(min=11, help="The most that one downlink carries.")]
_PerMinute = Annotated[
    float | None,
    typer.Option(
        min=0, help="Nodes a minute; 0 for no limit. Default: 10 for The Things Stack, else 0."
    ),
]
_CommandId = Annotated[str, typer.Argument(metavar="COMMAND", help="The id that `send` printed.")]


def _read(file: Path) -> bytes:
    with open(0 if str(file) == "-" else file, "rb") as source:
        data = source.read(MAX_INPUT_BYTES + 1)
    if len(data) > MAX_INPUT_BYTES:
        raise InputError(f"{file}: over {MAX_INPUT_BYTES >> 20} MiB")
    return data


def _sign(
    key: Path,
    password_file: Path | None,
    file: Path,
    targets: Iterable[bytes],
    counter: int | None = None,
) -> tuple[bytes, bytes]:
    """A hint and a command, with a warning if nodes will take its counter for a wrong time."""
    from sunsign.broadcast.files import sign_command
    from sunsign.broadcast.packets import Message
    from sunsign.native import lib

    password = password_from(password_file, SIGNER_PASSWORD)
    hint, packet = sign_command(key, password, _read(file), counter, targets)
    message = Message.parse(packet)
    if message and (ahead_s := message.counter - time.time()) > lib.SUNSIGN_BROADCAST_MAX_EARLY_S:
        print(
            f"warning: the counter is {ahead_s / 3600:,.0f} h ahead of this clock, so nodes will "
            "answer `clock`. If the key once signed at a wrong time, issue a new one",
            file=sys.stderr,
        )
    return hint, packet


@commands.command()
def sign(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The payload; - for stdin.")],
    key: _Key,
    hint: Annotated[bool, typer.Option(help="First print the hint packet to send ahead.")] = False,
    counter: Annotated[
        int | None, typer.Option(help="Default: Unix time, kept rising in the key's NAME.state.")
    ] = None,
    nodes: Annotated[
        list[str] | None,
        typer.Option("--id", metavar="HEX", help="A node that may obey it. Default: every node."),
    ] = None,
    form: Format = "hex",
    password_file: SignerPassword = None,
) -> None:
    """Sign FILE as a command, and write the packet to stdout."""
    if hint and form == "raw":
        raise InputError("--hint makes two packets, which need --format hex")
    packets = _sign(key, password_file, file, map(node_id, nodes or []), counter)
    for packet in packets if hint else packets[1:]:
        emit(packet, form)


@commands.command()
def verify(
    files: Annotated[
        list[Path],
        typer.Argument(help="Hex packets, one a line, or one raw packet; - for stdin."),
    ],
    authority: Annotated[Path, typer.Option(metavar="PUB", help="The authority's NAME.pub.")],
    max_age_s: Annotated[
        int, typer.Option(min=0, max=2**32 - 1, help="The node's limit on age; 0 gives a day.")
    ] = 0,
    as_json: Json = False,
) -> None:
    """Give packets, in order, to a new node whose clock says now. Put revocation lists first.

    Exit status 0 if it accepts them all, 1 if not.
    """
    from sunsign.broadcast.audit import describe, split_packets, verify_packets
    from sunsign.broadcast.export import load_authority_public

    public = load_authority_public(authority)
    packets = [packet for file in files for packet in split_packets(_read(file), str(file))]
    verdicts = verify_packets(public, packets, max_age_s)
    for verdict in verdicts:
        print(json.dumps(verdict) if as_json else describe(verdict))
    if not verdicts:
        raise InputError("there is no signed packet to verify")
    if refused := sum(verdict["status"] != "accepted" for verdict in verdicts):
        raise CheckFailed(f"{refused} of {len(verdicts)} packets were refused")


def _signed_packet(file: Path) -> bytes:
    from sunsign.broadcast.audit import split_packets
    from sunsign.broadcast.packets import Message

    data, signed = _read(file), []
    with suppress(InputError):
        signed = [each for each in split_packets(data, str(file)) if Message.parse(each)]
    if len(signed) != 1:
        raise InputError(
            f"{file} holds {len(signed)} signed packets, not one; to sign a payload, give --key"
        )
    return signed[0]


def _check_targets(file: Path, packet: bytes, nodes: Collection[bytes], *, exact: bool) -> None:
    """A packet that is already signed must be for these nodes and, if `exact`, not for all."""
    from sunsign.broadcast.packets import Message

    message = Message.parse(packet)
    if message is None or not message.signer.name:  # a revocation list is for every node
        return
    if exact and not message.targets:
        raise InputError(
            f"{file} is signed for every node, and any that hears it would obey; sign it with "
            "`command sign --id`, or give --any-node"
        )
    if message.targets and (others := [each for each in nodes if each not in message.targets]):
        raise InputError(f"{file} is not signed for node {others[0].hex()}")


def _recipients(db: str | None, wanted: list[str], everyone: bool) -> dict[bytes, str | None]:
    """Each node's sender, or the name that follows its id."""
    from sunsign.gateway.fleet.downlink_log import CommandLog

    if db and bool(wanted) == everyone:
        raise InputError("with --db, choose the nodes by --id or by --all")
    if everyone and not db:
        raise InputError("--all needs --db")
    names = {node_id(text): name or None for text, _, name in (w.partition("=") for w in wanted)}
    if not db:
        return names
    with CommandLog(db) as log:
        senders = log.senders(None if everyone else list(names))
    if not senders:
        raise InputError("no node is enrolled")
    return {node: names.get(node) or sender for node, sender in senders.items()}


def _topics(broker: "Broker", senders: dict[bytes, str | None]) -> dict[str, list[bytes]]:
    """Each topic, and the nodes that it reaches."""
    from sunsign.gateway.ingest import downlink

    broker.check_topic()
    if not senders and downlink.names_a_node(broker.topic):
        raise InputError("a topic with {sender} or {id} needs --id, or --db and --all")
    topics: dict[str, list[bytes]] = {}
    for node, sender in senders.items():
        topics.setdefault(downlink.topic_for(broker.topic, node, sender), []).append(node)
    return topics or {broker.topic: []}


def _publish(
    broker: "Broker",
    topics: dict[str, list[bytes]],
    packet: bytes,
    log: "CommandLog | None",
    size: int,
    port: int,
    per_minute: float | None,
) -> None:
    from sunsign.broadcast.pieces import cut, packet_id
    from sunsign.gateway.ingest import downlink

    def taken(group: list[str]) -> None:
        nodes = [node for topic in group for node in left.pop(topic)]
        if log:
            log.published(packet, nodes)

    packets, left = cut(packet, size), dict(topics)
    if per_minute is None:
        per_minute = downlink.default_per_minute(broker.topic)
    if per_minute and len(topics) > per_minute:
        pace = f"{len(topics):,} topics at {per_minute:g} a minute (--per-minute)"
        print(f"{pace} take about {len(topics) / per_minute:.0f} min", file=sys.stderr)
    try:
        downlink.send(broker, topics, packets, port, per_minute, taken)
    except InputError as error:
        if not log:
            raise InputError(f"{error}; the command may not have arrived") from None
        raise InputError(
            f"{error}; the command may not have arrived for {sum(map(len, left.values())):,} of "
            f"{sum(map(len, topics.values())):,} nodes. `command status` shows them as unsent, "
            f"and `command resend {packet_id(packet).hex()} --unsent` tries them again"
        ) from None
    print(
        f"{len(packet)} bytes in {len(packets)} downlink(s), to {len(topics)} topic(s)",
        file=sys.stderr,
    )


@commands.command()
def send(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE",
            help="The payload or, with no --key, a signed command or list; - for stdin.",
        ),
    ],
    mqtt: _Mqtt,
    key: Annotated[Path | None, typer.Option(help="Sign FILE with this signer's key.")] = None,
    db: Annotated[
        str | None,
        typer.Option(envvar="SUNSIGN_DB", help="The gateway's database, to follow the answers."),
    ] = None,
    nodes: Annotated[
        list[str] | None,
        typer.Option("--id", metavar="HEX[=NAME]", help="A node; NAME stands for its sender."),
    ] = None,
    everyone: Annotated[bool, typer.Option("--all", help="Send it to every node.")] = False,
    any_node: Annotated[
        bool,
        typer.Option(
            "--any-node",
            help="Do not sign the --id list: nodes on release 0.2 then understand the command, "
            "but any node that hears it obeys it.",
        ),
    ] = False,
    packet_bytes: _PacketBytes = 51,
    port: DownlinkPort = 1,
    per_minute: _PerMinute = None,
    password_file: SignerPassword = None,
    ca_file: CaFile = None,
    cert_file: CertFile = None,
    key_file: KeyFile = None,
) -> None:
    """Sign FILE, cut it to the link and publish it. Print the command's id."""
    from sunsign.broadcast.pieces import packet_id
    from sunsign.gateway.fleet.downlink_log import CommandLog

    broker = broker_at(mqtt, ca_file, cert_file, key_file)
    senders = _recipients(db, nodes or [], everyone)
    topics = _topics(broker, senders)
    targets = list(senders) if nodes and not any_node else []
    if key:
        _, packet = _sign(key, password_file, file, targets)
        if not senders:
            print("with no --id, any node that hears this command obeys it", file=sys.stderr)
    else:
        packet = _signed_packet(file)
        _check_targets(file, packet, senders, exact=bool(targets))
    with CommandLog(db) if db else nullcontext() as log:
        if log:  # first, so that no answer can come before its question
            log.record(packet, senders)
        print(packet_id(packet).hex(), flush=True)
        _publish(broker, topics, packet, log, packet_bytes, port, per_minute)


@commands.command()
def resend(
    command: _CommandId,
    db: Db,
    mqtt: _Mqtt,
    unsent: Annotated[
        bool, typer.Option("--unsent", help="Only to those for which the broker has not taken it.")
    ] = False,
    packet_bytes: _PacketBytes = 51,
    port: DownlinkPort = 1,
    per_minute: _PerMinute = None,
    ca_file: CaFile = None,
    cert_file: CertFile = None,
    key_file: KeyFile = None,
) -> None:
    """Send a command again to the nodes that have not accepted it. None obeys it twice."""
    from sunsign.gateway.fleet.downlink_log import UNSENT, CommandLog
    from sunsign.gateway.fleet.enrolment import hex_field

    broker = broker_at(mqtt, ca_file, cert_file, key_file)
    with CommandLog(db) as log:
        packet, deliveries = log.deliveries(hex_field("command id", command))
        due = [each for each in deliveries if each.outcome == UNSENT]
        if not unsent:
            due += [each for each in deliveries if each.outcome != UNSENT and not each.settled]
        if not due:
            print("no node needs it again", file=sys.stderr)
            return
        topics = _topics(broker, {each.node_id: each.sender for each in due})
        _publish(broker, topics, packet, log, packet_bytes, port, per_minute)


def _list_commands(db: str, as_json: bool) -> None:
    from sunsign.broadcast.packets import Message
    from sunsign.gateway.fleet.downlink_log import CommandLog
    from sunsign.gateway.wire.times import iso

    with CommandLog(db) as log:
        recent = log.recent(_RECENT_COMMANDS)
    rows = []
    for each in recent:
        message = Message.parse(each.packet)
        signer = message.signer.name.decode(errors="replace") if message else ""
        outcomes = dict(each.outcomes.most_common())
        rows.append((each.id.hex(), iso(each.time), signer, outcomes))
    heads = ("command", "sent", "signer", "outcomes")
    if as_json:
        print(json.dumps([dict(zip(heads, row, strict=True)) for row in rows]))
        return
    shown = [
        (command, sent, signer or "(list)", ", ".join(f"{n} {name}" for name, n in totals.items()))
        for command, sent, signer, totals in rows
    ]
    print_table(heads, shown)


@commands.command()
def status(
    db: Db,
    command: Annotated[
        str | None, typer.Argument(metavar="[COMMAND]", help="None: sum up the latest commands.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Show which nodes have answered a command. Exit status 1 unless all have accepted it."""
    from sunsign.broadcast.packets import Message
    from sunsign.gateway.fleet.downlink_log import CommandLog
    from sunsign.gateway.fleet.enrolment import hex_field
    from sunsign.gateway.wire.times import iso

    if command is None:
        _list_commands(db, as_json)
        return
    with CommandLog(db) as log:
        packet, deliveries = log.deliveries(hex_field("command id", command))
    heads = ("id", "sender", "outcome", "answered", "seq")
    rows = [
        (
            each.node_id.hex(),
            each.sender,
            each.outcome,
            each.answered and iso(each.answered),
            each.seq,
        )
        for each in deliveries
    ]
    if as_json:
        print(json.dumps([dict(zip(heads, row, strict=True)) for row in rows]))
    else:
        print_table(heads, ([cell or "-" for cell in row] for row in rows))
    if others := sum(not each.accepted for each in deliveries):
        message = Message.parse(packet)
        unread = any(each.outcome in ("waiting", "malformed") for each in deliveries)
        hint = _UNREAD if unread and message and message.targets else ""
        raise CheckFailed(f"{others} of {len(deliveries)} nodes have not accepted it{hint}")


@commands.command("export-key")
def export_key(
    key: _Key,
    out: Annotated[Path, typer.Option(help="The C file, which only its owner can read.")],
    password_file: SignerPassword = None,
) -> None:
    """Write a signer's key, in the clear, as C source for firmware that signs commands."""
    from sunsign.broadcast.export import signer_source
    from sunsign.broadcast.files import load_signer
    from sunsign.keys.files import write_new

    signer = load_signer(key, password_from(password_file, SIGNER_PASSWORD))
    write_new(out, signer_source(signer).encode(), 0o600)
    print(f"wrote {out}, which holds the secret key", file=sys.stderr)
