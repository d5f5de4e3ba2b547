"""Everything that can be promised of each learner on one problem."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import mpmath
import sympy

from symbell import limits
from symbell.errors import InvalidInput, TooLarge, Undecided
from symbell.exact.convert import to_sympy
from symbell.exact.matrices import Vector, entries
from symbell.exact.scalar import ONE, Scalar, symbols_of
from symbell.exact.signs import sign
from symbell.exact.text import Style
from symbell.exact.tracking import tracking
from symbell.model.captions import policy_used, weighting_used
from symbell.model.display import one_line, to_json
from symbell.model.labels import shown
from symbell.model.mdp import MDP
from symbell.model.pairs import approximated
from symbell.model.problem import Problem, as_problem
from symbell.model.shapes import Result, SolutionSet
from symbell.model.tables import Solution
from symbell.theory.arguments import read_theta
from symbell.theory.dynamics import fixed_point, linear_dynamics
from symbell.theory.guarantees import assumptions
from symbell.theory.guarantees.assumptions import Assumption
from symbell.theory.guarantees.bounds import Bound, bounds_at
from symbell.theory.guarantees.rates import DIGITS, Rates, rates
from symbell.theory.guarantees.schedules import read_schedule, robbins_monro, two_time_scales
from symbell.theory.guarantees.stability import Stability, stability
from symbell.theory.learners import LEARNERS, Learner, learner_for, learners_for
from symbell.theory.solutions import representative

_RATIOS = [ONE * 10**power for power in range(1, 10)]


@dataclass(frozen=True, repr=False)
class Guarantee:
    """One learner's report. Step sizes and rates are mpmath numbers, for numeric models."""

    learner: str
    assumptions: dict[str, Assumption]
    stability: Stability
    limit: Result | None = None
    ratio: Scalar | None = None
    rates: Rates | None = None
    exact_bounds: list[Bound] = field(default_factory=list)

    @property
    def stable(self) -> Any:
        """True, False, a SymPy condition on the symbols, or None if it is undecided."""
        return self.stability.stable

    @property
    def conditions(self) -> list[sympy.Expr]:
        """`stable` holds where none of these is zero."""
        return list(map(to_sympy, self.stability.conditions))

    @property
    def fixed_point(self) -> Solution | None:
        return Solution(self.limit) if self.limit else None

    @property
    def largest_step(self) -> mpmath.mpf | None:
        return self.rates and self.rates.largest_step

    @property
    def rate(self) -> mpmath.mpf | None:
        return self.rates and self.rates.rate

    @property
    def bounds(self) -> dict[str, tuple[sympy.Expr, sympy.Expr]]:
        """The true error and its bound, by statement, for the bounds that apply."""
        return {
            x.statement: (to_sympy(x.error), to_sympy(x.bound))
            for x in self.exact_bounds
            if x.bound is not None
        }

    def to_json(self) -> dict[str, Any]:
        exact, stable = Style(), self.stable
        numbers = (
            vars(self.rates) if self.rates else dict.fromkeys(("largest_step", "step", "rate"))
        )
        return {
            "stable": stable
            if isinstance(stable, bool)
            else "undecided"
            if stable is None
            else str(stable),
            "reason": self.stability.reason,
            "conditions": to_json(self.stability.conditions, exact),
            "assumptions": {
                n: {"holds": x.holds, "detail": x.detail} for n, x in self.assumptions.items()
            },
            "fixed_point": to_json(self.limit and self.limit.data, exact),
            "ratio": to_json(self.ratio, exact),
            **{name: x if x is None else mpmath.nstr(x, DIGITS) for name, x in numbers.items()},
            "bounds": [
                vars(x) | to_json({"error": x.error, "bound": x.bound}, exact)
                for x in self.exact_bounds
            ],
        }

    def lines(self, hidden: Iterable[Assumption] = ()) -> Iterator[str]:
        words = {True: "stable", False: "unstable", None: "undecided"}
        verdict = (
            words[self.stable]
            if isinstance(self.stable, bool | None)
            else f"stable if {self.stable}"
        )
        yield f"{shown(self.learner)}: {verdict} ({self.stability.reason})"
        if self.stability.conditions:
            yield f"  where {', '.join(f'{_short(x)} ≠ 0' for x in self.stability.conditions)}"
        yield from (f"  {_line(x)}" for x in self.assumptions.values() if x not in hidden)
        if self.limit:
            yield from (
                f"  {'fixed point: ' * (not i)}{x}"
                for i, x in enumerate(one_line(self.limit, Style(shorten=True), 84))
            )
        at_ratio = "" if self.ratio is None else f"at β/α = {_short(self.ratio)}, "
        if self.rates:
            largest, step = (mpmath.nstr(x, 6) for x in (self.rates.largest_step, self.rates.step))
            rate = mpmath.nstr(self.rates.rate, 9)
            yield f"  {at_ratio}converges for α < {largest}; at α = {step} the rate is {rate}"
        elif at_ratio:
            yield f"  {at_ratio}no step size converges"
        for x in self.exact_bounds:
            if x.bound is not None:
                yield f"  {x.statement}: {_short(x.error)} ≤ {_short(x.bound)}"
        if obstacles := [x for x in self.exact_bounds if x.obstacle]:
            first = obstacles[0]
            yield f"  MSVE is {_short(first.error)}, with no bound on it: {first.obstacle}"

    def __repr__(self) -> str:
        return "\n".join(self.lines())


