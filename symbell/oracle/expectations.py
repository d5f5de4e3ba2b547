"""The mean of a sampled update over all outcomes, with no Monte Carlo noise.

The state comes from the weighting and the action from the behaviour policy. A second successor
redraws the action too. Probabilities and sums are exact; the only rounding is the function's own.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from symbell.errors import InvalidInput
from symbell.exact.matrices import dense
from symbell.exact.scalar import ONE, Scalar, dot, symbols_of
from symbell.exact.signs import to_float
from symbell.model.derived import feature_rows, state_weights
from symbell.model.problem import Problem, as_problem
from symbell.model.symbols import require_numbers
from symbell.oracle.arrays import Floats
from symbell.oracle.calling import Subject, Trial
from symbell.oracle.planning import (
    Options,
    subject_for,
)
from symbell.oracle.specs import SPECS
from symbell.search import families
from symbell.search.draws import Kind, seeded
from symbell.search.families import Case, Input
from symbell.search.models import exactly, require_plain
from symbell.search.spaces import Space
from symbell.theory.arguments import read_theta
from symbell.theory.dynamics import steps
from symbell.theory.learners import FIRST_SAMPLE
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


def sampled_subject(function: Callable[..., Any], options: Options) -> Subject:
    subject = subject_for(function, _SAMPLE, options, set())
    if subject.takes_all:  # one call shows what an adapter reads
        everything = Space(subject.family, tuple(subject.family.inputs))
        subject.run(everything.draw(seeded(0), {"k": 1}))
    return subject


def _features(problem: Problem, s: int) -> Floats:
    rows = feature_rows(problem)
    return np.array([to_float(x) for x in dense(rows[s] if s < len(rows) else {}, problem.width)])


def _samples(problem: Problem, second: bool) -> Iterator[tuple[Scalar, Case]]:
    for s, weight in enumerate(state_weights(problem)):
        draws = [
            (p, _features(problem, t), to_float(reward), to_float(rho))
            for p, rho, t, reward in (steps(problem)[s] if weight else ())
        ]
        phi = _features(problem, s)
        for first, other in product(draws, draws if second else [None]):
            drawn = zip((*FIRST_SAMPLE, *_SECOND), (*first[1:], *(other or first)[1:]), strict=True)
            sample = {"phi": phi, **dict(drawn)}
            yield weight * first[0] * (other[0] if other else ONE), sample


def mean_over_outcomes(inner: Subject, problem: Problem, theta: Floats, w: Floats | None) -> Trial:
    """With `w` None, it is the one that the auxiliary recursion converges to."""
    if w is None and (inner.takes_all or "w" in inner.asked):
        w = np.array(list(map(to_float, fit_residual(problem, exactly(theta))[1].vector())))
    shared = {"theta": theta, "w": w, "gamma": to_float(problem.mdp.gamma)}
    second = not inner.asked.isdisjoint(_SECOND)
    chances, trials = [], []
    for chance, sample in _samples(problem, second):
        trial = inner.run(sample | shared)
        if not second and not inner.asked.isdisjoint(_SECOND):  # it read a second sample only now
            return mean_over_outcomes(inner, problem, theta, w)
        if trial.output is None or trial.changes or not np.isfinite(trial.output).all():
            return trial
        chances.append(chance)
        trials.append(trial)
    outputs = [trial.output for trial in trials if trial.output is not None]
    if len({output.shape for output in outputs}) > 1:
        return Trial({}, unreadable="its shape changes from one sample to another")
    columns = exactly(np.array(outputs).reshape(len(outputs), -1).T)
    mean = np.reshape([to_float(dot(chances, column)) for column in columns], outputs[0].shape)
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
    problem = complete(problem)
    inner = sampled_subject(function, Options(dtype=dtype, array=array))
    trial = mean_over_outcomes(
        inner, problem, _weights(problem, theta), None if w is None else _weights(problem, w)
    )
    if trial.error is not None:
        raise trial.error
    if trial.output is None:
        raise InvalidInput(f"The function does not return an array of numbers: {trial.unreadable}.")
    if trial.changes:
        raise InvalidInput(f"The function overwrites its input {' and '.join(trial.changes)}.")
    return trial.output


def complete(model: Problem) -> Problem:
    problem = as_problem(model)
    require_plain(problem)
    _ = problem.chain, state_weights(problem), feature_rows(problem)  # each says what it lacks
    return problem


def _weights(problem: Problem, given: Any) -> Floats:
    vector = read_theta(problem, given)
    require_numbers(symbols_of(vector))
    return np.array(list(map(to_float, vector)))
