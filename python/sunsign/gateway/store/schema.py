"""The database's tables. Any change needs a new VERSION and a script in migrations/."""

from sqlalchemy import (
    DDL,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Sequence,
    SmallInteger,
    Table,
    Text,
    event,
    text,
    true,
)
from sqlalchemy.dialects.postgresql import JSONB

VERSION = 4
metadata = MetaData()
RowId = BigInteger().with_variant(Integer, "sqlite")  # only INTEGER is SQLite's own row id
_Time = Text().with_variant(DateTime(True), "postgresql")  # ISO 8601 on SQLite
_Json = Text().with_variant(JSONB, "postgresql")

meta = Table(
    "sunsign_meta",
    metadata,
    Column("version", Integer, nullable=False),
    Column("revision", BigInteger, nullable=False),  # rises with each change to keys or nodes
    Column("identity", Text, nullable=False),  # random; it outlasts a move to another host
    Column("pruned_seq", BigInteger, nullable=False, server_default="0"),  # the highest so far
    Column("codec", BigInteger),  # the fleet's decoder
)

# Never deleted: replay history and revocation belong to the public key.
keys = Table(
    "sunsign_keys",
    metadata,
    Column("key", RowId, primary_key=True, autoincrement=False),
    Column("fingerprint", LargeBinary, nullable=False, unique=True),
    Column("scheme", Text, nullable=False),
    Column("state", Text, nullable=False),  # active, revoked or key_exposed
    Column("public_key", LargeBinary, nullable=False),
    Column("node", LargeBinary, index=True),  # the one id under which its frames count
    Column("retired", Double),  # when another key took its place
    Column("until", Double),  # the end of its grace
    Column("sender", Text),  # its device's sender when it was retired
)

key_events = Table(
    "sunsign_key_events",
    metadata,
    Column("number", RowId, primary_key=True, autoincrement=False),
    Column("key", BigInteger, nullable=False, index=True),
    Column("event", Text, nullable=False),  # enrolled, retired, revoked or key_exposed
    Column("node", LargeBinary),
    Column("time", Double),  # NULL for what version 1 did
)

nodes = Table(
    "sunsign_nodes",
    metadata,
    Column("id", LargeBinary, primary_key=True),
    Column("key", BigInteger, nullable=False, index=True),
    Column("sender", Text, unique=True),
    Column("challenge_key", LargeBinary),
    Column("challenge_sequence", BigInteger, nullable=False, server_default="0"),
    Column("revision", BigInteger, nullable=False, index=True),
    Column("codec", BigInteger),  # NULL for the fleet's
    Column("replaced_by", LargeBinary),
    Column("live_port", Integer),  # NULL for the gateway's, and 0 for none
    Column("variables", Text),  # for its decoder, as JSON
)

codecs = Table(
    "sunsign_codecs",
    metadata,
    Column("codec", RowId, primary_key=True, autoincrement=False),
    Column("source", Text, nullable=False),
    Column("port", Integer),
)

# Rows are appended in order. The index on the counter is unique, so a plain insert is also the
# check for replay.
NOT_READINGS = text("kind <> 0")  # SQLite uses a partial index only for a query with its very term
frame_numbers = Sequence("sunsign_frames_seq", metadata=metadata)  # on PostgreSQL
frames = Table(
    "sunsign_frames",
    metadata,
    Column("seq", RowId, primary_key=True, autoincrement=False),
    Column("key", BigInteger, nullable=False),
    Column("counter", BigInteger, nullable=False),
    Column("variant", BigInteger, nullable=False),  # 0 if accepted, else seq
    Column("node", LargeBinary, nullable=False),
    Column("kind", SmallInteger, nullable=False),
    Column("refusal", Text),  # NULL if accepted
    Column("stored", BigInteger, nullable=False),
    Column("frame", LargeBinary, nullable=False),
    Column("sender", Text),
    Column("received", Double),
    Column("port", Integer),
    Index("sunsign_frames_counter", "key", "counter", "variant", unique=True),
    Index(
        "sunsign_frames_kind",
        "kind",
        "seq",
        sqlite_where=NOT_READINGS,
        postgresql_where=NOT_READINGS,
    ),
)

