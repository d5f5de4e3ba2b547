"""The optimum of a model with one symbol, interval by interval.

The policy that is optimal at a sample point stays optimal until one of its advantages, a
rational function of the symbol, reaches zero. What lies beyond is treated in the same way.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass

from symbell.errors import InvalidModel
from symbell.exact.roots import Interval, Root, real_roots
from symbell.exact.scalar import Rational, from_divisors, symbols_of
from symbell.exact.tracking import tracking
from symbell.model.derived import derived
from symbell.model.domain import at, valid_cells
from symbell.model.problem import Problem
from symbell.theory.policy_iteration import Evaluation, optimum, rows_of


@dataclass(frozen=True)
class _Piece:
    """An open interval, the optimum on it, and the points where that closed form breaks down."""

    interval: Interval
    best: Evaluation
    singular: set[Root]


@derived
def optimal_pieces(problem: Problem) -> list[tuple[Interval, Evaluation]]:
    """Intervals in increasing order that cover the symbol's valid values."""
    task = Problem(problem.mdp).replace(start=None)
    (unknown,) = symbols_of(task.mdp.dynamics())
    cells = valid_cells(task, unknown)
    if not cells:
        raise InvalidModel(f"The model is not valid for any value of {unknown}.")
    pieces = [x for cell in cells if not cell.is_point for x in _cover(task, cell)]
    points = {cell.low for cell in cells if cell.is_point}
    points |= {
        x
        for cell in cells
        for piece in pieces
        for x in cell.inner(filter(None, [piece.interval.low]))
    }
    result = [(piece.interval, piece.best) for piece in pieces]
    for x in filter(None, points):
        beside = [
            p for p in pieces if x in (p.interval.low, p.interval.high) and x not in p.singular
        ]
        # A policy's values are continuous while they exist, so it is still optimal at the end.
        with suppress(InvalidModel):  # at discount 1, a cycle that gains reward leaves no value
            best = beside[0].best if beside else optimum(task.subs({unknown: x.scalar()}))
            result.append((Interval(unknown, x, x, (True, True)), best))
    unbounded = [item for item in result if item[0].low is None]
    rest = [item for item in result if item[0].low is not None]
    return unbounded + sorted(rest, key=lambda item: (item[0].low, not item[0].is_point))


def _cover(task: Problem, cell: Interval) -> list[_Piece]:
    """Open pieces of an open interval."""
    pieces, waiting, unknown = [], [cell], cell.unknown
    while waiting:
        interval = waiting.pop()
        sample = interval.sample()
        numeric = at(task, unknown, sample)
        assert numeric is not None
        assert isinstance(sample, Rational)
        try:
            policy = optimum(numeric).policy
        except InvalidModel as error:
            raise InvalidModel(
                f"At {unknown} = {sample}: {error} Or narrow its `ranges`."
            ) from None
        with tracking() as divisors:
            best = Evaluation.of(task.mdp, policy)
        gaps = [
            best.returns[i] - v
            for v, own in zip(best.values, rows_of(task.mdp), strict=True)
            for i in own
        ]
        singular = real_roots(from_divisors(divisors), unknown)
        roots, middle = (
            interval.inner(singular | real_roots(gaps, unknown, interval)),
            Root.at(sample),
        )
        low = max((x for x in roots if x <= middle), default=interval.low)
        high = min((x for x in roots if x >= middle), default=interval.high)
        if middle not in roots:
            pieces.append(_Piece(Interval(unknown, low, high), best, singular))
        waiting += [Interval(unknown, interval.low, low)] * (low != interval.low)
        waiting += [Interval(unknown, high, interval.high)] * (high != interval.high)
    return pieces
