"""The mean of a sampled update over all outcomes, with no Monte Carlo noise.

The state comes from the weighting and the action from the behaviour policy. A second successor
redraws the action too. Probabilities and sums are exact; the only rounding is the function's own.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

import numpy as np

from symbell.errors import InvalidInput
from symbell.exact.matrices import dense
from symbell.exact.scalar import ONE, ZERO, Scalar, dot, symbols_of
from symbell.exact.signs import to_float
from symbell.model.labels import quoted, suggestion
from symbell.model.problem import Problem, as_problem, feature_rows, state_weights, target_policy
from symbell.oracle import tolerances
from symbell.oracle.arrays import Floats, Layout
from symbell.oracle.calling import Subject, Trial
from symbell.oracle.judging import Bench
from symbell.oracle.mistakes.models import DOUBLE_SAMPLING
from symbell.oracle.planning import (
    MOST_EXAMPLES,
    Options,
    judge_for,
    space_for,
    specification,
    subject_for,
    whole_number,
)
from symbell.oracle.reports import Report, mismatch
from symbell.oracle.searching import quiet, search
from symbell.oracle.snippets import regression_test
from symbell.oracle.specs import SPECS, Spec, quantity_formula
from symbell.search import families
from symbell.search.draws import Kind, seeded
from symbell.search.families import Case, Input
from symbell.search.models import arrays_of, exactly, problem_of, require_numbers, require_plain
from symbell.theory.arguments import read_theta
from symbell.theory.residuals import fit_residual

_SECOND = {
    "second_phi": Input("k", Kind.FEATURE),
    "second_reward": Input("", Kind.REWARD),
    "second_rho": Input("", Kind.RATIO, 1.0),
}
_SAMPLE = replace(
    SPECS["td_update"],
    family=replace(families.SAMPLE, inputs={**families.SAMPLE.inputs, **_SECOND}),
)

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
    (
        "msbe",
        "mstde",
    ): "Its mean is E[δ²], which exceeds MSBE by the variance of δ given the state.",
    ("msbe_gradient", "expected_semi_gradient"): "It is the semi-gradient, not the gradient.",
}
_ON_BEHAVIOR = "Its mean is the target for the behaviour policy: the ratio rho is left out."


def _draws(problem: Problem, s: int) -> Iterator[tuple[Scalar, Any, float, float]]:
    """The probability, next features, reward and ρ of each outcome of a state."""
    target = target_policy(problem)[s]
    behaving = problem.behaving[s] if problem.behaving else target
    for action, chance in behaving.items():
        for p, t, reward in problem.mdp.table.outcomes[s][action] if chance else ():
            if p:
                ratio = to_float(target.get(action, ZERO) / chance)
                yield chance * p, _features(problem, t), to_float(reward), ratio


def _features(problem: Problem, s: int) -> Floats:
    rows = feature_rows(problem)
    return np.array([to_float(x) for x in dense(rows[s] if s < len(rows) else {}, problem.width)])


def _samples(problem: Problem, second: bool) -> Iterator[tuple[Scalar, Case]]:
    for s, weight in enumerate(state_weights(problem)):
        draws = list(_draws(problem, s)) if weight else []
        phi = _features(problem, s)
        for first, other in product(draws, draws if second else [None]):
            sample = {
                "phi": phi,
                **dict(zip(("next_phi", "reward", "rho"), first[1:], strict=True)),
            }
            sample |= dict(zip(_SECOND, (other or first)[1:], strict=True))
            yield weight * first[0] * (other[0] if other else ONE), sample


def _mean(inner: Subject, problem: Problem, theta: Floats, w: Floats | None) -> Trial:
    """With `w` None, it is the one that the auxiliary recursion converges to."""
    if w is None and (inner.takes_all or "w" in inner.asked):
        w = np.array(list(map(to_float, fit_residual(problem, exactly(theta))[1].vector())))
    shared = {"theta": theta, "w": w, "gamma": to_float(problem.mdp.gamma)}
    second = not inner.asked.isdisjoint(_SECOND)
    chances, trials = [], []
    for chance, sample in _samples(problem, second):
        trial = inner.run(sample | shared)
        if not second and not inner.asked.isdisjoint(_SECOND):
            return _mean(inner, problem, theta, w)
        if trial.output is None or trial.changes or not np.isfinite(trial.output).all():
            return trial
        chances.append(chance)
        trials.append(trial)
    outputs = [trial.output for trial in trials if trial.output is not None]
    if len({output.shape for output in outputs}) > 1:
        return Trial({}, unreadable="its shape changes from one sample to another")
    columns = exactly(np.array(outputs).reshape(len(outputs), -1).T)
    mean = np.array([to_float(dot(chances, column)) for column in columns]).reshape(
        outputs[0].shape
    )
    return Trial({}, mean, max(trial.precision for trial in trials))


def expectation(
    function: Callable[..., Any],
    problem: Problem,
    theta: Any,
    *,
    w: Any = None,
    dtype: Any = "float64",
    array: Callable[[Any], Any] | None = None,
) -> Floats:
    """The mean of a sampled update on a problem, over every state, action and outcome.

    `function` takes what `td_update` does, and may take `second_phi`, `second_reward` and
    `second_rho` of an independent successor. `w` defaults to the solution of Cw = E[δφ].

    >>> def td(phi, next_phi, reward, gamma, theta):
    ...     return (reward + gamma * next_phi @ theta - phi @ theta) * phi
    >>> expectation(td, examples.load("a_split"), [0, 0, 0]).tolist()
    [0.0, 0.25, 0.0]
    """
    problem = _complete(problem)
    inner = subject_for(function, _SAMPLE, Options(dtype=dtype, array=array), set())
    trial = _mean(
        inner, problem, _weights(problem, theta), None if w is None else _weights(problem, w)
    )
    if trial.error is not None:
        raise trial.error
    if trial.output is None:
        raise InvalidInput(f"The function does not return an array of numbers: {trial.unreadable}.")
    if trial.changes:
        raise InvalidInput(f"The function overwrites its input {' and '.join(trial.changes)}.")
    return trial.output


def _complete(model: Problem) -> Problem:
    problem = as_problem(model)
    require_plain(problem)
    _ = problem.chain, state_weights(problem), feature_rows(problem)  # each says what it lacks
    return problem


def _weights(problem: Problem, given: Any) -> Floats:
    vector = read_theta(problem, given)
    require_numbers(symbols_of(vector))
    return np.array(list(map(to_float, vector)))


@dataclass(frozen=True)
class _Averaged(Subject):
    """A sampled update, seen as a function from a problem to its mean."""

    inner: Any = None
    build: Callable[[Case], Problem] = field(default=problem_of)

    def run(self, case: Case) -> Trial:
        return _mean(self.inner, self.build(case), case["theta"], None)._replace(case=case)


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
    inner = subject_for(function, _SAMPLE, options, set())
    with quiet():
        if inner.takes_all:  # one call shows what an adapter reads
            inner.run(
                space_for(inner.family, set(inner.family.inputs), {}, Layout(), {}).draw(
                    seeded(0), {"k": 1}
                )
            )
        sizes = {} if "rho" in inner.asked or inner.takes_keywords else {"A": 1}
        if problem is not None:
            problem = _complete(problem)
            sizes = {"k": problem.width}
        spec = specification(_target(target, problem, "w" in inner.asked), options)
        space = space_for(spec.family, set(spec.needs), held, Layout(), sizes)
        subject = _Averaged(
            function, spec.family, asked=set(spec.needs), inner=inner, build=_builder(problem)
        )
        bench = Bench(
            subject, judge_for(spec, options), space, whole_number(seed, "seed", 0, 2**64)
        )
        found = search(bench, whole_number(examples, "examples", 1, MOST_EXAMPLES))
    if isinstance(found, Report):
        return found
    given = "**inputs, examples=1" if problem is None else "problem, **inputs, examples=1"
    test = regression_test("check_estimator", function, target, found, options.changed(), given)
    raise mismatch(function, spec.name, found, test)
