"""Counts: reading one that a user gave, and writing one with its noun."""

from __future__ import annotations

from numbers import Integral

from symbell.errors import InvalidInput
from symbell.model.labels import quoted


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def whole_number(x: object, name: str, least: int, most: int | None = None) -> int:
    if isinstance(x, Integral) and not isinstance(x, bool) and least <= int(x) <= (most or int(x)):
        return int(x)
    upwards = "up" if most is None else f"to {most:,}"
    raise InvalidInput(f"{name} is {quoted(x)}. Give a whole number from {least} {upwards}.")
