import pickle

import mpmath
import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from sympy import Rational

import symbell as sb
from symbell.theory.guarantees import stability
from symbell.theory.learners import LEARNERS as BUILT_IN
from tests.support import cli, cli_json, expr, seeded
from tests.theory.cases import cases
from tests.theory.test_learners import LEARNERS, dynamics

gamma, epsilon, p = sympy.symbols("gamma epsilon p")


def verdict(problem, learner="td"):
    return stability.stability(problem, BUILT_IN[learner])


def converges_in_floats(M, c):
    """From eigenvalues and ranks, which is safe for small models with short entries."""
    eigenvalues, rank = np.linalg.eigvals(M), np.linalg.matrix_rank(M, 1e-9)
    solvable = np.linalg.matrix_rank(np.column_stack([M, c]), 1e-9) == rank
    return solvable and (eigenvalues.real > 1e-7).sum() == rank


@seeded(120)
@given(data=st.data(), kind=st.sampled_from(["rational", "roots"]))
def test_td_stability_against_eigenvalues(data, kind):
    case = data.draw(cases(kind, ["table"]))
    if not case.problem.symbols:
        assert verdict(case.problem).stable == converges_in_floats(*dynamics(case.reference, "td"))


@pytest.mark.parametrize("learner", LEARNERS)
@seeded(25)
@given(data=st.data())
def test_the_theorems_agree_with_the_general_decision(learner, data):
    case = data.draw(cases("rational"))
    if case.reference.d is not None:
        quick = verdict(case.problem, learner).stable
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(stability, "_by_theorem", lambda *_: None)
            assert verdict(case.problem, learner).stable is quick


def test_baird():
    found = cli_json("guarantees", "baird")
    assert {name: x["stable"] for name, x in found.items()} == dict.fromkeys(LEARNERS, True) | {
        "td": False
    }
    assumptions = found["td"]["assumptions"]
    assert [name for name, x in assumptions.items() if x["holds"] is False] == [
        "independent features",
        "on-policy weighting",
    ]
    assert (
        "(-1/2, -1/2, -1/2, -1/2, -1/2, -1/2, -2, 1)"
        in assumptions["independent features"]["detail"]
    )
    assert "ρ is at most 7" in assumptions["bounded moments"]["detail"]
    assert (
        "no step size converges"
        in cli("guarantees", "baird", "--learner", "tdc", "--ratio", "0.1")[1]
    )


@pytest.mark.parametrize(
    ("name", "learner"),
    [
        ("baird", "tdc"),
        ("baird", "gtd2"),
        ("boyan_chain", "td"),
        ("sutton2009_walk_dependent", "td"),
    ],
)
def test_step_sizes_and_rates_against_numpy(name, learner):
    problem = sb.examples.load(name)
    report = sb.guarantees(problem, learner, ratio=10)[learner]
    M = np.array(sb.dynamics_matrix(problem, learner), dtype=float)
    M[len(problem.theta) :] *= 10
    eigenvalues = np.array([x for x in np.linalg.eigvals(M) if abs(x) > 1e-10])

    def rate(alpha):
        return np.abs(1 - alpha * eigenvalues).max()

    largest, best = float(report.largest_step), float(report.rates.step)
    assert rate(0.9999 * largest) < 1 < rate(1.0001 * largest)
    assert float(report.rate) == pytest.approx(rate(best), abs=1e-12)
    assert rate(best) < min(rate(0.999 * best), rate(1.001 * best))
    assert float(
        sb.guarantees(problem, learner, alpha=0.01, beta=0.1)[learner].rate
    ) == pytest.approx(rate(0.01))


def test_a_margin_that_floats_cannot_see():
    problem, tiny = sb.examples.load("w_to_2w"), Rational(1, 10**40)
    assert [verdict(problem.subs(gamma=Rational(1, 2) + x)).stable for x in (-tiny, 0, tiny)] == [
        True,
        True,
        False,
    ]


@pytest.mark.parametrize(
    ("matrix", "offset", "stable"),
    [
        ([[0, 1], [-1, 0]], [0, 0], False),  # circles for ever
        ([[0, 1], [0, 0]], [0, 0], False),  # a defective zero
        ([[1, 0], [0, 0]], [0, 1], False),  # no fixed point
        ([[1, 1], [0, 0]], [5, 0], True),
        ([[1, 9], [0, 1]], [0, 1], True),
    ],
)
def test_the_edge_of_stability(matrix, offset, stable):
    def update(theta):
        return offset - np.array(matrix) @ theta

    assert sb.guarantees(sb.examples.load("be_two_states"), update)["update"].stable is stable


def test_one_symbol_gives_the_exact_region():
    assert cli_json("guarantees", "w_to_2w")["td"]["stable"] == "gamma <= 1/2"
    fixed = sb.examples.load("tsitsiklis_van_roy").subs(gamma="9/10")
    assert verdict(fixed).stable == (epsilon >= Rational(1, 9))
    # At the pole of Kolter's example A is 0 and b is not.
    assert verdict(sb.examples.load("kolter2011").subs(epsilon="1/100")).stable.rel_op in "<>"


@seeded(40)
@given(data=st.data(), keep=st.sampled_from(["gamma", "p", "x"]))
def test_a_region_agrees_with_the_decision_at_points(data, keep):
    problem = data.draw(cases("symbolic", ["table", "uniform"])).problem
    problem = problem.subs({s: "8/9" for s in problem.symbols if s.name != keep})
    region = sympy.sympify(verdict(problem).stable)
    for x in ("0", "1/10", "1/2", "2/3", "19/20") if problem.symbols else ():
        expected = verdict(problem.subs({keep: x})).stable
        assert bool(region.subs(problem.symbols[0], Rational(x))) is expected


