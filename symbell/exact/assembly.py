"""SymPy expressions for polynomials in symbols, assembled in SymPy's canonical form.

`Add` and `Mul` look for like terms and then sort with a slow comparison, which costs ten times
the solve. The terms of a polynomial are known to be distinct, so they are only sorted here, by
keys that give SymPy's own order. A test holds the two forms equal.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cmp_to_key, lru_cache
from typing import Any

import sympy
from flint import fmpq, fmpz

from symbell.exact.ring import Ring

_canonically = cmp_to_key(sympy.Basic.compare)
_CLASS_ORDER = {
    type(example): rank
    for rank, example in enumerate(
        sorted(map(sympy.S, [sympy.S.Half, -1, 2, sympy.Rational(1, 3)]), key=_canonically)
    )
}


def rational(x: fmpq) -> sympy.Rational:
    if x.q == 1:
        return sympy.Integer(int(x.p))
    return sympy.Rational.from_coprime_ints(int(x.p), int(x.q))


def product(number: fmpq, factors: Iterable[sympy.Expr]) -> sympy.Expr:
    """Of powers whose bases are distinct."""
    leading = [] if number == 1 else [rational(number)]
    return sympy.Mul._from_args((*leading, *sorted(factors, key=_canonically)), True)


@lru_cache(maxsize=64)
def _symbol_order(ring: Ring) -> dict[sympy.Expr, int]:
    ordered = sorted((generator.expr for generator in ring.generators), key=_canonically)
    return {unknown: rank for rank, unknown in enumerate(ordered)}


@lru_cache(maxsize=8192)
def _power(ring: Ring, text: str) -> tuple[tuple[bool, int, int], sympy.Expr]:
    """Where a power such as x3^2 sorts, and the power."""
    name, _, digits = text.partition("^")
    base, exponent = ring.generators[int(name[1:])].expr, int(digits or 1)
    power = base if exponent == 1 else sympy.Pow(base, exponent, evaluate=False)
    return (exponent > 1, _symbol_order(ring)[base], exponent), power


@lru_cache(maxsize=16)
def polynomial(ring: Ring, text: str, scale: tuple[int, int] = (1, 1)) -> sympy.Expr:
    """scale times the polynomial that FLINT prints as `text`, its quickest way out."""
    factor = fmpq(*scale)
    terms = []
    for term in text.replace(" - ", " + -").replace("-x", "-1*x").split(" + "):
        names = term.split("*")
        terms.append((factor if term[0] == "x" else factor * fmpz(names.pop(0)), names))
    powers = {name: _power(ring, name) for name in {x for _, names in terms for x in names}}
    ordered = sorted(powers, key=lambda name: powers[name][0])
    rank = {name: len(_CLASS_ORDER) + i for i, name in enumerate(ordered)}
    by_rank = {rank[name]: power for name, (_, power) in powers.items()}

    constant, lone, keyed = [], [], list[tuple[Any, ...]]()
    for coefficient, names in terms:
        ranks = sorted([rank[name] for name in names])
        factors = [by_rank[i] for i in ranks]
        if not names:
            constant.append(rational(coefficient))
        elif coefficient != 1:
            number = rational(coefficient)
            key = (len(ranks) + 1, _CLASS_ORDER[type(number)], number.p, number.q, *ranks)
            keyed.append((key, sympy.Mul._from_args((number, *factors), True)))
        elif len(ranks) > 1:
            keyed.append(((len(ranks), *ranks), sympy.Mul._from_args(factors, True)))
        else:
            lone.append(ranks[0])
    keyed.sort()
    products = [term for _, term in keyed]
    return sympy.Add._from_args((*constant, *map(by_rank.get, sorted(lone)), *products), True)