def _short(x: Scalar) -> str:
    text = Style(shorten=True).write(x)
    return text if len(text) < 16 or symbols_of([x]) else f"≈{Style(digits=6).write(x)}"


def _line(x: Assumption) -> str:
    mark = {True: "holds", False: "FAILS", None: "open "}[x.holds]
    return f"{mark}  {x.name}" + f": {x.detail}" * bool(x.detail)


class Guarantees(Mapping[str, Guarantee]):
    """A report for each learner, by name."""

    def __init__(self, problem: Problem, reports: Iterable[Guarantee]) -> None:
        self._reports = {report.learner: report for report in reports}
        self.policy, self.weighting = policy_used(problem), weighting_used(problem)

    def __getitem__(self, name: str) -> Guarantee:
        return self._reports[name if name in self._reports else learner_for(name).name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._reports)

    def __len__(self) -> int:
        return len(self._reports)

    def __contains__(self, name: object) -> bool:
        return name in self._reports

    def body(self) -> str:
        """The assumptions that all the learners share, then each learner."""
        first, *others = (list(report.assumptions.values()) for report in self.values())
        shared = [x for x in first if all(x in each for each in others)]
        blocks = [["assumptions", *(f"  {_line(x)}" for x in shared)]]
        blocks += [list(report.lines(shared)) for report in self.values()]
        return "\n\n".join(map("\n".join, blocks))

    def __repr__(self) -> str:
        return f"policy: {self.policy}\nweighting: {self.weighting}\n\n{self.body()}"


def guarantees(
    problem: Problem | MDP,
    learners: Any = None,
    *,
    alpha: Any = None,
    beta: Any = None,
    ratio: Any = None,
    theta: Any = None,
) -> Guarantees:
    """Which assumptions hold for each learner, whether it is stable, and how fast and how good.

    `alpha` and `beta` are step sizes: numbers, or expressions in t. `ratio` is the β/α at which
    step sizes and rates are stated. Bounds are taken at `theta`, or else at the fixed point.

    >>> guarantees(examples.load("w_to_2w"))["td"].stable
    gamma <= 1/2
    >>> guarantees(examples.load("baird"))["td"].assumptions["on-policy weighting"].detail
    "'s7' has weight 1/7, and 1 after one step of the target policy"
    """
    problem = as_problem(problem)
    chosen = learners_for(LEARNERS if learners is None else learners)
    alpha, beta, ratio = (
        None if x is None else read_schedule(x, name)
        for name, x in {"alpha": alpha, "beta": beta, "ratio": ratio}.items()
    )
    if ratio is not None and sign(ratio) is None:
        raise InvalidInput("ratio must be a number.")
    if ratio is None and alpha is not None and beta is not None and sign(beta / alpha):
        ratio = beta / alpha
    weights = read_theta(problem, theta)
    with tracking():
        study = _Study(problem, alpha, beta, ratio, None if theta is None else weights)
        return Guarantees(problem, list(map(study.of, chosen)))


