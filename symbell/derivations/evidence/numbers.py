"""Exact arithmetic on values: order, powers, endless sums, and the least of a quadratic."""

from __future__ import annotations

from collections.abc import Callable
from itertools import combinations

import numpy as np

from symbell import limits
from symbell.derivations.evidence.worlds import Value, array, as_vector
from symbell.derivations.obstacles import Divergent, Undefined, Unread
from symbell.exact.linear import solve
from symbell.exact.matrices import dense, sparse
from symbell.exact.recurrences import dies_out, recurrence, series_sum
from symbell.exact.scalar import ONE, ZERO, Rational, Scalar, all_rational, is_zero, size
from symbell.exact.signs import sign
from symbell.exact.stability import is_positive_definite


def sign_of(x: Scalar) -> int:
    found = 0 if is_zero(x) else sign(x)
    if found is None:
        raise Unread("it compares quantities that depend on a symbol, or under a gradient")
    return found


def entrywise(function: Callable[..., Scalar], *values: Value) -> Value:
    if not isinstance(values[0], np.ndarray):
        return function(*values)
    return array(map(function, *(value.flat for value in values))).reshape(values[0].shape)


def larger(a: Value, b: Value) -> Value:
    return entrywise(lambda x, y: x if sign_of(x - y) >= 0 else y, a, b)


def identity(count: int) -> Value:
    return array(dense({i: ONE}, count) for i in range(count))


def bounded(value: Value, factor: int = 1) -> Value:
    if factor * 4 * max(map(size, as_vector(value))) > limits.NUMBER_BITS:
        raise Unread("its numbers grow too large")
    return value


def inverse(matrix: Value) -> Value:
    count = len(matrix)
    solutions = solve(list(map(sparse, matrix)), [{i: ONE} for i in range(count)])
    if solutions is None or solutions.kernel:
        raise Undefined
    return array(dense(row, count) for row in solutions.particular)


def power(base: Value, exponent: int) -> Value:
    if abs(exponent) > limits.FORMULA_EXPONENT:
        raise Unread(f"an exponent is larger than {limits.FORMULA_EXPONENT}")
    bounded(base, abs(exponent))
    if not isinstance(base, np.ndarray):
        return base**exponent
    if exponent == 0:
        return identity(len(base))
    return np.linalg.matrix_power(inverse(base) if exponent < 0 else base, abs(exponent))


def endless_sum(term: Callable[[int], Value], order: int) -> Value:
    """Σ term(k) from k = 0, for terms that obey a linear recurrence of about this order.

    Powers of γ and of transition matrices do, and so does anything read along a lasso.
    """
    terms: list[Value] = []
    for count in (2 * order + 3, 4 * order + 9):
        terms += map(term, range(len(terms), count))
        columns = list(zip(*map(as_vector, terms), strict=True))
        if not all(map(all_rational, columns)):
            raise Unread("an infinite sum has terms that are not rational numbers")
        laws = list(map(recurrence, columns))
        if all(laws):
            break
    sums = []
    for column, law in zip(columns, laws, strict=True):
        if law is None:
            raise Undefined
        if not dies_out(law):
            raise Divergent
        sums.append(series_sum(column, law))
    return array(sums).reshape(terms[0].shape) if isinstance(terms[0], np.ndarray) else sums[0]


def minimiser(function: Callable[[Value], Scalar], count: int) -> Value:
    """Where a quadratic with one lowest point is least. Probing gives its coefficients."""
    units = identity(count)
    origin = function(units[0] * ZERO)
    ahead, behind = ([function(unit * step) for unit in units] for step in (ONE, -ONE))
    slope = array((x - y) / 2 for x, y in zip(ahead, behind, strict=True))
    curvature = units * array((x + y) / 2 - origin for x, y in zip(ahead, behind, strict=True))
    for i, j in combinations(range(count), 2):
        both = function(units[i] + units[j]) - ahead[i] - ahead[j] + origin
        curvature[i, j] = curvature[j, i] = both / 2
    probe = array(Rational(7 + 4 * j * j, 3) for j in range(count))
    if not is_zero(function(probe) - origin - slope.dot(probe) - probe.dot(curvature).dot(probe)):
        raise Unread("only a quadratic function of the weights can be minimised")
    if all_rational(curvature.flat) and not is_positive_definite(curvature):
        raise Undefined
    return inverse(curvature).dot(slope) / -2
