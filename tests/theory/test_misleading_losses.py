"""Policy gradients, missing data, continuous states, and the search for examples."""

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from sympy import Rational, sqrt

import symbell as sb
from tests.support import all_same, same, seeded
from tests.theory.cases import cases
from tests.theory.test_against_numpy import close

gamma, h, p, x = sympy.symbols("gamma h p x")


@seeded(25)
@given(data=st.data(), soft=st.booleans())
def test_policy_gradients(data, soft):
    problem = data.draw(cases("rational")).problem
    if not problem.mdp.has_choice:
        return
    shares = [
        sb.softmax({"a0": (s + 1) * h, "a1": p * s}) if soft else {"a0": h, "a1": 1 - h}
        for s in range(4)
    ]
    policy = {s: shares[s] for s, actions in problem.mdp.actions.items() if len(actions) > 1}
    problem, point = problem.replace(policy=policy), {h: Rational(1, 3), p: Rational(1, 5)}
    J, gradient = sb.expected_return(problem), sb.policy_gradient(problem)
    for unknown in problem.symbols:
        close(float(gradient[unknown.name].xreplace(point)), float(J.diff(unknown).xreplace(point)))
    assert sb.critic_gradient(problem, sb.q(problem)) == gradient
    assert sb.critic_gradient(problem, sb.value(problem)) == gradient
    if not soft:
        assert set(sb.critic_gradient_error(problem, sb.compatible_critic(problem)).values()) == {0}


def test_the_short_corridors_best_policy():
    problem = sb.examples.load("short_corridor")
    assert 2 - sqrt(2) in sympy.solve(sb.policy_gradient(problem)["p"])
    assert same(sb.expected_return(problem.subs(p="2 - sqrt(2)")), -6 - 4 * sqrt(2))


def test_a_compatible_critic_is_enough_though_its_loss_is_large():
    problem = sb.examples.load("short_corridor")
    problem = problem.replace(
        policy=dict.fromkeys(problem.mdp.states, sb.softmax({"right": h, "left": 0}))
    )
    critic = sb.compatible_critic(problem)
    assert sb.critic_gradient_error(problem, critic) == {"h": 0}
    assert sb.critic_loss(problem, critic).subs(h, 0) > 100


def test_a_small_loss_with_a_gradient_that_points_downhill():
    problem, slope = sb.examples.load("misleading_critic"), sympy.exp(h) / (1 + sympy.exp(h)) ** 2
    assert sb.critic_loss(problem, [1]) == Rational(2, 100) ** 2
    assert same(sb.policy_gradient(problem)["h"], slope / 50)
    assert same(sb.critic_gradient(problem, [1])["h"], -slope / 50)


def test_a_symbol_in_both_policy_and_dynamics_is_refused():
    with pytest.raises(sb.InvalidModel, match="both the policy and the MDP"):
        sb.policy_gradient(sb.examples.load("misleading_critic").subs(gamma="h"))


def test_no_bellman_error_on_the_data_and_any_value_error():
    C = sympy.Symbol("C")
    mdp = sb.MDP([("s0", "a", "s1", 1, 0), ("s1", "a", "s1", 1, 0)], discount=gamma)
    found = sb.extrapolation(mdp, [("s0", "a", "s1", 0)], unseen=C / gamma)
    assert found.error == {"s0": {"a": C}, "s1": {"a": C / gamma}}
    assert list(found.uncovered) == [("s1", "a")]


def test_a_batch_in_the_true_proportions_implies_the_true_values():
    problem = sb.examples.load("silver_student_mdp")
    batch = [(s, a, t, r) for s, a, t, p, r in problem.mdp.transitions for _ in range(5 * p)]
    found = sb.extrapolation(problem, batch)
    assert (found.implied, found.uncovered) == (sb.q(problem), {})


def test_a_skewed_batch():
    batch = [("A", None, "B", 0)] * 3 + [("A", None, "C", 0), ("B", None, "end", 1)]
    found = sb.extrapolation(sb.examples.load("a_split"), batch)
    assert same(found.implied["A"][None], "3/4 + q1/4")
    with pytest.raises(sb.InvalidModel, match=r"row 1: .* cannot happen"):
        sb.extrapolation(sb.examples.load("a_split"), [("A", None, 0, "B")])


def test_the_optimal_linear_controller():
    a = discount = Rational(19, 20)
    b, c, P = -1, Rational(1, 20), (6459 + sqrt(284918681)) / 15200
    F = discount * a * b * P / (1 + discount * b**2 * P)
    model = sb.LinearGaussian(A=a, B=b, K=-F, Q=1, R=1, noise=c**2, discount=discount)
    assert same(sb.value(model), -(P * x**2 + discount * c**2 * P / (1 - discount)))