class _Study:
    def __init__(
        self,
        problem: Problem,
        alpha: Scalar | None,
        beta: Scalar | None,
        ratio: Scalar | None,
        theta: Vector | None,
    ) -> None:
        self.problem, self.alpha, self.beta, self.ratio, self.theta = (
            problem,
            alpha,
            beta,
            ratio,
            theta,
        )
        self.shared = [assumptions.fixed_policy(problem), assumptions.linear_features(problem)]
        self.declined = next((x for x in self.shared if not x.holds), None)
        if not self.declined:
            self.subject = approximated(problem)
            self.shared += [
                assumptions.checked(assumptions.independent_features, self.subject),
                assumptions.checked(assumptions.actions_covered, problem),
                assumptions.checked(assumptions.states_covered, self.subject),
                assumptions.checked(assumptions.bounded_moments, self.subject),
            ]
        self.shared.append(robbins_monro(alpha, "α"))

    def of(self, learner: Learner) -> Guarantee:
        found = self.shared + self._own_assumptions(learner)
        by_name = {x.name: x for x in found}
        if self.declined:
            reason = f"the theory assumes: {self.declined.name}"
            return Guarantee(learner.name, by_name, Stability(None, reason))
        report = Guarantee(learner.name, by_name, stability(self.problem, learner))
        # The verdict stands without the rest, and each of the rest without the others.
        with suppress(TooLarge, Undecided):
            report = self._with_rates(report, learner)
        with suppress(TooLarge, Undecided):
            report = replace(report, limit=self._limit(learner))
            report = replace(report, exact_bounds=self._bounds(report))
        return report

    def _own_assumptions(self, learner: Learner) -> list[Assumption]:
        found = []
        if not self.declined and learner.name == "td":
            found.append(assumptions.on_policy(self.subject))
        if not self.declined and learner.name in ("gtd2", "tdc"):
            found.append(assumptions.checked(assumptions.regular_system, self.subject))
        if learner.auxiliary:
            found.append(robbins_monro(self.beta, "β"))
        if learner.auxiliary and learner.name != "gtd2":
            found.append(two_time_scales(self.alpha, self.beta))
        return found

    def _limit(self, learner: Learner) -> Result:
        """θ alone, unless it is stated in terms of a free w."""
        result, k = fixed_point.result(self.problem, learner), self.problem.width
        solutions: SolutionSet = result.data
        others = set(learner.unknowns(self.problem)[k:])
        if solutions.vector and others.isdisjoint(symbols_of(solutions.vector[:k])):
            solutions = SolutionSet(solutions.vector[:k], tuple(j for j in solutions.free if j < k))
        return replace(result, data=solutions, title="", notes=())

    def _with_rates(self, report: Guarantee, learner: Learner) -> Guarantee:
        if report.stable is not True or self.problem.width > limits.STABILITY_WEIGHTS:
            return report
        matrix, right = linear_dynamics(self.subject, learner)
        if symbols_of(entries(matrix)):
            return report
        step = self.alpha if self.alpha is not None and sign(self.alpha) else None
        k = self.problem.width
        if not learner.auxiliary:
            return replace(report, rates=rates(matrix, right, k, ONE, step))
        for ratio in _RATIOS if self.ratio is None else [self.ratio]:
            if found := rates(matrix, right, k, ratio, step):
                break
        return replace(report, ratio=ratio, rates=found)

    def _bounds(self, report: Guarantee) -> list[Bound]:
        theta = self.theta
        if theta is None and report.limit and report.limit.data.vector:
            theta = representative(report.limit.data)[: self.problem.width]
        if theta is None or self.problem.symbols or symbols_of(theta):
            return []
        return bounds_at(self.subject, theta)
