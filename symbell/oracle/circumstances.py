"""What the failing cases have in common: "each with a truncated step"."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from symbell.oracle.judging import Bench
from symbell.search.draws import BOOLEAN, Kind
from symbell.search.families import Case, Family

_AXES = {"B": "sequence", "T": "step", "S": "state", "A": "action", "k": "feature"}


def circumstances(bench: Bench, failing: Sequence[Case], passing: Sequence[Case]) -> str | None:
    """The rarest thing that all failing cases have in common, if chance would not explain it."""
    family, names = bench.space.family, [n for n in bench.relevant if n in bench.space.free]
    traits = [set(_traits(family, names, case)) for case in (*failing, *passing)]
    shares = {
        trait: sum(trait in own for own in traits) / len(traits)
        for trait in sorted(set.intersection(*traits[: len(failing)]))
    }
    for axis, noun in _nouns(family).items():
        sizes = [family.sizes(case).get(axis, 0) for case in (*failing, *passing)]
        least = min(sizes[: len(failing)])
        shares[f"at least {least} {noun}s"] = sum(size >= least for size in sizes) / len(sizes)
    trait = min(shares, key=shares.__getitem__)
    return trait if shares[trait] < 0.8 and shares[trait] ** len(failing) < 1e-3 else None


def _nouns(family: Family) -> dict[str, str]:
    return _AXES if "T" in family.shapes[0] else _AXES | {"B": "sample"}


def _traits(family: Family, names: Sequence[str], case: Case) -> Iterator[str]:
    for axis, size in family.sizes(case).items():
        if size == 1:
            yield f"one {_nouns(family)[axis]}"
    for name in names:
        kind, x = family.inputs[name].kind, case[name]
        if kind in BOOLEAN and (x == (kind is Kind.FLAG)).any():
            yield f"a {'masked' if kind is Kind.MASK else name} step"
        elif kind in (Kind.UNIT, Kind.DISCOUNT):
            yield from [f"{name} = {x:g}"] * (x in (0, 1)) + [f"{name} ≥ 0.9"] * (x >= 0.9)
        elif kind is Kind.RATIO and np.any(x > 1):
            yield f"{name} above 1"
        elif kind is Kind.REWARD and np.abs(x).max() > 10:
            yield "large rewards"
    if {"gamma", "lam"} <= set(names) and not case["gamma"] * case["lam"]:
        yield "gamma·lam = 0"
    if {"terminated", "truncated"} <= set(names) and (case["terminated"] & case["truncated"]).any():
        yield "a step with both end flags"
