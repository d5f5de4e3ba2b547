"""A regular system in one symbol, solved as a system of integers.

At x = 2^B, with B past the length of any coefficient of any minor, a minor's value spells out its
coefficients as digits. FLINT's modular solver then does the work.
"""

from __future__ import annotations

from flint import fmpz, fmpz_mat

from symbell.exact import graphs
from symbell.exact.matrices import Matrix, Vector, entries
from symbell.exact.ring import Poly, Ring
from symbell.exact.scalar import over_one_denominator, ratio, ring_for
from symbell.exact.tracking import record

# Elimination is quicker unless it would fill a block of this size.
_LEAST_WIDTH = 30
# The solve is one FLINT call, which shows no progress and cannot be interrupted.
_MOST_STATES = 200


def suits_kronecker(system: Matrix, right: Vector) -> bool:
    ring = ring_for([*entries(system), *right])
    if len(ring.generators) > 1 or not ring.plain or not _LEAST_WIDTH < len(system) <= _MOST_STATES:
        return False
    return graphs.width(system) >= max(_LEAST_WIDTH, len(system) // 5)


def solve_by_kronecker(system: Matrix, right: Vector) -> Vector:
    n, ring = len(system), ring_for([*entries(system), *right])
    column, den = over_one_denominator(right, ring)
    rows = []
    for row, target in zip(system, column, strict=True):
        polys, scale = over_one_denominator(row.values(), ring)
        rows.append(dict(zip(row, polys, strict=True)) | {n: target * scale})
    bits = 2 + sum(_norm([row[j] for j in row if j < n]).bit_length() for row in rows)
    bits += _norm([row[n] for row in rows]).bit_length()
    point = fmpz(1) << bits
    cells = [[row[j](point) if j in row else fmpz(0) for j in range(n + 1)] for row in rows]
    matrix = fmpz_mat([row[:n] for row in cells])
    determinant = matrix.det()
    values = matrix.solve(fmpz_mat([row[n:] for row in cells])).entries()
    bottom = _unpacked(ring, determinant, bits)
    record([(ring, bottom)])
    return [
        ratio(ring, _unpacked(ring, x.p * (determinant // x.q), bits), bottom * den) for x in values
    ]


def _norm(polys: list[Poly]) -> fmpz:
    return sum((abs(c) for poly in polys for c in poly.coeffs()), fmpz(0))


def _unpacked(ring: Ring, value: fmpz, bits: int) -> Poly:
    """The polynomial whose coefficients are the signed digits of the value."""
    digits, half = [], fmpz(1) << (bits - 1)
    while value:
        rest = (value + half) >> bits
        digits.append(value - (rest << bits))
        value = rest
    return ring.context.from_dict({(power,): c for power, c in enumerate(digits)})
