"""Registers payload decoders, and decodes stored readings again."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

import sqlalchemy as sa

from sunsign.errors import InputError
from sunsign.gateway.store import keyring, lookup, schema
from sunsign.gateway.store.database import Database
from sunsign.gateway.store.schema import codecs, meta, nodes
from sunsign.gateway.values import records, unproven
from sunsign.gateway.values.decoder import MAX_SOURCE_BYTES, Codec, Decoder
from sunsign.gateway.wire import frames, times

NODE_CODEC = sa.func.coalesce(nodes.c.codec, sa.select(meta.c.codec).scalar_subquery())
_frame, _reading = schema.frames.c, schema.readings.c
_KEPT_ERRORS = 100
MAX_VARIABLES_CHARS = 1 << 16
_Stored = tuple[dict[str, Any], bytes, int | None, Any, str]  # its key, node, port, time and bytes


@dataclass
class Decoded:
    """What became of the stored readings."""

    decoded: int = 0
    failed: int = 0
    errors: Counter[str] = field(default_factory=Counter)  # the first hundred kinds
    without_variables: int = 0  # nodes that have none, though their decoder mentions them


def load_codec(connection: sa.Connection, number: int) -> Codec:
    query = sa.select(codecs.c.source, codecs.c.port).where(codecs.c.codec == number)
    return Codec(*connection.execute(query).one())


def register(connection: sa.Connection, codec: Codec | None, node_ids: Sequence[bytes]) -> None:
    """For these nodes or, with none, for the fleet. None removes their decoder."""
    number = None
    if codec:
        if len(codec.source) > MAX_SOURCE_BYTES or "\0" in codec.source:
            raise InputError(
                f"a decoder is JavaScript in UTF-8, of at most {MAX_SOURCE_BYTES} bytes"
            )
        Decoder(codec).check()
        number = (connection.scalar(sa.select(sa.func.max(codecs.c.codec))) or 0) + 1
        connection.execute(
            codecs.insert().values(codec=number, source=codec.source, port=codec.port)
        )
    change = nodes.update().values(revision=keyring.next_revision(connection))
    for node_id in node_ids:
        lookup.find_node(connection, node_id)
        connection.execute(change.where(nodes.c.id == node_id).values(codec=number))
    if not node_ids:
        connection.execute(meta.update().values(codec=number))
        connection.execute(change.where(nodes.c.codec.is_(None)))


def set_variables(
    connection: sa.Connection, node_ids: Sequence[bytes], changes: Mapping[str, str]
) -> None:
    """An empty value removes a variable."""
    if not node_ids:
        raise InputError("variables belong to a node, so say which with --id")
    if not all(isinstance(each, str) for pair in changes.items() for each in pair):
        raise InputError("a decoder's variables are text, as in ChirpStack")
    change = nodes.update().values(revision=keyring.next_revision(connection))
    for node_id in node_ids:
        merged = json.loads(lookup.find_node(connection, node_id).variables or "{}") | dict(changes)
        text = json.dumps({name: value for name, value in merged.items() if value})
        if len(text) > MAX_VARIABLES_CHARS:
            raise InputError(f"a node's variables have at most {MAX_VARIABLES_CHARS} characters")
        connection.execute(change.where(nodes.c.id == node_id).values(variables=text))


def _decoders(database: Database, node_ids: Sequence[bytes]) -> dict[bytes, Decoder | None]:
    chosen = nodes.c.id.in_(node_ids) if node_ids else nodes.c.codec.is_(None)
    query = sa.select(nodes.c.id, NODE_CODEC, nodes.c.variables).where(chosen)
    with database.read() as connection:
        load = cache(partial(load_codec, connection))
        return {
            node_id: number
            and Decoder(load(number)._replace(variables=own or "{}"), node_id, patient=True)
            for node_id, number, own in connection.execute(query).all()
        }


def _proven(database: Database, node_ids: Sequence[bytes]) -> Iterator[list[_Stored]]:
    with database.read() as connection:
        seqs = [records.frames_of(connection, node_id) for node_id in node_ids]
    wanted = sa.select(_frame.seq, _frame.node, _frame.port).where(_frame.kind == frames.READINGS)
    stored = sa.select(_reading.seq, _reading.position, _reading.time, _reading.reading)
    for page in records.pages(database, wanted, 0, set().union(*seqs) if seqs else None):
        links = {seq: (node, port) for seq, node, port in page}
        with database.read() as connection:
            rows = connection.execute(stored.where(_reading.seq.in_(links))).all()
        yield [({"seq": seq, "position": n}, *links[seq], at, data) for seq, n, at, data in rows]


def _unproven(database: Database, node_ids: Sequence[bytes]) -> Iterator[list[_Stored]]:
    column = schema.unproven.c
    query = sa.select(column.node, column.serial, column.port, column.time, column.reading)
    query = query.where(column.node.in_([each.hex() for each in node_ids])) if node_ids else query
    for page in unproven.pages(database, query):
        yield [
            ({"node": node, "serial": serial}, bytes.fromhex(node), port, at, data)
            for node, serial, port, at, data in page
        ]


def decode_again(database: Database, node_ids: Sequence[bytes], stored: bool) -> Decoded:
    """The readings of these nodes or, with none, of all that have no decoder of their own.

    Gateways carry on meanwhile, as each page is decoded before its transaction starts. Without
    `stored`, it only counts the nodes without variables.
    """
    decoders, result = _decoders(database, node_ids), Decoded()
    codecs = Counter(decoder.codec for decoder in decoders.values() if decoder)
    for codec, count in codecs.items():
        result.without_variables += count * (codec.variables == "{}" and codec.reads_variables)
    for table, find in ((schema.readings, _proven), (schema.unproven, _unproven)) * stored:
        for page in find(database, node_ids):
            changes = []
            for key, node_id, port, at, reading in page:
                fields = error = None
                if decoder := decoders.get(node_id):
                    fields, error = decoder.decode(reading, port, times.of_column(at))
                    _count(result, error)
                if node_id in decoders:
                    changes.append(key | {"fields": fields, "error": error})
            _save(database, table, changes)
    return result


def _count(result: Decoded, error: str | None) -> None:
    result.decoded += error is None
    result.failed += error is not None
    if error and (error in result.errors or len(result.errors) < _KEPT_ERRORS):
        result.errors[error] += 1


def _save(database: Database, table: sa.Table, changes: list[dict[str, Any]]) -> None:
    fields = ":fields" if database.is_file else "CAST(:fields AS jsonb)"
    same = " AND ".join(f"{column.name} = :{column.name}" for column in table.primary_key)
    update = sa.text(f"UPDATE {table.name} SET fields = {fields}, error = :error WHERE {same}")
    if changes:
        with database.write(shared=True) as connection:
            connection.execute(update, changes)
