"""Intervals around the value of a polynomial, and the zero test that rests on them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import sympy
from flint import arb, ctx

from symbell.errors import Undecided
from symbell.exact.ring import Generator, Kind, Poly, Ring, height

Point = Mapping[sympy.Expr, sympy.Rational]

# Where to look for a point at which every root and logarithm is real.
_SAMPLE_SCALES = (sympy.Rational(1, 7), sympy.Rational(9, 10), 3, 1000, sympy.Rational(-1, 7), -9)


def enclosures(ring: Ring, poly: Poly, point: Point, bits: int = 64) -> Iterator[arb]:
    """Ever narrower intervals; without end unless an opaque generator may hide a zero."""
    used = ring.used(poly)
    most = 2 * (bits + height(poly)) + 2048
    while bits <= most or set(used).isdisjoint(ring.opaque):
        with ctx.workprec(bits):
            values = {i: _value(ring.generators[i], point, bits) for i in used}
            result = arb(0)
            for powers, coefficient in poly.terms():
                term = arb(coefficient)
                for i, value in values.items():
                    term *= value ** powers[i]
                result += term
        yield result
        bits *= 2


def _value(generator: Generator, point: Point, bits: int) -> arb:
    """An interval around a generator; NaN where it is not real."""
    if generator.kind is Kind.SURD:
        return arb(int(generator.expr.base)).sqrt()
    digits = bits // 3 + 30
    try:
        value = generator.expr.evalf(digits, subs=point, maxn=2 * digits + 100, strict=True)
    except (sympy.PrecisionExhausted, ZeroDivisionError, ValueError, TypeError):
        return arb.nan()
    if not value.is_Float:
        return arb.nan()
    return arb(value) * (1 + arb(0, (1, -bits)))


def is_zero(ring: Ring, poly: Poly) -> bool:
    """Whether a polynomial is zero for all values of its symbols. Raises rather than guess."""
    poly = ring.reduce(poly)
    if poly.is_zero():
        return True
    if not ring.opaque or set(used := ring.used(poly)).isdisjoint(ring.opaque):
        return False
    symbols = sorted(set().union(*(leaves(ring.generators[i].expr) for i in used)), key=str)
    for scale in _SAMPLE_SCALES:
        point = {s: scale * sympy.Rational(97, sympy.prime(26 + i)) for i, s in enumerate(symbols)}
        interval = arb.nan()
        for interval in enclosures(ring, poly, point):
            if interval > 0 or interval < 0:
                return False
        if interval.is_finite():
            break
    atoms = ", ".join(ring.generators[i].text for i in used if i in ring.opaque)
    raise Undecided(
        f"Cannot decide whether an expression in {atoms} is zero. "
        "Write equal quantities in one way, or give their symbols numbers."
    )


def is_leaf(expr: sympy.Expr) -> bool:
    """Whether an expression is a free real unknown: p, r[1] or P[0, 1]."""
    return bool(expr.is_symbol)


def leaves(expr: sympy.Expr) -> set[sympy.Expr]:
    if isinstance(expr, sympy.CRootOf):  # its polynomial's variable is bound
        return set()
    return {expr} if is_leaf(expr) else set().union(*map(leaves, expr.args))
