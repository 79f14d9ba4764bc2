"""Rebuilding a window's frame from the readings and the pieces of its seal that have come.

Nothing vouches for any of them until the frame verifies, so choices of both are tried in turn.
"""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from sunsign.gateway.live import code, outline
from sunsign.gateway.live.lineup import Guesses
from sunsign.gateway.live.outline import Outline
from sunsign.gateway.live.window import Layout, Placement, Window, lay_out
from sunsign.gateway.wire.budget import Budget
from sunsign.gateway.wire.live_packets import ROWS, Header
from sunsign.gateway.wire.status import Refused

_MOST_TRIES = 40  # for one packet


class Candidate(NamedTuple):
    """A frame whose signature is yet to be checked."""

    outline: Outline
    sent: dict[int, bytes]  # the readings in its rows
    placement: Placement
    header: Header
    table: code.Bytes  # of which only the readings' and the outline's rows are filled in

    def or_likelier(self, other: Placement) -> "Candidate":
        """Where readings are equal, a wrong guess makes the frame too, if it has more of them."""
        repeats = len(set(self.sent.values())) < len(self.sent)
        agrees = all(self.sent.get(place) == each.data for place, each in other.items())
        return self._replace(placement=other) if repeats and agrees and other else self

    def rows(self) -> bytes:
        """The whole table, in the order of sending."""
        code.extend(self.table, _data_rows(self.header), self.header.needed)
        return self.table[::-1].tobytes()


class _Try(NamedTuple):
    table: code.Bytes
    known: code.Flags
    placement: Placement


def candidates(window: Window, guesses: Guesses, budget: Budget) -> Iterator[Candidate]:
    """The frames that the likeliest choice makes, and as many others as the budget allows."""
    header = window.header
    tries = islice(_distinct(_tries(window, guesses)), _MOST_TRIES)
    if first := next(tries, None):
        priced = ((each, 1 + len({c.tobytes() for c in each.known.T}) // 8) for each in tries)
        likeliest = [guesses.likeliest[0], max(guesses.likeliest, key=len)]
        suspicions = _distinct(_without_each_piece(window, likeliest))
        for each in chain(budget.afford((first, 0), priced), suspicions):
            if candidate := _decode(header, each):
                yield candidate.or_likelier(guesses.likeliest[0])


def _tries(window: Window, guesses: Guesses) -> Iterator[_Try]:
    header, (likeliest, rest) = window.header, guesses
    layout = lay_out(window.pieces, header.row_bytes)
    yield from _enough(header, layout, chain(likeliest[:1], [{}], likeliest[1:]))
    yield from _enough(header, lay_out(reversed(window.pieces), header.row_bytes), likeliest[:1])
    if found := window.outline():  # which rules out strays at no cost in rows
        listed = set(found.readings)
        fitting = ({p: e for p, e in g.items() if (p, len(e.data)) in listed} for g in likeliest)
        yield from _enough(header, layout, fitting)
    yield from _enough(header, layout, rest)


def _without_each_piece(window: Window, placements: list[Placement]) -> Iterator[_Try]:
    """In case one is junk, and first those that adjoin no other. Each is left out only once, when
    the rest are enough, so these tries need no budget."""
    header, pieces = window.header, window.pieces
    starts, ends = {at for at, _ in pieces}, {at + len(body) for at, body in pieces}
    suspects = [piece for piece in reversed(pieces) if not pieces[piece]]
    suspects.sort(key=lambda piece: (piece[0] in ends) + (piece[0] + len(piece[1]) in starts))
    for suspect in suspects[:_MOST_TRIES]:
        layout = lay_out((piece for piece in pieces if piece != suspect), header.row_bytes)
        for each in _enough(header, layout, placements):
            pieces[suspect] = True
            yield each


def _enough(header: Header, layout: Layout, placements: Iterable[Placement]) -> Iterator[_Try]:
    """The placements with which each column has the rows that it needs."""
    size = header.row_bytes
    sealed, came = (np.frombuffer(part, np.uint8).reshape(ROWS, size)[::-1] for part in layout)
    rows = came.sum(0).min()
    for placement in placements:
        if rows + len(placement) < header.needed:
            continue
        fitting = {place: each.data for place, each in placement.items() if len(each.data) <= size}
        table, known, places = np.zeros_like(sealed), came.astype(bool), list(fitting)
        padded = b"".join(data.ljust(size, b"\0") for data in fitting.values())
        table[places] = np.frombuffer(padded, np.uint8).reshape(-1, size)
        table[known] = sealed[known]
        known[places] = True
        if known.sum(0).min() >= header.needed:
            yield _Try(table, known, placement)


def _distinct(tries: Iterable[_Try]) -> Iterator[_Try]:
    seen = set()
    for each in tries:
        if (key := hash(each.table.tobytes() + each.known.tobytes())) not in seen:
            seen.add(key)
            yield each


def _data_rows(header: Header) -> list[int]:
    return [*range(header.span), *range(ROWS - header.outline_rows, ROWS)]


def _decode(header: Header, choice: _Try) -> Candidate | None:
    table, known, placement = choice
    if not code.complete(table, known, header.needed, _data_rows(header)):
        return None
    try:
        found = outline.parse(table[::-1][: header.outline_rows].tobytes())
    except Refused:
        return None
    sent = {
        each.place: table[each.place, : each.length].tobytes() for each in found.readings if each
    }
    return Candidate(found, sent, placement, header, table)
