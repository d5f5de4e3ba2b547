"""Gradients in θ of the objectives, and the means of their sampled estimates.

∇δ = γ∇V_θ(s′) − ∇V_θ(s). Every gradient here is Σ_t c(t) ∇V_θ(t) for some coefficients c over
states, so each formula finds c, and the features enter last. No objective has a factor ½, so
every gradient has a factor 2.
"""

from __future__ import annotations

from symbell.exact.matrices import Matrix, Row, Vector, combine, dense, product
from symbell.exact.scalar import ONE, Scalar
from symbell.model.labels import Label
from symbell.model.problem import Problem, feature_rows, state_weights
from symbell.theory.objectives import value_errors
from symbell.theory.quantity import quantity
from symbell.theory.residuals import estimates, fit_residual, residuals, td_errors
from symbell.theory.values import per_state


def _along_features(problem: Problem, coefficients: Row) -> Vector:
    """Σ_t c(t) ∇V_θ(t)."""
    return dense(product([coefficients], feature_rows(problem))[0], problem.width)


def _weighted(problem: Problem, by_state: Matrix) -> Vector:
    """The mean under d, given the coefficients for each state."""
    return _along_features(problem, combine(zip(state_weights(problem), by_state, strict=True)))


def _own_state(factors: Vector) -> Matrix:
    """The coefficients of x(s)·∇V_θ(s)."""
    return [{s: x} for s, x in enumerate(factors)]


def _times_mean_slope(problem: Problem, factors: Vector) -> Matrix:
    """The coefficients of 2·x(s)·E[∇δ | s]."""
    gamma = problem.mdp.gamma
    return [
        combine([(2 * gamma * x, successors), (-2 * x, {s: ONE})])
        for s, (x, successors) in enumerate(zip(factors, problem.chain.transition, strict=True))
    ]


def _one_successor(problem: Problem, theta: Vector) -> Matrix:
    """The coefficients of E[2δ∇δ | s]."""
    n, gamma = len(problem.mdp.states), problem.mdp.gamma
    rows = zip(problem.chain.outcomes, td_errors(problem, theta), strict=True)
    result = []
    for s, (outcomes, errors) in enumerate(rows):
        terms: list[tuple[Scalar, Row]] = []
        for (p, successor, _), delta in zip(outcomes, errors, strict=True):
            terms.append((delta, {s: -2 * p}))
            if successor < n:
                terms.append((delta, {successor: 2 * gamma * p}))
        result.append(combine(terms))
    return result


def _two_successors(problem: Problem, theta: Vector) -> Matrix:
    """The coefficients of 2·E[δ | s]·E[∇δ | s]."""
    return _times_mean_slope(problem, residuals(problem, theta))


def _bias(problem: Problem, theta: Vector) -> Matrix:
    """The coefficients of 2·Cov(δ, ∇δ | s) = 2γ·E[(δ − E[δ | s]) ∇V_θ(s′) | s]."""
    n, twice = len(problem.mdp.states), 2 * problem.mdp.gamma
    rows = zip(
        problem.chain.outcomes, td_errors(problem, theta), residuals(problem, theta), strict=True
    )
    return [
        combine(
            (delta - mean, {t: twice * p})
            for (p, t, _), delta in zip(outcomes, errors, strict=True)
            if t < n
        )
        for outcomes, errors, mean in rows
    ]


@quantity("∇MSVE")
def msve_gradient(problem: Problem, theta: Vector) -> Vector:
    """∇MSVE = 2·E[(V_θ − V^π) ∇V_θ].

    >>> msve_gradient(examples.load("ve_one_state"))
    Matrix([[2*theta1 - 2]])
    """
    return _weighted(problem, _own_state([2 * x for x in value_errors(problem, theta)]))


@quantity("∇MSBE")
def msbe_gradient(problem: Problem, theta: Vector) -> Vector:
    """∇MSBE = 2·E[E[δ | s] E[∇δ | s]].

    >>> msbe_gradient(examples.load("w_to_2w"))
    Matrix([[2*theta1*(2*gamma - 1)**2]])
    """
    return _weighted(problem, _two_successors(problem, theta))


