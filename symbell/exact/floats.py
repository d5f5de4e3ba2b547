"""What a floating-point number means as a fraction."""

from __future__ import annotations

import sys
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from flint import fmpq, fmpz

from symbell import limits
from symbell.errors import InvalidInput, TooLarge

DOUBLE_EPSILON = sys.float_info.epsilon


class Reading(NamedTuple):
    value: fmpq
    snapped: bool


def read_decimal(number: Decimal) -> fmpq:
    """Exactly the digits as typed."""
    if not number.is_finite():
        raise InvalidInput("NaN and infinity are not allowed. Give a finite number.")
    _, digits, exponent = number.as_tuple()
    if len(digits) + abs(int(exponent)) > 2 * limits.ENTRY_DIGITS:
        raise TooLarge(f"A number may have at most {limits.ENTRY_DIGITS:,} digits.")
    numerator, denominator = number.as_integer_ratio()
    return fmpq(fmpz(numerator), fmpz(denominator))


def read_float(number: Decimal, epsilon: float) -> Reading:
    """The simple fraction that a float was rounded from if there is one, else its digits.

    `number` is the shortest decimal of a float whose type has this `epsilon`. The bound on the
    denominator keeps a chance match rare: about one float in ten million for doubles.
    """
    value = read_decimal(number)
    double = epsilon <= DOUBLE_EPSILON
    if abs(value) > 10**9 or value.q <= (10**9 if double else 1000) or epsilon > 1e-6:
        return Reading(value, False)
    size = abs(float(number))
    tolerance = max(1e-15, 2 * epsilon * size) if double else epsilon * size
    largest = min(10_000, (1e-7 / tolerance) ** 0.5) if double else 20 / max(1, size) ** 0.5
    typed = Fraction(number)
    simple = typed.limit_denominator(max(1, int(largest)))
    if abs(simple - typed) > tolerance or abs(simple) in (0, 1):
        return Reading(value, False)
    return Reading(fmpq(simple.numerator, simple.denominator), True)
