"""Whatever a user may give as a number, converted once into a scalar."""

from __future__ import annotations

import numbers
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import reduce
from typing import Any, NamedTuple

import sympy
from flint import fmpq

from symbell import limits
from symbell.errors import InvalidInput, TooLarge
from symbell.exact import functions
from symbell.exact.convert import to_sympy
from symbell.exact.enclosure import is_leaf
from symbell.exact.entries import checked, entry_power, entry_product, entry_sum
from symbell.exact.floats import DOUBLE_EPSILON, read_decimal, read_float
from symbell.exact.parse import parse
from symbell.exact.scalar import ONE, Ratio, Scalar
from symbell.exact.tracking import tracking

Bindings = Mapping[sympy.Expr, Scalar]


@dataclass(frozen=True, repr=False)
class FloatLiteral:
    """An unquoted decimal in a file: a double if it is short enough, else exactly its digits."""

    text: str

    def __repr__(self) -> str:
        return self.text


class Entry(NamedTuple):
    """A value, the epsilon of the float that it came from (or 0), and whether it was snapped."""

    value: Scalar
    epsilon: float = 0.0
    snapped: bool = False


def read(value: object) -> Entry:
    if isinstance(value, fmpq | Ratio):
        return Entry(value)
    if type(value) is int:
        return Entry(checked(fmpq(value)))
    try:
        with tracking():
            return _read(value)
    except ZeroDivisionError:
        raise InvalidInput("It divides by zero.") from None


def _read(value: Any) -> Entry:
    if isinstance(value, str):
        return Entry(parse(str(value)))
    if isinstance(value, sympy.Float):
        return _float(value)
    if isinstance(value, sympy.Expr) and not value.is_Matrix:
        return Entry(from_sympy(value, {}))
    if isinstance(value, bool):
        raise InvalidInput("A truth value is not a number. Write 0 or 1.")
    if isinstance(value, numbers.Rational):
        return Entry(checked(fmpq(int(value.numerator), int(value.denominator))))
    if isinstance(value, Decimal):
        return Entry(checked(read_decimal(value)))
    if isinstance(value, numbers.Real | FloatLiteral):
        return _float(value)
    if getattr(value, "shape", None) == () and hasattr(value, "__array__"):
        scalar = value.__array__()[()]
        if isinstance(scalar, numbers.Real):
            return _read(scalar)
    raise InvalidInput("It is neither a real number nor an expression.")


def _float(value: Any) -> Entry:
    epsilon = DOUBLE_EPSILON
    if isinstance(value, sympy.Float) and value._prec <= 53:
        value = float(value)
    elif hasattr(value, "dtype") and not isinstance(value, float):
        import numpy as np

        epsilon = max(epsilon, float(np.finfo(value.dtype).eps))
    try:
        number = Decimal(str(value))
    except ArithmeticError:
        raise TooLarge(f"A number may have at most {limits.ENTRY_DIGITS:,} digits.") from None
    if len(number.as_tuple().digits) > 19:
        return Entry(checked(read_decimal(number)))
    fraction, snapped = read_float(number, epsilon)
    return Entry(checked(fraction), epsilon, snapped)


def from_sympy(expr: sympy.Expr, bindings: Bindings, depth: int = 0) -> Scalar:
    """The value of an expression, with `bindings` put for its symbols."""
    if expr.is_Rational:
        return checked(fmpq(int(expr.p), int(expr.q)))
    if expr.is_Float:
        return _float(expr).value
    if not expr.is_commutative or expr.is_extended_real is False or expr.is_finite is False:
        raise InvalidInput("It is not a finite real number.")
    if is_leaf(expr):
        return bindings[expr] if expr in bindings else functions.symbol(expr)
    if expr is sympy.E:
        return functions.exp(ONE)
    if expr.is_NumberSymbol:
        return functions.opaque(expr, [])
    if depth > 2 * limits.NESTING:
        raise TooLarge(f"Brackets may nest at most {limits.NESTING} deep.")
    known = expr.is_Add or expr.is_Mul or expr.is_Pow or expr.is_Function
    if (
        not known
        or isinstance(expr, sympy.core.function.AppliedUndef)
        or not all(isinstance(argument, sympy.Expr) for argument in expr.args)
    ):
        name = "NaN" if expr is sympy.nan else type(expr).__name__
        raise InvalidInput(f"{name} is not supported. Use numbers, symbols and real functions.")
    arguments = [from_sympy(argument, bindings, depth + 1) for argument in expr.args]
    if expr.is_Add:
        return entry_sum(arguments)
    if expr.is_Mul:
        return reduce(entry_product, arguments)
    if expr.is_Pow:
        return entry_power(*arguments)
    if isinstance(expr, sympy.exp):
        return functions.exp(arguments[0])
    if isinstance(expr, sympy.Max):
        return functions.maximum(arguments)
    call = expr.func(*map(to_sympy, arguments))
    if call.func is not expr.func or call.is_extended_real is False:
        return from_sympy(call, {}, depth + 1)
    return (
        functions.cos(arguments[0]) if call.func is sympy.cos else functions.opaque(call, arguments)
    )