def test_scalar_gaussian_errors_by_integration():
    a, c, m, s, e, z = sympy.symbols("a c m s e z")
    model = sb.LinearGaussian(
        A=a, Q=1, noise=c**2, discount=gamma, features=[1, x, x**2], weighting=(m, s**2)
    )

    def mean(f, normal):
        terms = sympy.Poly(f, normal).terms()
        return sum(k * sympy.factorial2(n - 1) for (n,), k in terms if n % 2 == 0)

    def V(y):
        return sum(weight * y**i for i, weight in enumerate(model.theta))

    delta = -(x**2) + gamma * V(a * x + c * e) - V(x)
    msbe = mean((mean(delta, e) ** 2).subs(x, m + s * z), z)
    mstde = mean(mean(delta**2, e).subs(x, m + s * z), z)
    assert same(sb.bellman_residual(model), mean(delta, e))
    assert same(sb.msbe(model), msbe)
    assert same(sb.mspbe(model), msbe)  # quadratics are closed under T
    assert same(sb.mstde(model), mstde)
    assert all_same(sb.double_sampling_bias(model), [(mstde - msbe).diff(w) for w in model.theta])
    assert same(sb.approximate_value(model, sb.td_fixed_point(model)), sb.value(model))
    assert sb.msve(model, sb.td_fixed_point(model)) == 0


def test_two_dimensions_against_gauss_hermite():
    A, B, K = np.array([[0.5, 0.25], [-0.5, 0.75]]), np.array([[1], [0.5]]), np.array([[-0.25, 0]])
    Q, noise, theta = np.array([[2, 0.5], [0.5, 1]]), np.array([[1, 0.5], [0.5, 2]]), [1, -2, 0.5]
    features = ["x1^2", "x1*x2 + 1", "x2^3"]
    model = sb.LinearGaussian(
        A=A,
        B=B,
        K=K,
        Q=Q,
        R=3,
        noise=noise,
        discount=0.9,
        features=features,
        weighting="stationary",
    )

    F, covariance, P = A + B @ K, noise, 0 * Q
    for _ in range(500):
        covariance, P = F @ covariance @ F.T + noise, Q + 3 * K.T @ K + 0.9 * F.T @ P @ F
    nodes, shares = np.polynomial.hermite_e.hermegauss(5)
    grid, w = (
        np.stack(np.meshgrid(nodes, nodes), -1).reshape(-1, 2),
        np.outer(shares, shares).ravel() / (2 * np.pi),
    )
    X, shocks = grid @ np.linalg.cholesky(covariance).T, grid @ np.linalg.cholesky(noise).T

    def phi(y):
        return np.stack([y[..., 0] ** 2, y[..., 0] * y[..., 1] + 1, y[..., 1] ** 3], -1)

    reward = -np.einsum("ni,ij,nj->n", X, Q + 3 * K.T @ K, X)
    delta = (reward - phi(X) @ theta)[:, None] + 0.9 * phi((X @ F.T)[:, None] + shocks) @ theta
    true = -np.einsum("ni,ij,nj->n", X, P, X) - 9 * np.trace(P @ noise)
    u = phi(X).T @ (w * (delta @ w))
    close(float(sb.msve(model, theta)), w @ (phi(X) @ theta - true) ** 2)
    close(float(sb.msbe(model, theta)), w @ (delta @ w) ** 2)
    close(float(sb.mstde(model, theta)), w @ delta**2 @ w)
    close(float(sb.mspbe(model, theta)), u @ np.linalg.solve(phi(X).T * w @ phi(X), u))


def test_a_value_that_is_infinite_has_no_closed_form():
    model = sb.LinearGaussian(A="a", Q=1, noise=1, discount="1/4")
    a = model.symbols[0]
    assert [bool(model.convergence.subs(a, n)) for n in (-3, -2, -1, 0, 1, 2, 3)] == [
        0,
        0,
        1,
        1,
        1,
        0,
        0,
    ]
    assert sb.LinearGaussian(A="a", Q=1, noise=1, discount=gamma).convergence == (
        1 - a**2 * gamma > 0
    )
    for n in (2, -3):
        with pytest.raises(sb.InvalidModel, match="infinite"):
            sb.value(model.subs(a=n))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"noise": -1}, "negative eigenvalue"),
        ({"features": ["1/x"]}, "polynomial"),
        ({"features": ["x1^2"]}, "The state is x"),
        ({"Q": [1, 2]}, "1 by 1"),
        ({"A": "x"}, "name the state"),
        ({"A": 1, "weighting": "stationary"}, "not stable"),
        ({"weighting": None}, "needs a weighting"),
    ],
)
def test_bad_continuous_models(change, message):
    parts = {"A": 0.5, "Q": 1, "noise": 1, "discount": 0.5, "features": ["x"], "weighting": (0, 1)}
    with pytest.raises(sb.InvalidModel, match=message):
        sb.msbe(sb.LinearGaussian(**parts | change))


def test_find_gives_a_smallest_tidy_model():
    def differ(problem):
        return sb.msbe_minimizer(problem) != sb.td_fixed_point(problem)

    found = sb.find(differ)
    assert differ(found)
    assert (len(found.mdp.states), len(found.theta)) == (2, 1)
    assert all(p.q <= 4 and abs(r) <= 2 for _, _, _, p, r in found.mdp.transitions)
    assert sb.find(differ) == found


def test_find_does_not_claim_that_there_is_none():
    with pytest.raises(sb.Undecided, match="may exist"):
        sb.find(lambda problem: False, max_states=1, tries=20)
    with pytest.raises(sb.InvalidModel, match="from 0 to 1"):
        sb.find(lambda problem: True, discount=2, max_states=1, tries=20)


def test_a_batch_may_be_an_array_of_floats():
    mdp = sb.MDP([(0, 0, 1, 1, 1)], discount=1, terminal=[1])
    assert sb.extrapolation(mdp, np.array([[0, 0, 1, 0.5]])).implied == {0: {0: Rational(1, 2)}}
