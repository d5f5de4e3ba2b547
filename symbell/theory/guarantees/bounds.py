"""The standard bounds on the value error, each beside the true error, where it applies."""

from __future__ import annotations

from dataclasses import dataclass

from symbell.exact.functions import maximum
from symbell.exact.matrices import Vector
from symbell.exact.scalar import Scalar, is_zero
from symbell.model.derived import derived
from symbell.model.problem import Problem
from symbell.theory.gradients import expected_td_update, msbe_gradient
from symbell.theory.guarantees.assumptions import on_policy
from symbell.theory.objectives import msbe, msve, value_errors
from symbell.theory.residuals import residuals
from symbell.theory.solutions import msve_minimizer, representative


@dataclass(frozen=True)
class Bound:
    """`error` ≤ `bound`; or, where an assumption fails, no bound and the `obstacle`."""

    statement: str
    error: Scalar
    bound: Scalar | None
    obstacle: str | None = None


def _largest(xs: Vector) -> Scalar:
    return maximum([*xs, *(-x for x in xs)])


@derived
def _least_error(problem: Problem) -> Scalar:
    return msve.exact(problem, representative(msve_minimizer.exact(problem)))


def bounds_at(problem: Problem, theta: Vector) -> list[Bound]:
    """Those that hold at any θ, and those for a TD fixed point or an MSBE minimiser if θ is one."""
    gamma, error = problem.mdp.gamma, msve.exact(problem, theta)
    undiscounted = "the discount is 1" if problem.mdp.undiscounted else None
    weighted = {
        True: None,
        False: "the weighting is off-policy",
        None: "the weighting may be off-policy",
    }
    obstacle = undiscounted or weighted[on_policy(problem).holds]

    def bound(statement: str, top: Scalar, bottom: Scalar) -> Bound:
        return Bound(statement, error, None if obstacle else top / bottom, obstacle)

    least = _least_error(problem)
    result = []
    if all(map(is_zero, expected_td_update.exact(problem, theta))):
        result.append(bound("MSVE ≤ min MSVE/(1 − γ²)", least, 1 - gamma**2))
    if all(map(is_zero, msbe_gradient.exact(problem, theta))):
        top = (1 + gamma) ** 2 * least
        result.append(bound("MSVE ≤ min MSVE·(1 + γ)²/(1 − γ)²", top, (1 - gamma) ** 2))
    result.append(bound("MSVE ≤ MSBE/(1 − γ)²", msbe.exact(problem, theta), (1 - gamma) ** 2))
    widest = None if undiscounted else _largest(residuals(problem, theta)) / (1 - gamma)
    statement = "max|V_θ − V^π| ≤ max|T^π V_θ − V_θ|/(1 − γ)"
    return [*result, Bound(statement, _largest(value_errors(problem, theta)), widest, undiscounted)]
