"""A scalar that a user's numeric code can compute with.

SymPy's numbers will not do: a float turns them into floats, and Integer(0) == 0.0 is false. Here a
float is made exact as it comes in, and comparisons are by value.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import sympy

from symbell.errors import InvalidInput, Undecided
from symbell.exact.convert import to_sympy
from symbell.exact.expressions import applied
from symbell.exact.functions import power
from symbell.exact.reading import read
from symbell.exact.scalar import Scalar, vanishes
from symbell.exact.signs import sign
from symbell.exact.text import Style


def exact_value(x: Any) -> Scalar:
    if isinstance(x, Exact):
        return x.value
    if isinstance(x, sympy.Expr) and x.has(sympy.Float) and not x.is_Float:
        raise InvalidInput(f"{x} mixes SymPy with floats, which rounds. Use fractions in it.")
    return read(int(x) if isinstance(x, bool) or type(x).__name__ == "bool" else x).value


def _binary(operation: Callable[[Scalar, Scalar], Any], *, swapped: bool = False) -> Any:
    def method(self: Exact, other: Any) -> Any:
        if getattr(other, "shape", ()) or other is None or isinstance(other, str | list | tuple):
            return NotImplemented
        x, y = self.value, exact_value(other)
        result = operation(y, x) if swapped else operation(x, y)
        return result if isinstance(result, bool) else Exact(result)

    return method


def _sign(x: Scalar) -> int:
    if (found := sign(x)) is None:
        raise Undecided(f"The update branches on the sign of {Style(shorten=True).write(x)}.")
    return found


def _function(function: sympy.FunctionClass) -> Callable[[Exact], Exact]:
    """NumPy's function of this name calls the method on each entry of an array of objects."""
    return lambda self: Exact(applied(function, self.value))


class Exact:
    def __init__(self, value: Scalar) -> None:
        self.value = value

    __add__, __radd__ = _binary(operator.add), _binary(operator.add)
    __mul__, __rmul__ = _binary(operator.mul), _binary(operator.mul)
    __sub__, __rsub__ = _binary(operator.sub), _binary(operator.sub, swapped=True)
    __truediv__, __rtruediv__ = _binary(operator.truediv), _binary(operator.truediv, swapped=True)
    __pow__, __rpow__ = _binary(power), _binary(power, swapped=True)
    __eq__ = _binary(lambda x, y: vanishes(x - y))
    __lt__, __le__ = _binary(lambda x, y: _sign(x - y) < 0), _binary(lambda x, y: _sign(x - y) <= 0)
    __gt__, __ge__ = _binary(lambda x, y: _sign(x - y) > 0), _binary(lambda x, y: _sign(x - y) >= 0)
    sqrt, exp, log = _function(sympy.sqrt), _function(sympy.exp), _function(sympy.log)
    tanh, sin, cos = _function(sympy.tanh), _function(sympy.sin), _function(sympy.cos)

    def __neg__(self) -> Exact:
        return Exact(-self.value)

    def __pos__(self) -> Exact:
        return self

    conjugate = __pos__

    def __abs__(self) -> Exact:
        return Exact(self.value * _sign(self.value))

    def __bool__(self) -> bool:
        return not self == 0  # noqa: SIM201

    def __float__(self) -> float:
        raise TypeError("a float would round them")

    def _sympy_(self) -> sympy.Expr:
        return to_sympy(self.value)

    def __repr__(self) -> str:
        return Style(shorten=True).write(self.value)
