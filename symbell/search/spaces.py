"""The cases that one search may try."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from symbell.errors import InvalidInput
from symbell.search.draws import Draws, Kind, Uniforms, seeded
from symbell.search.families import Case, Family, Sizes

# After this many invalid draws in a row, nothing valid is likely to come.
_PATIENCE = 3000


@dataclass(frozen=True)
class Space:
    """The inputs `names` of a family, some `held` at a value and some axes `pinned` to a size.

    Arrays hold float64 numbers that `dtype` can represent. With `integer`, rewards have an
    integer type. `allows` is a further condition on a case.
    """

    family: Family
    names: tuple[str, ...]
    held: Mapping[str, Any] = field(default_factory=dict)
    pinned: Sizes = field(default_factory=dict)
    dtype: str = "float64"
    integer: bool = False
    allows: Callable[[Case], bool] | None = None

    @property
    def free(self) -> list[str]:
        return [name for name in self.names if name not in self.held]

    def draw(self, uniforms: Uniforms, sizes: Sizes, long: bool = False) -> Case:
        """A case that is consistent, but perhaps not valid."""
        draws = Draws(uniforms, self.family.magnitudes, long, self.family.one_sign)
        sizes, case = {**sizes, **self.pinned}, {}
        for name in self.names:
            axes, kind, _ = self.family.inputs[name]
            shape = tuple([sizes[axis] for axis in axes])
            if name not in self.held:
                case[name] = draws.array(kind, shape)
            else:
                case[name] = np.full(shape, self.held[name]) if shape else self.held[name]
        return self.settled(case)

    def settled(self, case: Case) -> Case:
        """The case in this space's number types, with its inputs made consistent."""
        case = dict(case)
        if self.integer or self.dtype != "float64":
            for name, x in case.items():
                case[name] = self._typed(name, x)
        self.family.repair(case, self.held)
        return case

    def _typed(self, name: str, x: Any) -> Any:
        if self.integer and self.family.inputs[name].kind is Kind.REWARD:
            return np.rint(x).astype(np.int64) if np.ndim(x) else round(x)
        if isinstance(x, np.ndarray) and x.dtype.kind == "f":
            with np.errstate(over="ignore"):
                largest = float(np.finfo(self.dtype).max)
                return x.clip(-largest, largest).astype(self.dtype).astype(float)
        return x

    def obstacle(self, case: Case) -> str | None:
        reason = self.family.obstacle(case)
        if reason is None and self.allows is not None and not self.allows(case):
            return "`where` refuses it"
        return reason

    def cases(self, count: int, seed: int | str) -> Iterator[Case]:
        """Valid cases: mostly small, about one in a hundred large."""
        uniforms, shapes = seeded(seed), self.family.shapes
        for index in range(count):
            large = (
                self.family.large[index % 300 == 39] if index % 300 in (19, 39, 119, 219) else None
            )
            for attempt in range(_PATIENCE):
                # A shape that the held inputs rule out gives way to the next.
                sizes = (
                    large
                    if large and attempt < 10
                    else shapes[(index + attempt // 10) % len(shapes)]
                )
                case = self.draw(uniforms, sizes, long=sizes is large and "T" in sizes)
                if (reason := self.obstacle(case)) is None:
                    yield case
                    break
            else:
                raise InvalidInput(
                    f"No valid case came up in {_PATIENCE:,} draws. In the last, {reason}."
                )
