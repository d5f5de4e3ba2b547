"""Explains an unknown mistake: recovers the formula that the code computes, and compares it.

The flags, sizes and probabilities stay those of the smallest failing case. Every other number
becomes a variable. If no formula fits, fewer do, or they stay near their failing values.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import sympy

from symbell.oracle.arrays import SINGLE
from symbell.oracle.fitting import BlackBox, Fit, NoFormula, agrees, fit
from symbell.oracle.formulas import expression, product, weighted_sum
from symbell.oracle.judging import Bench, Verdict
from symbell.search.draws import REAL, Kind
from symbell.search.families import Case

_MOST_VARIABLES = 30
_MOST_LINES = 4
_LETTERS = {"gamma": "γ", "lam": "λ", "rho": "ρ"}

Box = list[tuple[float, float]]
Weights = dict[tuple[int, ...], sympy.Expr]


class Variable(NamedTuple):
    name: str
    index: tuple[int, ...]
    kind: Kind
    value: float
    label: str

    @property
    def is_data(self) -> bool:
        """Data has weights, and the other variables appear in those weights."""
        return self.kind in REAL

    def range(self, near: bool) -> tuple[float, float]:
        if self.kind is Kind.RATIO:  # on its own side of the clip
            return (1.05, 3.0) if self.value > 1 else (0.05, 0.95)
        if not self.is_data:
            return 0.03, 0.93
        low, high = sorted((0.8 * self.value, 1.4 * self.value))
        return (low, high) if near else (-2.0, 2.0)


def recovered_formula(bench: Bench, smallest: Verdict) -> str | None:
    """What the function computes at its worst entry, against what it should."""
    if bench.spec.score is not None:
        return None
    gaps = smallest.gaps()
    entry = tuple(map(int, np.unravel_index(gaps.argmax(), gaps.shape)))
    for variables, near in _attempts(list(_variables(bench, smallest.case))):
        # Code that is wrong may also compute in float32 without showing it.
        for precision in dict.fromkeys(
            [smallest.trial.precision, max(smallest.trial.precision, SINGLE)]
        ):
            probe = _Probe(bench, smallest.case, variables, entry, precision)
            try:
                if text := probe.difference(near):
                    return text
            except NoFormula:
                continue
    return None


def _variables(bench: Bench, case: Case) -> Iterator[Variable]:
    for name in set(bench.relevant).intersection(bench.space.free):
        axes, kind, _ = bench.space.family.inputs[name]
        if kind not in (*REAL, Kind.UNIT, Kind.DISCOUNT, Kind.RATIO):
            continue
        for index in np.ndindex(np.shape(case[name])):
            value = float(np.asarray(case[name])[index])
            label = _LETTERS.get(name, name) + bench.judge.layout.subscript(index, axes)
            variable = Variable(name, index, kind, value, label)
            if kind is not Kind.RATIO or value != 1:
                # next_values[t] is no variable of its own where it must equal values[t + 1].
                moved = _placed(bench, case, [variable], [value + 1])
                if np.asarray(moved[name])[index] != value:
                    yield variable


def _attempts(variables: list[Variable]) -> Iterator[tuple[list[Variable], bool]]:
    variables.sort(key=lambda v: (not v.is_data, not v.name.startswith(("r", "gamma")), v[:2]))
    linear = [v for v in variables if v.kind is not Kind.FEATURE]
    present = [v for v in linear if v.value or not v.is_data]
    data = [v for v in linear if v.is_data]
    seen = []
    for attempt in (
        (variables, False),
        (linear, False),
        (present, False),
        (present, True),
        (data, False),
        ([v for v in data if v.value], False),
        ([v for v in data if v.value], True),
    ):
        if 0 < len(attempt[0]) <= _MOST_VARIABLES and attempt not in seen:
            seen.append(attempt)
            yield attempt


def _placed(bench: Bench, case: Case, variables: list[Variable], point: Any) -> Case:
    case = {name: x.copy() if isinstance(x, np.ndarray) else x for name, x in case.items()}
    for variable, x in zip(variables, point, strict=True):
        if variable.index:
            case[variable.name][variable.index] = x
        else:
            case[variable.name] = float(x)
    return bench.space.settled(case)


class _Probe:
    def __init__(
        self, bench: Bench, case: Case, variables: list[Variable], entry: Any, precision: Any
    ) -> None:
        self.bench, self.case, self.variables = bench, case, variables
        self.entry, self.precision = entry, precision
        self.data = [v for v in variables if v.is_data]
        self.seen: dict[bytes, Verdict] = {}

    def _box(self, side: str) -> BlackBox:
        def evaluate(point: Any) -> tuple[float, float]:
            if (key := point.tobytes()) not in self.seen:
                case = _placed(self.bench, self.case, self.variables, point)
                if self.bench.space.obstacle(case):
                    raise NoFormula
                self.seen[key] = self.bench.attempt(case)
            verdict = self.seen[key]
            found, noise = getattr(verdict, side), verdict.allowed_at(self.precision)
            if found is None or not np.isfinite(found[self.entry] + noise):
                raise NoFormula
            value = float(found[self.entry])
            return value, noise + 8 * self.precision.epsilon * abs(value)

        return evaluate

    def difference(self, near: bool) -> str | None:
        box = [variable.range(near) for variable in self.variables]
        theirs = fit(self._box("theirs"), box)
        if not agrees(theirs, self._box("theirs"), np.array([v.value for v in self.variables])):
            return None
        exact = fit(self._box("exact"), box)
        if theirs.denominators == exact.denominators:
            for powers, (value, error) in exact.terms.items():
                own = theirs.terms.get(powers)
                if own and abs(own.value - value) <= own.error + error:
                    theirs.terms[powers] = exact.terms[powers]
        return self._text(self._weights(theirs), self._weights(exact), near)

    def _weights(self, found: Fit) -> Weights:
        """The weight on each product of data, as a function of the other variables."""
        count = len(self.data)
        if any(len(q) > 1 for q in found.denominators[:count]):
            raise NoFormula
        symbols = [sympy.Symbol(variable.label) for variable in self.variables[count:]]
        below = sympy.prod(
            sum(sympy.Rational(c) * x**i for i, c in enumerate(q))
            for x, q in zip(symbols, found.denominators[count:], strict=True)
        )
        weights: Weights = {}
        for powers, coefficient in found.terms.items():
            term = sympy.prod(x**p for x, p in zip(symbols, powers[count:], strict=True))
            weight = weights.get(powers[:count], sympy.S.Zero)
            weights[powers[:count]] = weight + sympy.Rational(coefficient.simplest()) * term
        return {data: sympy.cancel(weights[data] / below) for data in sorted(weights, reverse=True)}

    def _text(self, theirs: Weights, exact: Weights, near: bool) -> str | None:
        labels = [variable.label for variable in self.data]
        lines = []
        for data in sorted(theirs.keys() | exact.keys(), reverse=True):
            own, right = theirs.get(data, sympy.S.Zero), exact.get(data, sympy.S.Zero)
            if sympy.cancel(own - right) != 0:
                place = f"weight on {product(labels, data)}" if any(data) else "constant term"
                lines.append(f"the {place} is {expression(own)}, expected {expression(right)}")
        if not lines:
            return None
        if len(lines) > _MOST_LINES:
            lines[_MOST_LINES:] = [f"{len(lines) - _MOST_LINES} more weights differ"]
        entry = self.bench.judge.layout.subscript(self.entry, self.bench.spec.axes)
        clips = [
            f"{v.label} {'>' if v.value > 1 else '<'} 1"
            for v in self.variables
            if v.kind is Kind.RATIO
        ]
        where = f", with {' and '.join(clips)}" * bool(clips) + ", near this input" * near
        sums = [
            weighted_sum({product(labels, m): w for m, w in x.items()}) for x in (theirs, exact)
        ]
        return "\n".join(
            [
                f"The formula is wrong. In output{entry}{where}, " + ";\n".join(lines) + ".",
                f"  yours = {sums[0]}",
                f"  exact = {sums[1]}",
            ]
        )
