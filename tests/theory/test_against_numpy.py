"""Every quantity against an independent NumPy implementation, on random models."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sympy import Rational

import symbell as sb
from tests.support import seeded
from tests.theory.cases import POINT, cases, number
from tests.theory.reference import affine

KINDS = pytest.mark.parametrize("kind", ["rational", "symbolic", "roots"])
WEIGHTS = [Rational(3, 2), Rational(-2, 3), Rational(5, 7), Rational(1, 4)]
OBJECTIVES = ["msve", "msbe", "mspbe", "mstde", "td_variance"]


def close(found, expected):
    np.testing.assert_allclose(np.ravel(found), np.ravel(expected), rtol=1e-7, atol=1e-8)
    assert np.size(found) == np.size(expected)


def column(table, point=POINT):
    return [number(x, point) for x in table.values()]


def rows_close(table, expected):
    for row, numbers in zip(table.values(), expected, strict=True):
        close(column(row), numbers)


def weighted(case):
    """Whether the weighting exists; symbell must refuse exactly where it does not."""
    if case.reference.d is None:
        with pytest.raises(sb.InvalidModel, match="weighting"):
            sb.weighting(case.problem)
    return case.reference.d is not None


def weights_of(case, in_symbols):
    """What to pass as theta, the point that includes it, and the floats."""
    chosen = WEIGHTS[: len(case.problem.theta)]
    point = POINT | dict(zip(case.problem.theta, chosen, strict=True))
    return None if in_symbols else chosen, point, np.array(chosen, dtype=float)


@KINDS
@seeded(40)
@given(data=st.data())
def test_values(kind, data):
    case = data.draw(cases(kind))
    problem, reference = case.problem, case.reference
    v, (P, r) = reference.value(), reference.chain()
    close(column(sb.value(problem)), v)
    rows_close(sb.q(problem), reference.q(v))
    rows_close(sb.advantage(problem), [q - x for q, x in zip(reference.q(v), v, strict=True)])
    close(number(sb.expected_return(problem)), reference.start @ v)
    rows_close(sb.transition_matrix(problem), P)
    close(column(sb.expected_reward(problem)), r)
    vector = WEIGHTS[: reference.n]
    floats = np.array(vector, dtype=float)
    close(column(sb.bellman_operator(problem, vector)), r + reference.gamma * P @ floats)
    close(column(sb.optimality_operator(problem, vector)), list(map(max, reference.q(floats))))


@KINDS
@seeded(40)
@given(data=st.data())
def test_optimal_values(kind, data):
    case = data.draw(cases(kind))
    problem = case.problem.subs({s: POINT[s] for s in case.problem.symbols})
    best = case.reference.optimal_value()
    returns = case.reference.q(best)
    close(column(sb.optimal_value(problem)), best)
    rows_close(sb.optimal_q(problem), returns)
    ties = [tuple(f"a{a}" for a in np.flatnonzero(q > q.max() - 1e-9)) for q in returns]
    assert list(sb.optimal_actions(problem).values()) == ties
    close(column(sb.value(problem.replace(policy=sb.optimal_policy(problem)))), best)


@KINDS
@seeded(50)
@given(data=st.data(), in_symbols=st.booleans())
def test_the_three_errors(kind, data, in_symbols):
    case = data.draw(cases(kind))
    problem, reference = case.problem, case.reference
    given_theta, point, theta = weights_of(case, in_symbols)
    close(column(sb.approximate_value(problem, given_theta), point), reference.features @ theta)
    close(column(sb.bellman_residual(problem, given_theta), point), reference.residual(theta))
    close(column(sb.td_variance_by_state(problem, given_theta), point), reference.variances(theta))
    for s, law in sb.td_error_distribution(problem, given_theta).items():
        pairs = [(number(p), number(x, point)) for x, p in law.items()]
        for t in (0, 0.3, 1.1):  # the characteristic function
            expected = sum(p * np.exp(1j * t * x) for p, x, _ in reference.deltas(theta, s))
            close(sum(p * np.exp(1j * t * x) for p, x in pairs), expected)
    if not weighted(case):
        return
    close(column(sb.weighting(problem)), reference.d)
    projection, projected = sb.projection(problem), sb.projected_residual(problem, given_theta)
    for s, determined in enumerate(reference.determined):
        if determined:
            close(column(projection[s]), reference.projection[s])
            close(number(projected[s], point), reference.projection[s] @ reference.residual(theta))
        else:
            assert set(projection[s].values()) == {projected[s]} == {None}


@KINDS
@seeded(40)
@given(data=st.data(), in_symbols=st.booleans())
def test_objectives_and_gradients(kind, data, in_symbols):
    case = data.draw(cases(kind))
    if not weighted(case):
        return
    reference = case.reference
    given_theta, point, theta = weights_of(case, in_symbols and kind != "roots")

    def exact(name):
        return number(getattr(sb, name)(case.problem, given_theta), point)

    for name in OBJECTIVES:
        close(exact(name), getattr(reference, name)(theta))
        close(exact(f"{name}_gradient"), reference.gradient(name, theta))
    one, two = reference.one_successor(theta), reference.two_successors(theta)
    close(exact("one_successor_gradient"), reference.d @ one)
    close(exact("two_successor_gradient"), reference.d @ two)
    close(exact("double_sampling_bias"), reference.d @ one - reference.gradient("msbe", theta))
    close(column(sb.double_sampling_bias_by_state(case.problem, given_theta), point), one - two)
    close(exact("expected_td_update"), reference.td_update(theta))
    close(exact("expected_semi_gradient"), -2 * reference.td_update(theta))


def assert_solves(solution, matrix, right, theta):
    """The solution is the whole set: it solves the system, with as many free weights as it may."""
    rank = np.linalg.matrix_rank(matrix, 1e-9)
    assert solution.exists == (
        np.linalg.matrix_rank(np.column_stack([matrix, right]), 1e-9) == rank
    )
    if solution.exists:
        assert len(solution.free) == len(theta) - rank
        point = POINT | dict(zip(theta, WEIGHTS, strict=False))
        close(matrix @ number(solution.matrix(), point), right)


@KINDS
@seeded(40)
@given(data=st.data())
def test_systems_and_their_solutions(kind, data):
    case = data.draw(cases(kind))
    if not weighted(case):
        return
    problem, reference, k = case.problem, case.reference, len(case.problem.theta)
    A, b = affine(lambda theta: -reference.td_update(theta), k)
    close(number(sb.td_matrix(problem)), A)
    close(number(sb.td_vector(problem)), b)
    close(number(sb.gram_matrix(problem)), reference.features.T * reference.d @ reference.features)
    assert_solves(sb.td_fixed_point(problem), A, b, problem.theta)
    for name in OBJECTIVES:
        system = affine(partial(reference.gradient, name), k)
        assert_solves(getattr(sb, f"{name}_minimizer")(problem), *system, problem.theta)


@seeded(150)
@given(
    data=st.data(), name=st.sampled_from(["value", "weighting", "td_fixed_point", "msbe_minimizer"])
)
def test_a_closed_form_holds_wherever_its_conditions_do(data, name):
    """Edge values make systems singular and chains fall apart; the conditions must notice."""
    case = data.draw(cases("symbolic"))
    edges = {"gamma": ["0", "1/2", "2/3"], "p": ["0", "1", "1/2"], "x": ["0", "1", "-1", "1/2"]}
    point = {s: Rational(data.draw(st.sampled_from(edges[s.name]))) for s in case.problem.symbols}
    if name != "value" and not weighted(case):
        return
    general = getattr(sb, name)(case.problem)
    if any(condition.xreplace(point) == 0 for condition in general.conditions):
        with pytest.raises(sb.InvalidInput, match="holds only where"):
            general.subs(point)
    else:
        assert general.subs(point) == getattr(sb, name)(case.problem.subs(point))
