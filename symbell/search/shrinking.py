"""Makes a failing case small and plain, keeping it valid all the way.

Steps, states, actions and features are dropped first. Then each number gives way to a plainer one.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from symbell.search.draws import BOOLEAN, REAL, SIMPLEX, Kind
from symbell.search.families import Case
from symbell.search.spaces import Space

_MOST_TRIES = 1500

# Plainest first. A discount of ½ shows more of a formula than 0 or 1 does.
_PLAIN: dict[Kind, tuple[Any, ...]] = {
    **dict.fromkeys(REAL, (0.0, 1.0, -1.0, 2.0, -2.0, 3.0, 0.1, 10.0, 100.0, 1000.0)),
    **dict.fromkeys(SIMPLEX, (0.0, 1.0, 0.5, 0.25, 0.75)),
    Kind.UNIT: (0.5, 1.0, 0.0, 0.9, 0.99),
    Kind.DISCOUNT: (0.5, 0.9, 0.99),
    Kind.RATIO: (1.0, 0.5, 2.0),
    Kind.COUNT: (1, 2, 3, 4, 5),
    Kind.FLAG: (False, True),
    Kind.MASK: (True, False),
}


def complexity(space: Space, case: Case) -> tuple[int, float]:
    """The number of entries, then how far they are from plain. Shrinking lowers it at each step."""
    entries, awkward = 0, 0.0
    for name in space.free:
        plain = _PLAIN[space.family.inputs[name].kind]
        xs = np.ravel(case[name]).tolist()
        entries += len(xs)
        awkward += sum(plain.index(x) if x in plain else _awkwardness(x) for x in xs)
    return entries, awkward


def _awkwardness(x: float) -> float:
    return 10 + len(repr(abs(float(x)))) + abs(x) / (1 + abs(x))


def shrink(space: Space, case: Case, fails: Callable[[Case], bool]) -> Case:
    """A case that still fails, and from which no single move leads to a simpler one that does."""
    return _Shrinker(space, case, fails).run()


class _Shrinker:
    def __init__(self, space: Space, case: Case, fails: Callable[[Case], bool]) -> None:
        self.space, self.case, self.fails = space, case, fails
        self.best, self.tries = complexity(space, case), 0

    def run(self) -> Case:
        while self.tries < _MOST_TRIES:
            before = self.best
            while self._take_first(self._smaller()):
                pass
            for name in self.space.free:
                self._simplify(name)
            if self.best == before:
                break
        return self.case

    def _take_first(self, moves: Iterable[Case]) -> bool:
        return any(map(self._accepts, moves))

    def _accepts(self, changes: Case) -> bool:
        if self.tries >= _MOST_TRIES:
            return False
        case = self.space.settled(self.case | changes)
        measure = complexity(self.space, case)
        if measure >= self.best or self.space.obstacle(case):
            return False
        # A long case costs more to try.
        self.tries += 1 + measure[0] // 100
        if not self.fails(case):
            return False
        self.case, self.best = case, measure
        return True

    def _smaller(self) -> Iterator[Case]:
        for axis, size in self.space.family.sizes(self.case).items():
            width = 0 if axis in self.space.pinned else size // 2
            while width:
                starts = range(0, size - width + 1, width)
                for start in dict.fromkeys([size - width, *starts[:8]]):
                    smaller = self._without(axis, slice(start, start + width))
                    yield smaller
                    if "features" in smaller and "features" in self.space.free:
                        # The features that are left may no longer be independent.
                        yield smaller | {"features": np.eye(*smaller["features"].shape)}
                width //= 2

    def _without(self, axis: str, part: slice) -> Case:
        smaller = {}
        for name, x in self.case.items():
            axes, kind, _ = self.space.family.inputs[name]
            for position in (i for i, letter in enumerate(axes) if letter == axis):
                x = smaller[name] = np.delete(x, part, position)
            if kind in SIMPLEX and axes[-1] == axis:
                x[..., -1] += 1 - x.sum(axis=-1)
        return smaller

    def _simplify(self, name: str) -> None:
        kind, shape = self.space.family.inputs[name].kind, np.shape(self.case[name])
        if not shape:
            self._take_first({name: x} for x in _plainer(kind, self.case[name]))
        elif kind in SIMPLEX:
            for row in np.ndindex(shape[:-1]):
                options = _plainer_rows(self.case[name][row], kind)
                self._take_first({name: self._put(name, row, x)} for x in options)
        else:
            while kind in REAL and self._accepts({name: np.round(self.case[name] / 3) + 0.0}):
                pass
            self._simplify_span(name, kind, 0, int(np.prod(shape)))

    def _simplify_span(self, name: str, kind: Kind, start: int, stop: int) -> None:
        """All entries of the span at once if that works, else each half."""
        span = np.unravel_index(np.arange(start, stop), self.case[name].shape)
        current = self.case[name][span]
        if self.tries >= _MOST_TRIES or (current == _PLAIN[kind][0]).all():
            return
        options = _plainer(kind, current.item()) if stop - start == 1 else _PLAIN[kind][:1]
        done = self._take_first({name: self._put(name, span, x)} for x in options)
        if not done and stop - start > 1:
            middle = (start + stop) // 2
            self._simplify_span(name, kind, start, middle)
            self._simplify_span(name, kind, middle, stop)

    def _put(self, name: str, where: Any, x: Any) -> Any:
        changed = self.case[name].copy()
        changed[where] = x
        return changed


def _plainer(kind: Kind, x: Any) -> tuple[Any, ...]:
    if kind in BOOLEAN or kind is Kind.COUNT:
        return _PLAIN[kind]
    rounded = [float(f"{x:.{digits}g}") for digits in (1, 2, 4)]
    return (*_PLAIN[kind], *(y for y in rounded if kind is not Kind.DISCOUNT or y < 1))


def _plainer_rows(row: Any, kind: Kind) -> Iterator[Any]:
    if kind is Kind.DISTRIBUTION:
        yield from np.eye(len(row))[np.argsort(-row, kind="stable")[:3]]
    for units in (2, 4, 8, 16):
        coarse = np.diff(np.rint(np.cumsum([0, *row]) * units)) / units
        if kind is Kind.DISTRIBUTION or coarse.all():
            yield coarse
