"""Fractions that carry a bound on the rounding error that floats would have made in them."""

from __future__ import annotations

import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np


class Traced(Fraction):
    """A fraction, with the error that floats would have made in it, in units of ε."""

    error: float

    @classmethod
    def of(cls, x: Any, inherited: float = 0.0) -> Traced:
        if isinstance(x, Traced):
            return x
        made = cls(x.item() if isinstance(x, np.generic) else x)
        made.error = inherited + abs(float(made))
        return made

    def __pow__(self, exponent: Any, modulo: Any = None) -> Any:
        power = Fraction(self) ** exponent
        return Traced.of(power, abs(exponent * float(power / self)) * self.error if self else 0.0)

    def __neg__(self) -> Traced:
        return Traced.of(-Fraction(self), self.error)

    def __abs__(self) -> Traced:
        return -self if self < 0 else self


def _trace(name: str, spread: Callable[[float, float, float, float], float]) -> None:
    """Give `Traced` an operator, from the error of its result given each side's size and error."""
    operation = getattr(operator, name)

    def forward(left: Any, right: Any) -> Any:
        if not all(isinstance(x, Fraction | int | float | np.generic) for x in (left, right)):
            return NotImplemented
        a, b = Traced.of(left), Traced.of(right)
        result = operation(Fraction(a), Fraction(b))
        return Traced.of(result, spread(abs(float(a)), a.error, abs(float(b)), b.error))

    setattr(Traced, f"__{name}__", forward)
    setattr(Traced, f"__r{name}__", lambda right, left: forward(left, right))


_trace("add", lambda a, da, b, db: da + db)
_trace("sub", lambda a, da, b, db: da + db)
_trace("mul", lambda a, da, b, db: a * db + b * da)
_trace("truediv", lambda a, da, b, db: (da + a / b * db) / b)
