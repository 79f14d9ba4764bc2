"""`sunsign command send`, through a real broker to real sensors, and their answers back."""

import base64
import json
import socketserver
import threading
import time
from types import SimpleNamespace

import pytest
from lorawan import event
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion
from servers import Mosquitto, wait_for
from sunsign.broadcast import files
from sunsign.broadcast.export import load_authority_public
from sunsign.broadcast.packets import Message, day_of
from sunsign.cli import main
from sunsign.gateway.ingest.downlink import Pacer, default_per_minute
from sunsign.keys import generate_key, public_key_from_bytes
from sunsign.native import lib
from sunsign.sensor import Sensor

EUIS = [f"70b3d57ed000000{n}" for n in range(3)]
PLAN = {"reading_bytes": 12, "parts": ["commands"], "compact": True, "sleep_loses_ram": True}


def chirpstack(message):
    """As `message_callback` in ChirpStack v4's integration/mqtt.rs reads it."""
    body, (*_, eui, _, _) = json.loads(message.payload), message.topic.split("/")
    assert body.keys() == {"devEui", "confirmed", "fPort", "data"}
    assert (body["devEui"], body["fPort"]) == (eui, 9)
    return eui, [base64.b64decode(body["data"])]


def things_stack(message):
    """As "Publishing Downlink Traffic" in The Things Stack's MQTT guide has it."""
    queue = json.loads(message.payload)["downlinks"]
    assert message.qos == 0 and {(d["f_port"], d["priority"]) for d in queue} == {(9, "NORMAL")}
    name = message.topic.split("/")[3].removeprefix("eui-")
    return name, [base64.b64decode(each["frm_payload"]) for each in queue]


def plain(message):
    return message.topic.rpartition("/")[2], [message.payload]


SERVERS = {
    "application/0f6b/device/{sender}/command/down": chirpstack,
    "v3/farm@ttn/devices/eui-{sender}/down/push": things_stack,
    "sunsign/down/{sender}": plain,
}


