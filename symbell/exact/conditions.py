"""The conditions of a closed form: the distinct factors of everything that it divided by."""

from __future__ import annotations

from collections.abc import Iterable

from symbell.exact.ring import Poly, Ring, irreducibles
from symbell.exact.scalar import Ratio, Scalar, from_divisors, length, ratio, symbols_of
from symbell.exact.tracking import Divisor

# FLINT cannot be interrupted, so a polynomial past these is stated whole. It is as true.
_FACTORED_TERMS = 5_000
_FACTORED_DEGREE = 200


def denominators(xs: Iterable[Scalar]) -> list[Divisor]:
    return [(x.ring, x.den) for x in xs if isinstance(x, Ratio) and not x.den.is_constant()]


def conditions(divisors: Iterable[Divisor]) -> list[Scalar]:
    """Expressions that are all non-zero exactly where the divisors are, simplest first."""
    distinct = dict.fromkeys(from_divisors(divisors))
    factors = dict.fromkeys(
        ratio(x.ring, factor, x.ring.one)
        for x in distinct
        if isinstance(x, Ratio)
        for factor in _factors(x.ring, x.num)
    )
    return sorted((x for x in factors if symbols_of([x])), key=length)


def _factors(ring: Ring, poly: Poly) -> list[Poly]:
    if len(poly) > _FACTORED_TERMS or poly.total_degree() > _FACTORED_DEGREE:
        return [poly.primitive()[1]]
    return [factor for factor, _ in irreducibles(poly) if not _is_positive(ring, factor)]


def _is_positive(ring: Ring, poly: Poly) -> bool:
    """Whether this is a sum of exponentials, such as a softmax's denominator."""
    return all(c > 0 for c in poly.coeffs()) and all(
        ring.generators[i].expr.func.__name__ == "exp" for i in ring.used(poly)
    )
