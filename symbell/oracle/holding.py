"""Reads the inputs that a user holds fixed, and the sizes that they pin, into a space of cases."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from symbell.errors import InvalidInput
from symbell.model.counts import whole_number
from symbell.model.labels import quoted, suggestion
from symbell.oracle.arrays import UNREADABLE, Layout, read
from symbell.search.draws import BOOLEAN, SIMPLEX, Kind
from symbell.search.families import Case, Family
from symbell.search.spaces import Space

_LARGEST = {"B": 1_000, "T": 5_000, "S": 200, "A": 200, "k": 1_000}
_OPTIONS = ("layout", "dtype", "array", "atol", "convention", "examples", "seed", "sizes", "where")


def space_for(
    family: Family,
    names: set[str],
    held: Mapping[str, Any],
    layout: Layout,
    sizes: Mapping[str, int],
) -> Space:
    """An input held at `...` is not held after all."""
    pinned = {}
    for axis, size in sizes.items():
        if axis not in family.shapes[0]:
            raise InvalidInput(
                f"sizes: unknown axis {quoted(axis)}. {suggestion(axis, family.shapes[0])}"
            )
        pinned[axis] = whole_number(size, f"sizes: {axis}", 1, _LARGEST[axis])
    if "T" in family.shapes[0] and not layout.batched and pinned.setdefault("B", 1) != 1:
        raise InvalidInput(f"sizes: the layout {layout.name!r} has no batch axis B.")
    fixed: Case = {}
    for name, given in held.items():
        if name not in family.inputs:
            hint = suggestion(name, [*family.inputs, *_OPTIONS])
            raise InvalidInput(f"{quoted(name)} is neither an input nor an option. {hint}")
        if given is not ...:
            fixed[name] = _read_input(family, name, given, layout, pinned)
    ordered = tuple(name for name in family.inputs if name in names)
    return Space(family, ordered, {n: x for n, x in fixed.items() if n in names}, pinned)


def _read_input(
    family: Family, name: str, given: Any, layout: Layout, pinned: dict[str, int]
) -> Any:
    """A number stands for every entry. An array pins the sizes of its axes."""
    axes, kind, _ = family.inputs[name]
    try:
        x = read(given)[0]
    except UNREADABLE as reason:
        raise InvalidInput(
            f"{name} must be a number or an array of numbers, but {reason}."
        ) from None
    if rule := broken_rule(kind, x):
        raise InvalidInput(f"{name} is {quoted(given)}. It must be {rule}.")
    x = x.astype(bool if kind in BOOLEAN else int if kind is Kind.COUNT else float)
    if not x.ndim:
        return x.item()
    outer = layout.name if axes == "BT" else axes
    if axes == "BT" and x.ndim == 1:
        x, axes = x[None], "_T"
    elif x.ndim == len(outer) and not (outer.endswith("1") and x.shape[-1] != 1):
        x = layout.restored(x, axes)
    else:
        raise InvalidInput(f"{name} has the shape {x.shape}. Its axes are ({', '.join(outer)}).")
    for axis, size in zip(axes, x.shape, strict=True):
        if axis != "_":
            whole_number(size, f"{name}: the length of {axis}", 1, _LARGEST[axis])
            if (other := pinned.setdefault(axis, size)) != size:
                raise InvalidInput(f"{name} has {axis} = {size}, but elsewhere {axis} = {other}.")
    return x


def broken_rule(kind: Kind, x: Any) -> str | None:
    rule, holds = "finite, and at most 1e50 in size", abs(x) <= 1e50
    if kind in BOOLEAN:
        rule, holds = "true or false", (x == 0) | (x == 1)
    elif kind is Kind.COUNT:
        rule, holds = "a whole number, at least 1", (x >= 1) & (x < 2**31) & (x == np.round(x))
    elif kind is Kind.UNIT:
        rule, holds = "from 0 to 1", (x >= 0) & (x <= 1)
    elif kind is Kind.DISCOUNT:
        rule, holds = "at least 0 and below 1", (x >= 0) & (x < 1)
    elif kind is Kind.RATIO:
        rule, holds = "finite and at least 0", holds & (x >= 0)
    elif kind in SIMPLEX:
        rule = "an array of probabilities that sum to 1 along its last axis"
        holds = x.ndim and (x >= 0).all() and abs(x.sum(axis=-1) - 1) < 1e-6
    return None if np.all(holds) else rule
