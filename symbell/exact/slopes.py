"""Derivatives at a point: add `STEP` to an input, and take the `slope` of the output."""

from __future__ import annotations

import sympy

from symbell.exact.functions import symbol
from symbell.exact.scalar import ZERO, Ratio, Scalar, ratio

STEP = symbol(sympy.Symbol("infinitesimal"))
(_GENERATOR,) = STEP.generators()


def slope(x: Scalar) -> Scalar:
    """The derivative of a rational function in `STEP`, where that is 0.

    >>> slope(1 / (2 + STEP))
    -1/4
    """
    if not isinstance(x, Ratio) or _GENERATOR not in x.ring.position:
        return ZERO
    at = x.ring.position[_GENERATOR]
    top, bottom, top_slope, bottom_slope = (
        poly.subs({at: 0}) for poly in (x.num, x.den, x.num.derivative(at), x.den.derivative(at))
    )
    if bottom.is_zero():
        raise ZeroDivisionError
    return ratio(x.ring, top_slope * bottom - top * bottom_slope, bottom * bottom)
