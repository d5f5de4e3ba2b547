"""Holds the mean of a sampled update against the quantity that it should estimate."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from symbell import limits
from symbell.errors import InvalidInput
from symbell.exact.signs import to_float
from symbell.model.counts import whole_number
from symbell.model.labels import quoted, suggestion
from symbell.model.problem import Problem
from symbell.oracle import tolerances
from symbell.oracle.arrays import Layout
from symbell.oracle.calling import Subject, Trial
from symbell.oracle.expectations import complete, mean_over_outcomes, sampled_subject
from symbell.oracle.holding import space_for
from symbell.oracle.judging import Bench
from symbell.oracle.mistakes.models import DOUBLE_SAMPLING
from symbell.oracle.planning import Options, judge_for, specification
from symbell.oracle.reports import Report, mismatch
from symbell.oracle.searching import quiet, search
from symbell.oracle.snippets import regression_test
from symbell.oracle.specs import Spec, quantity_formula
from symbell.search import families
from symbell.search.families import Case
from symbell.search.models import arrays_of, problem_of

TARGETS = {
    "msbe": "",
    "mstde": "",
    "msbe_gradient": "k",
    "mspbe_gradient": "k",
    "mstde_gradient": "k",
    "expected_td_update": "k",
    "expected_semi_gradient": "k",
}
_BIASES = {
    ("msbe_gradient", "mstde_gradient"): DOUBLE_SAMPLING,
    ("msbe", "mstde"): "Its mean is E[δ²], which exceeds MSBE by the variance of δ in each state.",
    ("msbe_gradient", "expected_semi_gradient"): "It is the semi-gradient, not the gradient.",
}
_ON_BEHAVIOR = "Its mean is the target for the behaviour policy: the ratio rho is left out."


@dataclass(frozen=True)
class _Averaged(Subject):
    """A sampled update, seen as a function from a problem to its mean."""

    inner: Any = None
    build: Callable[[Case], Problem] = field(default=problem_of)

    def run(self, case: Case) -> Trial:
        return mean_over_outcomes(self.inner, self.build(case), case["theta"], None)._replace(
            case=case
        )


def _target(name: str, problem: Problem | None, uses_w: bool) -> Spec:
    """On a given problem, the only input is θ."""
    if name not in TARGETS:
        raise InvalidInput(f"Unknown target {quoted(name)}. {suggestion(name, TARGETS)}")
    family, fixed = families.OFF_POLICY, {} if problem is None else arrays_of(problem)
    if problem is not None:
        family = replace(family, inputs={"theta": family.inputs["theta"]})
        rewards = [abs(to_float(reward)) for *_, reward in problem.mdp.rows()]
        fixed["r_pi"] = np.array(rewards)
    build = _builder(problem)

    def scale(case: Case) -> tolerances.Scale:
        case = fixed | case
        magnitude, growth = (tolerances.of_gradient if TARGETS[name] else tolerances.of_loss)(case)
        condition = families.conditioning(case, on_range=True) if uses_w else 1
        return tolerances.Scale(magnitude, growth * condition)

    rivals = [
        (
            other,
            _BIASES.get((name, other), f"Its mean is {other}, not {name}."),
            quantity_formula(other, build),
        )
        for other, axes in TARGETS.items()
        if other != name and axes == TARGETS[name]
    ]
    exact = quantity_formula(name, build)
    rivals.append(("ratios_ignored", _ON_BEHAVIOR, lambda c: exact(c | {"policy": c["behavior"]})))
    return Spec(
        name, family, tuple(family.inputs), exact, scale, TARGETS[name], rivals=tuple(rivals)
    )


def _builder(problem: Problem | None) -> Callable[[Case], Problem]:
    return problem_of if problem is None else lambda case: problem


def check_estimator(
    function: Callable[..., Any],
    target: str,
    /,
    problem: Problem | None = None,
    *,
    dtype: Any = "float64",
    array: Callable[[Any], Any] | None = None,
    atol: float = 0.0,
    convention: Any = (),
    examples: int = 100,
    seed: int = 0,
    **held: Any,
) -> Report:
    """Check that a sampled update has `target` for its mean, and raise `Mismatch` if it is biased.

    It tries random weights, on `problem` or else on random problems. Those are off-policy if the
    function takes `rho`. The function is called as by `expectation`.

    >>> def gradient(phi, next_phi, second_phi, reward, gamma, theta):
    ...     return 2 * (reward + (gamma * next_phi - phi) @ theta) * (gamma * second_phi - phi)
    >>> check_estimator(gradient, "msbe_gradient", examples=20)
    msbe_gradient: passed 20 cases at float64 precision.
    """
    __tracebackhide__ = True
    options = Options(dtype=dtype, array=array, atol=atol, convention=convention)
    with quiet():
        inner = sampled_subject(function, options)
        sizes = {} if "rho" in inner.asked or inner.takes_keywords else {"A": 1}
        if problem is not None:
            problem = complete(problem)
            sizes = {"k": problem.width}
        spec = specification(_target(target, problem, "w" in inner.asked), options)
        space = space_for(spec.family, set(spec.needs), held, Layout(), sizes)
        subject = _Averaged(
            function, spec.family, asked=set(spec.needs), inner=inner, build=_builder(problem)
        )
        bench = Bench(
            subject, judge_for(spec, options), space, whole_number(seed, "seed", 0, 2**64)
        )
        found = search(bench, whole_number(examples, "examples", 1, limits.EXAMPLES))
    if isinstance(found, Report):
        return found
    given = "**inputs, examples=1" if problem is None else "problem, **inputs, examples=1"
    test = regression_test("check_estimator", function, target, found, options.changed(), given)
    raise mismatch(function, spec.name, found, test)
