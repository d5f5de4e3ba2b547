"""What formulas ask of a problem: parts that it may lack, and results that are computed once."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import TypeVar

from symbell.errors import InvalidModel
from symbell.exact.matrices import Matrix, Vector, dense
from symbell.exact.scalar import ONE
from symbell.exact.tracking import record, tracking
from symbell.model import weightings
from symbell.model.features import Approximator
from symbell.model.problem import Problem

T = TypeVar("T")


def derived(compute: Callable[[Problem], T]) -> Callable[[Problem], T]:
    """Compute once for each problem, and record the conditions again on every use."""

    @wraps(compute)
    def remembered(problem: Problem) -> T:
        known = vars(problem).setdefault("_derived", {})
        if compute not in known:
            with tracking() as divisors:
                known[compute] = compute(problem), divisors
        result: T = known[compute][0]
        record(known[compute][1])
        return result

    return remembered


@derived
def state_weights(problem: Problem) -> Vector:
    """The diagonal of D."""
    given = problem.weights
    if given is None:
        raise InvalidModel(f"This needs a weighting, and there is no default. {weightings.CHOICES}")
    if not isinstance(given, str):
        return weightings.scaled(given)
    if given == "uniform":
        return weightings.scaled([ONE] * len(problem.mdp.states))
    return weightings.distribution(problem.mdp, problem.behavior_chain, given)


def start_distribution(problem: Problem) -> Vector:
    if problem.mdp.initial is None:
        raise InvalidModel("This needs `start`: a state, or a table of state = probability.")
    return dense(problem.mdp.initial, len(problem.mdp.states))


def feature_rows(problem: Problem) -> Matrix:
    """The rows of Φ."""
    if isinstance(problem.approximation, Approximator):
        raise InvalidModel(
            "This is defined for linear `features` only, and the problem has an `approximator`."
        )
    if problem.phi is None:
        raise InvalidModel('This needs `features`: a list for each state, or "tabular".')
    return problem.phi
