"""`sunsign gateway` and `challenge`."""

import os
import sys
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sunsign.commands.fleet import AlwaysJson, Db, NodeId, node_id, open_registry
from sunsign.errors import CheckFailed, InputError, SunsignError

if TYPE_CHECKING:
    import threading

    from sunsign.gateway.ingest.mqtt import Broker

app = typer.Typer()

_MAX_DEFAULT_WORKERS = 3
CaFile = Annotated[Path | None, typer.Option(help="Trust this authority instead of the system's.")]
CertFile = Annotated[Path | None, typer.Option(help="A client certificate for the broker.")]
KeyFile = Annotated[Path | None, typer.Option(help="The client certificate's private key.")]
DownlinkPort = Annotated[
    int, typer.Option("--fport", min=1, max=223, help="The downlink's LoRaWAN port.")
]


def broker_at(url: str, ca: Path | None, cert: Path | None, key: Path | None) -> "Broker":
    """The broker that a command's options name."""
    from sunsign.gateway.ingest.mqtt import Broker

    password = os.environ.get("SUNSIGN_MQTT_PASSWORD")
    return Broker.from_url(url, password, ca_file=ca, cert_file=cert, key_file=key)


def _stop_on_signals() -> "threading.Event":
    """The first signal finishes the batch in hand; a second ends the process."""
    import signal
    import threading

    stop = threading.Event()

    def handle(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        threading.Thread(target=stop.set).start()  # this thread may hold the event's lock

    signal.signal(signal.SIGINT, handle)
    signal.signal(signal.SIGTERM, handle)
    return stop


def _default_workers() -> int:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    return min(cores or 1, _MAX_DEFAULT_WORKERS)


def _write(lines: list[str]) -> None:
    """With PYTHONUNBUFFERED, `print` would drop the rest of a write that a signal cuts short."""
    rest = memoryview("\n".join([*lines, ""]).encode())
    while rest:
        rest = rest[sys.stdout.buffer.write(rest) :]
    sys.stdout.buffer.flush()


@app.command()
def gateway(
    db: Db,
    file: Annotated[
        Path | None, typer.Option("--input", help="Hex frames or uplink JSON by line; - for stdin.")
    ] = None,
    mqtt: Annotated[
        str | None,
        typer.Option(
            metavar="URL",
            help="mqtt[s]://[USER@]HOST[:PORT][/TOPIC]; set SUNSIGN_MQTT_PASSWORD for a password.",
        ),
    ] = None,
    topic: Annotated[
        list[str] | None,
        typer.Option(
            help="Default: ChirpStack's and The Things Stack's uplinks, and sunsign/up/+."
        ),
    ] = None,
    share: Annotated[
        str | None, typer.Option(metavar="GROUP", help="Split the topics with other gateways.")
    ] = None,
    client_id: Annotated[
        str | None,
        typer.Option(help="Names the MQTT session. Default: from the database and topics."),
    ] = None,
    publish: Annotated[
        str | None,
        typer.Option(
            metavar="TOPIC",
            help="Also publish each line there; a URL with --input."
            " It may hold {id}, {name}, {sender} and {status}.",
        ),
    ] = None,
    flat: Annotated[
        bool,
        typer.Option(
            "--flat", help="Publish one flat message for each reading, in place of each line."
        ),
    ] = False,
    ca_file: CaFile = None,
    cert_file: CertFile = None,
    key_file: KeyFile = None,
    port: Annotated[
        int | None,
        typer.Option("--fport", min=0, max=255, help="Read only uplinks on this LoRaWAN port."),
    ] = None,
    live_port: Annotated[
        int | None,
        typer.Option(
            min=1, max=255, help="The port of live readings, for nodes enrolled with none."
        ),
    ] = None,
    repairs_per_day: Annotated[
        int, typer.Option(min=0, max=4, help="The most repair requests to a node; 0 for none.")
    ] = 3,
    downlinks_per_minute: Annotated[
        float | None,
        typer.Option(
            min=0, help="The server's limit; 0 for none. Default: 10 for The Things Stack."
        ),
    ] = None,
    workers: Annotated[
        int | None,
        typer.Option(min=1, max=64, help="Verifying processes. Default: one a core, up to 3."),
    ] = None,
    fragment_hours: Annotated[
        float,
        typer.Option(
            min=0.001, max=8760, help="Give up a frame this long after its last fragment."
        ),
    ] = 24,
    metrics: Annotated[
        str | None, typer.Option(metavar="[HOST:]PORT", help="Serve Prometheus metrics.")
    ] = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="Exit 1 if anything but a duplicate was refused.")
    ] = False,
    _json: AlwaysJson = False,
) -> None:
    """Verify frames, store each once, and print a JSON line for each."""
    import gc
    import logging

    from sunsign.gateway import Gateway, Status
    from sunsign.gateway.ingest.sharing import Share
    from sunsign.gateway.ingest.sources import LineSource, Source
    from sunsign.gateway.wire.status import WAITING

    if (file is None) == (mqtt is None):
        raise InputError("give either --input FILE or --mqtt URL")
    if not mqtt and (topic or share):
        raise InputError("--topic and --share need --mqtt")
    if not client_id and (share or "$share/" in f"{mqtt} {topic}"):
        raise InputError("gateways that share a subscription each need their own --client-id")
    if publish and ("://" in publish) == bool(mqtt):
        raise InputError("--publish takes a topic with --mqtt, and a URL with --input")
    if flat and not publish:
        raise InputError("--flat needs --publish")
    logging.basicConfig(format="%(message)s")
    logging.getLogger("sunsign").setLevel(logging.INFO)
    stop = _stop_on_signals()

    with ExitStack() as stack:
        source: Source
        publisher = sharing = subscriber = replier = None
        if file:
            source = LineSource(stack.enter_context(open(0 if str(file) == "-" else file)).fileno())
        timeout_s = fragment_hours * 3600
        service = stack.enter_context(
            Gateway(
                db,
                workers=workers or _default_workers(),
                port=port,
                live_port=live_port,
                fragment_timeout_s=timeout_s,
                repairs_per_day=repairs_per_day,
            )
        )
        if metrics:
            from sunsign.gateway.fleet.metrics import serving

            stack.enter_context(
                serving(metrics, service.counts, stack.enter_context(open_registry(db)))
            )
        if url := mqtt or publish:
            from sunsign.gateway.ingest.mqtt import Publisher, Subscriber
            from sunsign.gateway.ingest.replies import Replies
            from sunsign.gateway.values.messages import Topics

            broker = broker_at(url, ca_file, cert_file, key_file)
            name = client_id or service.session_name([broker.topic, *(topic or ())])
            topics = Topics(publish if mqtt else broker.topic, flat) if publish else None
            if mqtt:
                source = subscriber = Subscriber(broker, name, topic or ())
                if groups := [share] if share else subscriber.groups:
                    sharing = Share(" ".join(groups), name)
                if topics and subscriber.hears(topics.example):
                    raise InputError(f"the gateway would read its own output on {publish}")
                stack.enter_context(subscriber.connect(stop))
                replier = stack.enter_context(
                    closing(Replies(broker, subscriber, downlinks_per_minute))
                )
            if topics:
                publisher = stack.enter_context(Publisher(broker, name, topics).connect(stop))
        gc.set_threshold(1_000_000)  # a batch is many objects and no cycles
        delivered = service.run(
            source,
            _write,
            publisher=publisher,
            stop=stop,
            patient=bool(mqtt),
            share=sharing,
            replier=replier,
        )
        unread = source.next_line if isinstance(source, LineSource) and source.has_unread() else 0

    counts = +service.counts
    print(
        ", ".join(f"{n} {status}" for status, n in counts.items()) or "no frames", file=sys.stderr
    )
    if subscriber and subscriber.at_qos0:
        print(f"warning: {subscriber.at_qos0} messages came at QoS 0", file=sys.stderr)
    if file and not delivered:
        raise SunsignError("stopped while publishing; it is safe to give the input again")
    if unread:
        raise SunsignError(
            f"stopped before line {unread} of the input; it is safe to give it again"
        )
    if strict and counts.keys() - {Status.ACCEPTED, Status.DUPLICATE, *WAITING}:
        raise CheckFailed("some frames were refused")


@app.command()
def challenge(
    db: Db,
    node: NodeId,
    ttl_minutes: Annotated[
        float, typer.Option(min=0, help="Accept the answer for this long.")
    ] = 60,
    mqtt: Annotated[
        str | None, typer.Option(metavar="URL", help="Send it to this broker and downlink topic.")
    ] = None,
    port: DownlinkPort = 1,
    ca_file: CaFile = None,
    cert_file: CertFile = None,
    key_file: KeyFile = None,
) -> None:
    """Make a fresh challenge for a node to sign, and print it in hex."""
    with open_registry(db) as registry:
        packet = registry.challenge(node_id(node), ttl_s=ttl_minutes * 60)
    if mqtt:
        from sunsign.gateway.ingest import downlink

        broker = broker_at(mqtt, ca_file, cert_file, key_file)
        downlink.send(broker, [broker.topic], [packet], port)
    print(packet.hex())