@pytest.fixture
def cli(monkeypatch, capsys):
    """The command in this process, since these tests run it many times."""

    def run(*arguments, status=0):
        monkeypatch.setattr("sys.argv", ["sunsign", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        output = capsys.readouterr()
        assert stopped.value.code == status, output.err
        return SimpleNamespace(stdout=output.out, stderr=output.err)

    return run


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    files.create_authority(folder / "site", "secret")
    last_day = day_of(int(time.time()) // 86_400 + 30)
    files.issue(folder / "site.key", "secret", "alice", last_day, folder / "alice.key", "secret")
    (folder / "password").write_text("secret")
    (folder / "payload").write_bytes(b"valve 3 open")
    return folder


@pytest.fixture
def fleet(site, registry):
    authority = load_authority_public(site / "site.pub")
    sensors = {eui: Sensor(PLAN, authority=authority, now_s=int(time.time()) - 9) for eui in EUIS}
    for eui, sensor in sensors.items():
        sensor.run()
        sensor.now_s += 600
        public = public_key_from_bytes("p256", sensor.public_key())
        registry.enroll(sensor.key_id, public, sender=eui)
    return sensors


class Network:
    """A broker, and a subscriber in the network server's place."""

    def __init__(self, url, client):
        self.url, self.client, self.messages, subscribed = url, client, [], []
        client.on_message = lambda _client, _data, message: self.messages.append(message)
        client.on_subscribe = lambda *_: subscribed.append(True)
        client.subscribe("#", 1)
        wait_for(lambda: subscribed)

    def drain(self):
        self.client.publish("end", qos=1)
        wait_for(lambda: any(message.topic == "end" for message in self.messages))
        taken, self.messages[:] = [m for m in self.messages if m.topic != "end"], []
        return taken

    def deliver(self, read, fleet, gateway, deaf=()):
        """Give the downlinks to the sensors, and their uplinks to the gateway."""
        reached = set()
        for eui, packets in map(read, self.drain()):
            reached.add(eui)
            for packet in packets[eui in deaf :]:
                assert len(packet) <= 51
                fleet[eui].reboot("wake")
                lib.sunsign_sensor_receive(fleet[eui].native, packet, len(packet))
                fleet[eui].run()
        for eui, sensor in fleet.items():
            gateway.process([event(packet, eui) for packet in sensor.sent])
            sensor.sent.clear()
        return reached


@pytest.fixture
def network(tmp_path):
    with Mosquitto(tmp_path) as mosquitto:
        client = Client(CallbackAPIVersion.VERSION2)
        client.connect("127.0.0.1", mosquitto.port)
        client.loop_start()
        yield Network(mosquitto.url, client)
        client.disconnect()
        client.loop_stop()


def signing(site):
    return site / "payload", "--key", site / "alice.key", "--password-file", site / "password"


@pytest.mark.parametrize(
    ("db", "topic"),
    list(zip(["postgresql", "sqlite", "sqlite"], SERVERS, strict=True)),
    indirect=["db"],
)
def test_a_command_reaches_a_fleet_and_the_operator_sees_who_has_answered(
    cli, db, site, fleet, gateway, network, topic
):
    def outcomes(status):
        shown = cli("command", "status", "--db", db, command, "--json", status=status).stdout
        return {row["sender"]: row["outcome"] for row in json.loads(shown)}

    route = "--db", db, "--mqtt", f"{network.url}/{topic}", "--fport", "9"
    command = cli("command", "send", *signing(site), *route, "--all").stdout.strip()
    assert network.deliver(SERVERS[topic], fleet, gateway, deaf=EUIS[1:2]) == set(EUIS)
    assert outcomes(1) == dict(zip(EUIS, ["accepted", "waiting", "accepted"], strict=True))
    assert "2 accepted, 1 waiting" in cli("command", "status", "--db", db).stdout

    cli("command", "resend", command, *route)
    assert network.deliver(SERVERS[topic], fleet, gateway) == {EUIS[1]}
    assert set(outcomes(0).values()) == {"accepted"}
    assert [sensor.commands for sensor in fleet.values()] == [[(b"alice", b"valve 3 open")]] * 3


def test_a_revocation_list_goes_as_it_is_and_refusals_show(
    cli, db, site, fleet, gateway, network, tmp_path
):
    def send(*what):
        command = cli("command", "send", *what, *route).stdout.strip()
        network.deliver(plain, {"spare": sensor}, gateway)
        gateway.process([event(packet, EUIS[0]) for packet in uplinks])
        return command

    sensor, uplinks = fleet[EUIS[0]], []
    sensor.radio = uplinks.append
    route = "--db", db, "--mqtt", f"{network.url}/down/{{sender}}"
    route += "--id", f"{sensor.key_id.hex()}=spare"
    authority = files.load_authority(site / "site.key", "secret")
    alice = files.load_signer(site / "alice.key", "secret").identity
    (tmp_path / "list.hex").write_text(authority.revocation_list(1, 0, [alice]).hex() + "\n")
    (tmp_path / "long").write_bytes(bytes(400))
    too_long = send(tmp_path / "long", *signing(site)[1:])
    assert "accepted" in cli("command", "status", "--db", db, send(tmp_path / "list.hex")).stdout
    for command, outcome in ((too_long, "too-long"), (send(*signing(site)), "revoked")):
        assert outcome in cli("command", "status", "--db", db, command, status=1).stdout


@pytest.mark.parametrize(("options", "obeyed"), [([], 0), (["--any-node"], 1)])
def test_a_command_for_one_node_is_no_use_to_its_neighbour(
    cli, db, site, fleet, gateway, network, options, obeyed
):
    mine, neighbour, _ = fleet.values()
    mine.obey = lambda *_: False
    route = "--db", db, "--mqtt", f"{network.url}/down/{{sender}}"
    command = cli("command", "send", *signing(site), *route, "--id", mine.key_id.hex(), *options)
    command = command.stdout.strip()
    waiting = cli("command", "status", "--db", db, command, status=1)
    assert ("--any-node" in waiting.stderr) == (not options)
    for message in network.drain():
        for sensor in (mine, neighbour):
            lib.sunsign_sensor_receive(sensor.native, message.payload, len(message.payload))
            sensor.run()
    assert len(neighbour.commands) == obeyed
    network.deliver(plain, fleet, gateway)
    assert "refused" in cli("command", "status", "--db", db, command, status=1).stdout
    assert "no node needs it" in cli("command", "resend", command, *route).stderr


def test_a_signed_file_must_be_for_the_nodes_that_it_is_sent_to(
    cli, db, site, fleet, network, tmp_path
):
    first, second, _ = (sensor.key_id.hex() for sensor in fleet.values())
    route = "--db", db, "--mqtt", f"{network.url}/down/{{sender}}"
    (tmp_path / "all").write_text(cli("command", "sign", *signing(site)).stdout)
    (tmp_path / "one").write_text(cli("command", "sign", *signing(site), "--id", first).stdout)
    for name, node, complaint in (("all", first, "every node"), ("one", second, "not signed for")):
        failed = cli("command", "send", tmp_path / name, *route, "--id", node, status=2)
        assert complaint in failed.stderr and not network.drain()
    cli("command", "send", tmp_path / "one", *route, "--id", first)
    shown = cli("command", "verify", "--authority", site / "site.pub", tmp_path / "one", "--json")
    assert json.loads(shown.stdout)["targets"] == [first]


class Limit:
    """The Things Stack's limiter: a rate, with a burst of a minute's worth unless told."""

    def __init__(self, per_minute, burst=None):
        self.interval_s, self.burst, self.paid_s = 60 / per_minute, burst or per_minute, 0

    def allows(self, now):
        paid_s = max(self.paid_s, now) + self.interval_s
        if allowed := paid_s - now <= self.burst * self.interval_s:
            self.paid_s = paid_s
        return allowed


class LimitedBroker(socketserver.StreamRequestHandler):
    """As `deliver` in The Things Stack's io/mqtt/mqtt.go: it drops a message that is over the
    limit, and closes the connection from another thread."""

    def handle(self):
        while kind := self.rfile.read(1):
            length, shift = 0, 0
            while (byte := self.rfile.read(1)[0]) & 128:
                length, shift = length | (byte & 127) << shift, shift + 7
            body = self.rfile.read(length | byte << shift)
            if kind == b"\x10":
                self.wfile.write(b"\x20\2\0\0")
            elif kind == b"\xa2":
                self.wfile.write(b"\xb0\2" + body[:2])
            elif kind == b"\x30" and self.server.limit.allows(time.monotonic()):
                self.server.queued.add(body[2 : 2 + body[1]].decode().split("/")[3])
            elif kind == b"\x30" and not hasattr(self, "closing"):
                self.closing = threading.Timer(0.02, self.connection.shutdown, [2])
                self.closing.start()


def test_a_rate_limit_loses_no_command_unseen(cli, db, site, registry):
    def unsent():
        shown = cli("command", "status", "--db", db, command, "--json", status=1).stdout
        return {row["id"] for row in json.loads(shown) if row["outcome"] == "unsent"}

    ids = {f"{n:04x}" for n in range(12)}
    for each in ids:
        registry.enroll(bytes.fromhex(each), generate_key().public_key())
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), LimitedBroker) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            url = f"mqtt://127.0.0.1:{server.server_address[1]}/v3/farm/devices/{{id}}/down/push"
            route = "--db", db, "--mqtt", url
            server.limit, server.queued = Limit(1, burst=4), set()
            sent = cli("command", "send", *signing(site), *route, "--all", status=2)
            command = sent.stdout.strip()
            assert len(server.queued) == 4 and unsent() >= ids - server.queued
            assert f"may not have arrived for {len(unsent())} of 12 nodes" in sent.stderr

            server.limit = Limit(60)
            cli("command", "resend", command, *route, "--unsent", "--per-minute", "60")
            assert server.queued == ids and not unsent()
        finally:
            server.shutdown()


@pytest.mark.parametrize(("topic", "lost"), list(zip(SERVERS, [190, 0, 190], strict=True)))
def test_only_the_things_stack_is_paced_and_200_nodes_keep_its_limit(topic, lost):
    pacer, limit, now, allowed = Pacer(default_per_minute(topic)), Limit(10), 100.0, 0
    for _ in range(200):
        now += pacer.wait_s(now)
        pacer.take(now)
        allowed += limit.allows(now)
    assert 200 - allowed == lost and now < 100 + 21 * 60


@pytest.mark.parametrize("ids", [[], ["--id", "0001"]])
def test_one_topic_needs_no_database(cli, site, network, ids):
    topic = "application/0f6b/device/70B3D57ED0000001/command/down"
    route = "--mqtt", f"{network.url}/{topic}", "--fport", "9", "--packet-bytes", "200"
    sent = cli("command", "send", *signing(site), *route, *ids)
    ((eui, (packet,)),) = map(chirpstack, network.drain())
    assert eui == EUIS[1] and [each.hex() for each in Message.parse(packet).targets] == ids[1:]
    assert ("any node" in sent.stderr) == (not ids)


@pytest.mark.parametrize(
    ("topic", "options", "complaint"),
    [
        ("down/{sender}", [], "needs --id"),
        ("down/{sender}", ["--all"], "--all needs --db"),
        ("down/{sender}", ["--id", "0001"], "has no sender"),
        ("down/{eui}", ["--db", "DB", "--all"], "but not {eui}"),
        ("down/{sender}", ["--db", "DB"], "--id or by --all"),
        ("down/{sender}", ["--db", "DB", "--id", "99"], "no node is enrolled with the id 99"),
        ("down/{sender}", ["--db", "DB", "--id", "0001=a/#"], "cannot be one level"),
        ("down/+", ["--db", "DB", "--all"], "no wildcards"),
    ],
)
def test_mistakes_send_and_record_nothing(
    cli, db, site, sensor, network, topic, options, complaint
):
    options = [db if each == "DB" else each for each in options]
    arguments = *signing(site), "--mqtt", f"{network.url}/{topic}", *options
    assert complaint in cli("command", "send", *arguments, status=2).stderr
    assert not network.drain()
    assert cli("command", "status", "--db", db, "--json").stdout.strip() == "[]"


def test_a_payload_without_a_key_is_not_sent(cli, site, network):
    result = cli("command", "send", site / "payload", "--mqtt", f"{network.url}/down", status=2)
    assert "give --key" in result.stderr
