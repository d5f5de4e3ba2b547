"""Holds one call against the exact answer."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum, auto
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from symbell.oracle.arrays import SINGLE, Floats, Layout, Precision
from symbell.oracle.calling import Subject, Trial
from symbell.oracle.specs import Spec
from symbell.oracle.tolerances import Scale
from symbell.search.families import Case
from symbell.search.spaces import Space


class Fault(IntEnum):
    """The ways to fail, in the order in which a report gives them."""

    VALUE = auto()
    SHAPE = auto()
    NAN = auto()
    CRASH = auto()
    MUTATION = auto()
    PRECISION = auto()  # wrong for float64, but right to float32's precision


MINOR = frozenset({Fault.PRECISION, Fault.MUTATION})


class Verdict(NamedTuple):
    """`theirs` has the axes of `exact`, and is None if the function gave nothing comparable."""

    trial: Trial
    exact: Floats
    scale: Scale
    allowed: float
    faults: tuple[Fault, ...]
    theirs: Floats | None = None
    complaint: str | None = None

    @property
    def case(self) -> Case:
        return self.trial.case

    @property
    def comparable(self) -> bool:
        """Whether the function's numbers say anything about its formula."""
        return self.theirs is not None and Fault.NAN not in self.faults and self.allowed < np.inf

    def gaps(self, other: Floats | None = None) -> Floats:
        """How far each entry is from the exact answer, or from another. Masked steps count as 0."""
        assert self.theirs is not None
        gaps = np.abs(self.theirs - (self.exact if other is None else other))
        return np.where(self.case["mask"], gaps, 0.0) if "mask" in self.case else gaps

    @property
    def worst_entry(self) -> tuple[int, ...]:
        gaps = self.gaps()
        return tuple(map(int, np.unravel_index(gaps.argmax(), gaps.shape)))

    def allowed_at(self, precision: Precision) -> float:
        return max(self.allowed, self.scale.allowed(precision))


@dataclass(frozen=True)
class Judge:
    spec: Spec
    layout: Layout
    atol: float = 0.0

    def __call__(self, trial: Trial, integer: bool = False) -> Verdict:
        """With `integer`, a refusal is fine, and so is the float32 that integers promote to."""
        exact = self.spec.answer(trial.case)
        magnitude, growth = self.spec.scale(trial.case)
        scale = Scale(max(magnitude, float(np.abs(exact).max(initial=0))), growth)
        precision = max(trial.precision, SINGLE) if integer else trial.precision
        allowed = scale.allowed(precision) + self.atol
        if trial.error is not None:
            return Verdict(trial, exact, scale, allowed, () if integer else (Fault.CRASH,))
        changed = (Fault.MUTATION,) if trial.changes else ()
        try:
            theirs = self._comparable(trial, exact)
        except ValueError as reason:
            return Verdict(trial, exact, scale, allowed, (Fault.SHAPE, *changed), None, str(reason))
        verdict = Verdict(trial, exact, scale, allowed, changed, theirs)
        gap = verdict.gaps().max(initial=0)
        if gap <= allowed or allowed == np.inf:
            return verdict
        if not np.isfinite(gap):
            fault = Fault.NAN
        else:
            fault = Fault.PRECISION if gap <= verdict.allowed_at(SINGLE) < np.inf else Fault.VALUE
        return verdict._replace(faults=(fault, *changed))

    def _comparable(self, trial: Trial, exact: Floats) -> Any:
        if trial.output is None:
            raise ValueError(f"what it returns is not an array of numbers: {trial.unreadable}")
        shape = np.shape(self.layout.arranged(exact, self.spec.axes))
        if trial.output.shape != shape:
            raise ValueError(f"it returns the shape {trial.output.shape}, not {shape}")
        theirs = self.layout.restored(trial.output, self.spec.axes)
        return theirs if self.spec.score is None else self.spec.score(trial.case, theirs)


@dataclass(frozen=True)
class Bench:
    """A function, a judge for it, and the cases to try."""

    subject: Subject
    judge: Judge
    space: Space
    seed: int = 0

    @property
    def spec(self) -> Spec:
        return self.judge.spec

    @property
    def relevant(self) -> list[str]:
        """The inputs that the specification needs or the function has asked for."""
        wanted = {*self.spec.needs, *self.subject.sources(self.subject.asked)}
        return [name for name in self.space.names if name in wanted or self.subject.takes_keywords]

    def attempt(self, case: Case) -> Verdict:
        return self.judge(self.subject.run(case), self.space.integer)

    def fresh(self, count: int) -> Iterator[Verdict]:
        """Verdicts on cases that the main search did not use."""
        return map(self.attempt, self.space.cases(count, f"fresh {self.seed}"))

    def right_formula(self, failed: Iterable[Case] = ()) -> bool:
        """Whether these cases and fresh ones show nothing worse than a minor fault."""
        verdicts = chain(map(self.attempt, failed), self.fresh(100))
        return all(MINOR.issuperset(verdict.faults) for verdict in verdicts)