@quantity("∇MSPBE")
def mspbe_gradient(problem: Problem, theta: Vector) -> Vector:
    """∇MSPBE = −2Aᵀw = 2·E[(φᵀw) ∇δ], with Cw = E[δφ].

    >>> mspbe_gradient(examples.load("emphatic_two_state"))
    Matrix([[4*theta1/125]])
    """
    fitted = estimates(problem, fit_residual(problem, theta)[1].vector())
    return _weighted(problem, _times_mean_slope(problem, fitted))


@quantity("∇E[δ²]")
def mstde_gradient(problem: Problem, theta: Vector) -> Vector:
    """∇E[δ²] = 2·E[δ∇δ].

    >>> mstde_gradient(examples.load("a_split"), ["1/2", 1, 0]).T
    Matrix([[0, 1/4, -1/4]])
    """
    return _weighted(problem, _one_successor(problem, theta))


@quantity("E[∇δ²] − ∇MSBE")
def double_sampling_bias(problem: Problem, theta: Vector) -> Vector:
    """E[∇δ²] − ∇MSBE: the error of using one successor for both factors of ∇MSBE.

    >>> double_sampling_bias(examples.load("a_split")).T
    Matrix([[0, theta2/4 - theta3/4, -theta2/4 + theta3/4]])
    """
    return _weighted(problem, _bias(problem, theta))


@quantity("2·Cov(δ, ∇δ | s)", uses="policy")
def double_sampling_bias_by_state(problem: Problem, theta: Vector) -> dict[Label, Vector]:
    """The bias given each state, not weighted: its mean under d is `double_sampling_bias`.

    >>> double_sampling_bias_by_state(examples.load("a_split"), [0, 1, 0])["A"].T
    Matrix([[0, 1/2, -1/2]])
    """
    rows = product(_bias(problem, theta), feature_rows(problem))
    return per_state(problem, [dense(row, problem.width) for row in rows])


@quantity("∇E[Var(δ | s)], which is the double-sampling bias")
def td_variance_gradient(problem: Problem, theta: Vector) -> Vector:
    """The gradient of `td_variance`. It equals `double_sampling_bias`.

    >>> td_variance_gradient(examples.load("a_split"), [0, 1, 0]).T
    Matrix([[0, 1/4, -1/4]])
    """
    return double_sampling_bias.exact(problem, theta)


@quantity("E[2δ∇δ], with one successor for both factors")
def one_successor_gradient(problem: Problem, theta: Vector) -> Vector:
    """The mean of the estimate 2δ∇δ of ∇MSBE. It is ∇E[δ²] instead.

    >>> one_successor_gradient(examples.load("a_split"), ["1/2", 1, 0]).T
    Matrix([[0, 1/4, -1/4]])
    """
    return mstde_gradient.exact(problem, theta)


@quantity("E[2δ∇δ′], with two independent successors")
def two_successor_gradient(problem: Problem, theta: Vector) -> Vector:
    """The mean of 2δ∇δ′, where δ′ redraws the action and the outcome. It is ∇MSBE.

    >>> two_successor_gradient(examples.load("a_split"), ["1/2", 1, 0]).T
    Matrix([[0, 0, 0]])
    """
    return msbe_gradient.exact(problem, theta)


@quantity("E[δ∇V_θ] = b − Aθ, the direction in which TD(0) moves")
def expected_td_update(problem: Problem, theta: Vector) -> Vector:
    """The mean of TD(0)'s update δ∇V_θ(s), without the step size.

    >>> expected_td_update(examples.load("w_to_2w"))
    Matrix([[theta1*(2*gamma - 1)]])
    """
    return _weighted(problem, _own_state(residuals(problem, theta)))


@quantity("−2·E[δ∇V_θ], the gradient of δ² with its target held constant")
def expected_semi_gradient(problem: Problem, theta: Vector) -> Vector:
    """−2·E[δ∇V_θ(s)], on the scale of the other gradients: −2 times `expected_td_update`.

    >>> expected_semi_gradient(examples.load("w_to_2w"), [1])
    Matrix([[2 - 4*gamma]])
    """
    return [-2 * x for x in expected_td_update.exact(problem, theta)]
