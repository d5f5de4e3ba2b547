"""Step sizes as expressions in t = 1, 2, ..., and the conditions that the theorems put on them."""

from __future__ import annotations

from typing import Any

import sympy

from symbell.errors import InvalidInput, Undecided
from symbell.exact.convert import to_sympy
from symbell.exact.scalar import Scalar, length, symbols_of
from symbell.exact.signs import sign
from symbell.model.labels import quoted
from symbell.model.symbols import read_argument
from symbell.theory.guarantees.assumptions import Assumption

T = sympy.Symbol("t", positive=True)


def read_schedule(given: Any, name: str) -> Scalar:
    """A positive number, or an expression in t."""
    x = read_argument(given, name, [T])
    if symbols_of([x]) - {T}:
        raise InvalidInput(
            f"{name} is {quoted(given)}. Give a number, or an expression in t alone."
        )
    if sign(x) in (0, -1):
        raise InvalidInput(f"{name} must be positive; found {quoted(given)}.")
    return x


def _limit(expr: sympy.Expr) -> sympy.Expr:
    """For powers, exponentials and logarithms, where SymPy's algorithm is a decision procedure."""
    plain = all(isinstance(f, sympy.exp | sympy.log) for f in expr.atoms(sympy.Function))
    try:
        value = sympy.limit(expr, T, sympy.oo) if plain else sympy.nan
    except (NotImplementedError, sympy.PoleError):
        value = sympy.nan
    if not (value.is_number and value.is_extended_real):
        raise Undecided("its growth could not be found")
    return value


def _sum_diverges(term: sympy.Expr) -> bool:
    """Compare a positive term with 1/t, 1/(t log t), ... until one differs by a power."""
    scale = T
    for _ in range(3):
        term *= scale
        excess = _limit(sympy.log(term) / sympy.log(scale))
        if excess != 0:
            return bool(excess > 0)
        if _limit(term) > 0:
            return True
        scale = sympy.log(scale)
    raise Undecided("it is too near the border of convergence")


def _short(x: Scalar) -> sympy.Expr:
    if length(x) > 12:
        raise Undecided("the expression is too long")
    return to_sympy(x)


def robbins_monro(schedule: Scalar | None, letter: str) -> Assumption:
    """Σα = ∞ and Σα² < ∞."""
    name = f"Robbins–Monro for {letter}"
    if schedule is None:
        return Assumption(name, None, "no schedule is given")
    try:
        step = _short(schedule)
        if _limit(step) < 0 or _limit(1 / step) < 0:
            return Assumption(name, False, f"{letter} becomes negative")
        if not _sum_diverges(step):
            return Assumption(name, False, f"Σ{letter} is finite, so learning can stall")
        if _sum_diverges(step**2):
            return Assumption(name, False, f"Σ{letter}² is infinite, so the noise does not die out")
    except Undecided as error:
        return Assumption(name, None, str(error))
    return Assumption(name, True)


def two_time_scales(alpha: Scalar | None, beta: Scalar | None) -> Assumption:
    """α/β → 0."""
    name = "two time scales"
    if alpha is None or beta is None:
        return Assumption(name, None, "both schedules are needed")
    try:
        ratio = _limit(_short(alpha) / _short(beta))
    except Undecided as error:
        return Assumption(name, None, str(error))
    return Assumption(name, bool(ratio == 0), "" if ratio == 0 else f"α/β tends to {ratio}, not 0")
