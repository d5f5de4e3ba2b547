"""Arithmetic on what a user wrote, held to the limits of a single entry."""

from __future__ import annotations

import math

from symbell import limits
from symbell.errors import TooLarge
from symbell.exact.functions import power
from symbell.exact.ring import height
from symbell.exact.scalar import Ratio, Scalar, length, total

_BITS = math.ceil(limits.ENTRY_DIGITS * math.log2(10))


def too_many_digits() -> TooLarge:
    return TooLarge(f"A number may have at most {limits.ENTRY_DIGITS:,} digits.")


def too_deep() -> TooLarge:
    return TooLarge(f"Brackets may nest at most {limits.NESTING} deep.")


def _measure(x: Scalar) -> tuple[int, int]:
    """Degree, and bits in the longest integer."""
    if not isinstance(x, Ratio):
        return 0, x.height_bits()
    return int(max(*x.num.degrees(), *x.den.degrees())), max(height(x.num), height(x.den))


def _check(terms: int, degree: int, bits: int) -> None:
    if terms > limits.ENTRY_TERMS:
        raise TooLarge(f"An entry may have at most {limits.ENTRY_TERMS:,} terms once expanded.")
    if degree > limits.EXPONENT:
        raise TooLarge(f"An entry may have degree at most {limits.EXPONENT:,}.")
    if bits > _BITS:
        raise too_many_digits()


def checked(x: Scalar) -> Scalar:
    _check(length(x), *_measure(x))
    return x


def entry_product(x: Scalar, y: Scalar) -> Scalar:
    _check(length(x) * length(y) // 200, 0, 0)
    return checked(x * y)


def entry_sum(terms: list[Scalar]) -> Scalar:
    """Fractions are added one at a time, since each may double the length."""
    fractions = [x for x in terms if isinstance(x, Ratio) and not x.den.is_constant()]
    result = total(x for x in terms if not isinstance(x, Ratio) or x.den.is_constant())
    for x in fractions:
        _check(length(x) * length(result) // 200, 0, 0)
        result = checked(result + x)
    return checked(result)


def entry_power(base: Scalar, exponent: Scalar) -> Scalar:
    return checked(power(base, exponent, entry_product))