def test_a_boundary_that_is_an_algebraic_number():
    def update(theta, gamma):
        return (gamma**3 + gamma - 1) * theta

    region = sb.guarantees(sb.examples.load("w_to_2w"), update)["update"].stable
    assert region.rel_op == "<="
    assert float(region.rhs) == pytest.approx(0.6823278038280193)


def test_two_symbols_give_polynomial_conditions():
    found = cli_json("guarantees", "tsitsiklis_van_roy")["td"]
    region = expr(found["stable"])
    assert region.lhs == gamma
    assert region.rel_op == "<"
    assert sympy.cancel(region.rhs - 5 / (6 - 4 * epsilon)) == 0
    assert found["conditions"] == ["4*epsilon*gamma - 6*gamma + 5"]


def test_witnesses_of_missing_coverage():
    problem = sb.examples.load("emphatic_two_state").replace(behavior={"s1": "left", "s2": "left"})
    assumptions = sb.guarantees(problem)["tdc"].assumptions
    assert assumptions["coverage of actions"].detail == "the behaviour never takes 'right' in 's1'"
    assert "'s2' enters the target of 's1'" in assumptions["coverage of states"].detail


@pytest.mark.parametrize(
    ("problem", "failed"),
    [
        (sb.examples.load("spiral"), "linear features"),
        (sb.examples.load("baird").replace(policy=None), "fixed policy"),
    ],
)
def test_guarantees_are_declined_with_the_reason(problem, failed):
    report = sb.guarantees(problem)["td"]
    assert report.stable is None
    assert report.assumptions[failed].holds is False
    assert report.to_json()["stable"] == "undecided"
    assert failed in repr(report)


@pytest.mark.parametrize(
    ("alpha", "holds"),
    [
        ("1/t^(2/3)", True),
        ("1/t", True),
        ("10/(100 + t)", True),
        ("1/t^0.51", True),
        ("1/((t + 1)*log(t + 1))", True),
        ("1/(sqrt(t)*log(t + 1))", True),
        ("1/sqrt(t)", False),
        ("1/t^1.01", False),
        ("1/(t*log(t + 1)^2)", False),
        ("0.1", False),
        ("0.99^t", False),
        ("-1/t", False),
        ("(2 + sin(t))/t", None),
    ],
)
def test_robbins_monro(alpha, holds):
    report = sb.guarantees(sb.examples.load("ve_one_state"), "td", alpha=alpha)["td"]
    assert report.assumptions["Robbins–Monro for α"].holds is holds


@pytest.mark.parametrize(("beta", "holds"), [("1/t^(2/3)", True), ("10/t", False)])
def test_two_time_scales(beta, holds):
    report = sb.guarantees(sb.examples.load("ve_one_state"), "tdc", alpha="1/t", beta=beta)["tdc"]
    assert report.assumptions["two time scales"].holds is holds


@seeded(30)
@given(data=st.data())
def test_a_bound_that_is_shown_holds(data):
    case = data.draw(cases("rational"))
    if case.reference.d is None:
        return
    for report in sb.guarantees(case.problem, ["td", "two-successor"]).values():
        assert report.bounds or not report.fixed_point
        assert all(error <= bound for error, bound in report.bounds.values())
        if case.reference.weighting == "stationary" and case.problem.behavior is None:
            assert len(report.bounds) >= 3


def test_no_bound_in_the_weighted_norm_is_shown_off_policy():
    problem = sb.examples.load("kolter2011").subs(epsilon="1/100", p="68/100")
    report = sb.guarantees(problem, "td")["td"]
    least = sb.msve(problem, sb.msve_minimizer(problem))
    assert sb.msve(problem, report.fixed_point) > least / (1 - Rational(99, 100) ** 2)
    assert not any("MSVE" in statement for statement in report.bounds)


def test_an_assumption_that_holds_for_most_values_says_where_it_may_not():
    assumptions = sb.guarantees(sb.examples.load("w_to_2w"))["tdc"].assumptions
    assert assumptions["A is invertible"].detail == "where 2*gamma - 1 ≠ 0"


def test_reports_can_be_pickled():
    found = sb.guarantees(sb.examples.load("baird"))
    assert repr(pickle.loads(pickle.dumps(found))) == repr(found)


def test_a_fixed_point_is_given_where_rates_are_not():
    mdp = sb.MDP([(0, "l", 0, 1, 1), (0, "r", 1, 1, 0)], discount=0.5, terminal=[1])
    problem = sb.Problem(
        mdp, policy=[sb.softmax({"l": 1, "r": 0})], features=[1], weighting="uniform"
    )
    assert sb.guarantees(problem, "td")["td"].fixed_point == (2 * sympy.E / (2 + sympy.E),)


@pytest.mark.parametrize("feature", ["1e300", "cos(2)", "exp(-1/2)"])
def test_the_largest_step_with_awkward_features(feature):
    # Each state ends the episode, so M = ΦᵀΦ/3, whose eigenvalues are real.
    mdp = sb.MDP([(s, None, 3, 1, 1) for s in range(3)], discount=1, terminal=[3])
    rows = [[1, 0, feature], [0, 1, 0], [0, 1, 1]]
    problem = sb.Problem(mdp, features=dict(enumerate(rows)), weighting="uniform")
    phi = mpmath.matrix(sympy.Matrix(rows).evalf(30).tolist())
    expected = 2 / max(mpmath.eigsy(phi.T * phi / 3, eigvals_only=True))
    assert abs(sb.guarantees(problem, "td")["td"].largest_step / expected - 1) < 1e-13
