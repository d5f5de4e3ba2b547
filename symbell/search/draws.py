"""The kinds of number that an input holds, and how each is drawn.

Everything comes from uniform numbers in [0, 1), and zeros give the simplest case. So one generator
serves a seeded bulk run and Hypothesis, which shrinks towards zero bytes.
"""

from __future__ import annotations

import math
import random
from collections.abc import Callable, Sequence
from enum import Enum, auto
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")

Uniforms = Callable[[int], Sequence[float]]


class Kind(Enum):
    REWARD = auto()  # a real number of any size, at times of an integer type
    VALUE = auto()  # a real number of any size
    FEATURE = auto()  # a real number near 1 in size
    UNIT = auto()  # from 0 to 1, ends included
    DISCOUNT = auto()  # strictly between 0 and 1
    RATIO = auto()  # positive, on both sides of 1
    COUNT = auto()
    FLAG = auto()  # mostly false
    MASK = auto()  # mostly true
    DISTRIBUTION = auto()  # along the last axis
    WEIGHTS = auto()  # a distribution with no zero


REAL = (Kind.REWARD, Kind.VALUE, Kind.FEATURE)
BOOLEAN = (Kind.FLAG, Kind.MASK)
SIMPLEX = (Kind.DISTRIBUTION, Kind.WEIGHTS)

_WHOLE = (0.0, 1.0, -1.0, 2.0, -2.0, 3.0, -3.0, 5.0)
_STYLES: tuple[Callable[[float], float], ...] = (
    lambda u: _WHOLE[int(8 * u)],
    lambda u: (0.0, 1.0, 0.0, -1.0)[int(4 * u)],
    lambda u: float(int(4 * u)),
    lambda u: int(33 * u) / 4 - 4,
    lambda u: 6.1 * u - 3.1,
    lambda u: 6.1 * u - 3.1,
    lambda u: 0.1 + 2.1 * u,
    lambda u: -0.1 - 2.1 * u,
)
_UNITS = (0.5, 0.9, 0.99, 0.95, 0.25, 0.75, 1.0, 1.0, 0.0, 0.999, 0.999999, *[None] * 5)
_DISCOUNTS = (*[0.5] * 6, *[0.9] * 10, *[0.25, 0.75, 0.95] * 3, 0.99, 0.99, 0.999, *[None] * 8)
_RATIOS = (1.0, 0.5, 2.0, 0.25, 1.5, 10.0, None, None, None, None)


def seeded(seed: int | str) -> Uniforms:
    uniform = random.Random(seed).random
    return lambda count: [uniform() for _ in range(count)]


def pick(options: Sequence[T], u: float) -> T:
    return options[int(u * len(options))]


class Draws:
    """The numbers of one case. They share a style, so that ties and extremes come together.

    A `long` case discounts little and seldom ends an episode, or its length would not matter.
    With `one_sign`, large numbers all take the sign of their magnitude.
    """

    def __init__(
        self,
        uniforms: Uniforms,
        magnitudes: Sequence[float],
        long: bool = False,
        one_sign: bool = False,
    ) -> None:
        self._uniforms, self._long, self._one_sign = uniforms, long, one_sign
        style, magnitude = uniforms(2)
        self._style, self._magnitude = pick(_STYLES, style), pick(magnitudes, magnitude)

    def array(self, kind: Kind, shape: tuple[int, ...]) -> Any:
        """An array of this shape; for the shape (), a Python number."""
        if kind in SIMPLEX:
            least = int(kind is Kind.WEIGHTS)
            rows = self._distributions(math.prod(shape[:-1]), shape[-1], least)
            return np.array(rows).reshape(shape)
        mode, *us = self._uniforms(1 + math.prod(shape))
        entries = self._entries(kind, mode, us)
        return np.array(entries).reshape(shape) if shape else entries[0]

    def _entries(self, kind: Kind, mode: float, us: list[float]) -> list[Any]:
        if kind in REAL:
            style = self._style if mode < 0.75 else pick(_STYLES, 4 * mode - 3)
            if kind is Kind.FEATURE or self._magnitude == 1:
                return list(map(style, us))
            xs = map(abs, map(style, us)) if self._one_sign else map(style, us)
            return [self._magnitude * x + 0.0 for x in xs]
        if kind in BOOLEAN:
            rate = pick((0.0, 0.0, 0.0, 0.01) if self._long else (0.0, 0.15, 0.3, 0.5), mode)
            return [(u >= 1 - rate) is (kind is Kind.FLAG) for u in us]
        if kind is Kind.COUNT:
            return [pick((20,) if self._long else (1, 2, 2, 3, 3, 5, 20), u) for u in us]
        if kind is Kind.RATIO:
            if self._long:
                return [0.97 + 0.1 * u for u in us]
            return [pick(_RATIOS, u) or 0.05 + 2.5 * (10 * u % 1) for u in us]
        if kind is Kind.DISCOUNT:
            return [pick(_DISCOUNTS, mode) or 0.1 + 0.85 * u for u in us]
        unit = pick((0.99, 0.999, 1.0) if self._long else _UNITS, mode)
        return [0.05 + 0.95 * u if unit is None else unit for u in us]

    def _distributions(self, count: int, width: int, least: int) -> list[list[float]]:
        """Rows of multiples of a power of ½, so that each sums to exactly 1 in floats too."""
        mode, *us = self._uniforms(1 + count * (width - 1))
        units = pick((1, 2, 2, 4, 8, 16, 64, 1024), mode)
        while units < 2 * least * width:
            units *= 4
        spare, rows = units - least * width, []
        for i in range(count):
            cuts = sorted(
                [int(u * (spare + 1)) for u in us[i * (width - 1) : (i + 1) * (width - 1)]]
            )
            rows.append([(b - a + least) / units for a, b in pairwise([0, *cuts, spare])])
        return rows