# What is left of a pruned frame: enough to tell a replay from a conflict.
pruned = Table(
    "sunsign_pruned",
    metadata,
    Column("key", BigInteger, primary_key=True),
    Column("counter", BigInteger, primary_key=True),
    Column("digest", BigInteger, primary_key=True),
    sqlite_with_rowid=False,
)

# The table that users query (gateway.md). On SQLite, an index by node would cost a page
# written for each reading.
readings = Table(
    "sunsign_readings",
    metadata,
    Column("seq", BigInteger, primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("node", Text, nullable=False),
    Column("time", _Time, nullable=False, index=True),
    Column("time_source", Text, nullable=False),
    Column("reading", Text, nullable=False),
    Column("fields", _Json),
    Column("error", Text),
    sqlite_with_rowid=False,
)
Index("sunsign_readings_node", readings.c.node, readings.c.time).ddl_if(dialect="postgresql")

# Live readings that have arrived and are not proven. See values/journal.py.
unproven = Table(
    "sunsign_unproven",
    metadata,
    Column("node", Text, primary_key=True),
    Column("serial", BigInteger, primary_key=True),
    Column("status", Text, nullable=False),  # provisional or unproven
    Column("time", _Time, nullable=False, index=True),
    Column("time_source", Text, nullable=False),
    Column("reading", Text, nullable=False),
    Column("fields", _Json),
    Column("error", Text),
    Column("number", BigInteger),
    Column("port", Integer),
    Column("sender", Text),
    sqlite_with_rowid=False,
)

# What became of the live readings that arrived on each of a node's latest days.
live_days = Table(
    "sunsign_live_days",
    metadata,
    Column("node", Text, primary_key=True),
    Column("day", Integer, primary_key=True),  # since 1970
    Column("arrived", BigInteger, nullable=False),
    Column("proven", BigInteger, nullable=False),
    Column("unproven", BigInteger, nullable=False),
    Column("dropped", BigInteger, nullable=False),  # past the rate, and not among `arrived`
    sqlite_with_rowid=False,
)

# The network server's name for each device.
names = Table(
    "sunsign_names",
    metadata,
    Column("node", Text, primary_key=True),
    Column("name", Text, nullable=False),
    sqlite_with_rowid=False,
)

_ALL_READINGS = """CREATE VIEW sunsign_all_readings AS
    SELECT r.node, n.name, r.status, r.time, r.time_source, r.reading, r.fields, r.error,
        r.seq, r.position
    FROM (
        SELECT node, 'proven' AS status, time, time_source, reading, fields, error, seq, position
        FROM sunsign_readings
        UNION ALL
        SELECT node, status, time, time_source, reading, fields, error, NULL, NULL
        FROM sunsign_unproven
    ) AS r LEFT JOIN sunsign_names AS n ON n.node = r.node"""
event.listen(metadata, "after_create", DDL(_ALL_READINGS))

# A row for each node. On PostgreSQL it is also the node's lock.
activity = Table(
    "sunsign_activity",
    metadata,
    Column("node", LargeBinary, primary_key=True),
    Column("accepted", BigInteger, nullable=False),
    Column("last_proven", BigInteger),
    Column("arrivals", LargeBinary, nullable=False),  # the latest times, 4 bytes each
    Column("health", LargeBinary),  # the body of its latest health frame
    Column("health_time", BigInteger),
    Column("signed_times", LargeBinary),  # as `arrivals`, of the last reading in each frame
    sqlite_with_rowid=False,
)

# The indices seen in each epoch, from which lost frames are counted.
spans = Table(
    "sunsign_spans",
    metadata,
    Column("node", LargeBinary, primary_key=True),
    Column("key", BigInteger, primary_key=True),
    Column("epoch", BigInteger, primary_key=True),
    Column("low", BigInteger, nullable=False),
    Column("high", BigInteger, nullable=False),
    Column("frames", BigInteger, nullable=False),
    sqlite_with_rowid=False,
)

refusals = Table(
    "sunsign_refusals",
    metadata,
    Column("node", LargeBinary, primary_key=True),  # empty unless enrolled, so junk adds no rows
    Column("status", Text, primary_key=True),
    Column("total", BigInteger, nullable=False),
)

challenges = Table(
    "sunsign_challenges",
    metadata,
    Column("token", LargeBinary, primary_key=True),
    Column("node", LargeBinary, nullable=False),
    Column("expires", Double, nullable=False),
)

# Output that a gateway has committed, and that its broker has yet to acknowledge.
unpublished = Table(
    "sunsign_unpublished",
    metadata,
    Column("publisher", Text, primary_key=True),
    Column("lines", Text, nullable=False),
)

# Which gateway of a group deals with each message.
claims = Table(
    "sunsign_claims",
    metadata,
    Column("digest", LargeBinary, primary_key=True),
    Column("gateway", Text, nullable=False),
    Column("expires", Double, nullable=False, index=True),
)

commands = Table(
    "sunsign_commands",
    metadata,
    Column("id", LargeBinary, primary_key=True),
    Column("packet", LargeBinary, nullable=False),
    Column("sent", Double, nullable=False),
)

deliveries = Table(
    "sunsign_deliveries",
    metadata,
    Column("command", LargeBinary, primary_key=True),
    Column("node", LargeBinary, primary_key=True),
    Column("sender", Text),
    Column("outcome", Text, nullable=False),  # "waiting", or the node's answer
    Column("answered", BigInteger),
    Column("seq", BigInteger),  # of the acknowledgement's frame
)

# Every ECDSA r ever seen, as `verifier.nonce` sums it up. Pruning leaves these.
nonces = Table(
    "sunsign_nonces",
    metadata,
    Column("mark", RowId, primary_key=True, autoincrement=False),
    Column("witness", BigInteger, nullable=False),
)

# See waiting.py.
waiting = Table(
    "sunsign_waiting",
    metadata,
    Column("owner", Text, primary_key=True),
    Column("label", BigInteger, primary_key=True),
    Column("enrolled", Boolean, nullable=False),
    Column("turn", BigInteger, nullable=False),
    Column("cost", Integer, nullable=False),
    Column("overdue", Double, index=True),  # when to report it; NULL if nothing would be lost
    Column("expires", Double, nullable=False, index=True),
    Column("state", LargeBinary, nullable=False),  # a CBOR map
    Index("sunsign_waiting_cost", "enrolled", "cost"),
    Index("sunsign_waiting_turn", "owner", "turn", "cost"),
)

# Live readings wait here for their proof, among marks of their seals' packets. Each node has a
# ring: a packet takes the slot of the one that came `holding.HELD_PACKETS` before it.
provisional = Table(
    "sunsign_provisional",
    metadata,
    Column("node", LargeBinary, primary_key=True),
    Column("slot", Integer, primary_key=True),
    Column("short_number", Integer, nullable=False),  # the low 12 bits of `number`
    Column("serial", BigInteger, nullable=False),
    Column("number", BigInteger, nullable=False),
    Column("session", Text, nullable=False),
    Column("data", LargeBinary, nullable=False),
    Column("time", Double, nullable=False),
    Column("state", SmallInteger, nullable=False),  # a window.State
    Column("changed", Double, nullable=False),
    Column("timed", Boolean, nullable=False, server_default=true()),
    Column("next_number", Integer),
    Index("sunsign_provisional_number", "node", "short_number"),
    Index("sunsign_provisional_changed", "state", "changed"),
)

links = Table(
    "sunsign_links",
    metadata,
    Column("node", LargeBinary, primary_key=True),
    Column("state", LargeBinary, nullable=False),  # a holding.Link, as a CBOR map
)
