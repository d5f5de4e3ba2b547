"""Random small problems, each with its floating-point twin."""

from dataclasses import dataclass

import numpy as np
import sympy
from hypothesis import strategies as st
from sympy import Rational

import symbell as sb
from tests.theory.reference import Reference

GAMMA, P, X = sympy.symbols("gamma p x")
POINT = {GAMMA: Rational(13, 17), P: Rational(7, 19), X: Rational(-11, 7)}


@dataclass(repr=False)
class Case:
    problem: sb.Problem
    reference: Reference

    def __repr__(self):
        return repr(self.reference)


def number(x, point=POINT):
    """A SymPy result as floats, at the point that the symbols stand for."""
    if isinstance(x, sympy.MatrixBase):
        return np.array(x.xreplace(point).evalf(30).tolist(), dtype=float)
    return float(sympy.sympify(x).xreplace(point).evalf(30))


@st.composite
def cases(draw, kind, weightings=("stationary", "visitation", "discounted", "uniform", "table")):
    """`kind` is "rational", "symbolic" or "roots"."""
    special = {"rational": None, "symbolic": X, "roots": sympy.sqrt(2)}[kind]
    share = {"symbolic": P, "roots": 1 / sympy.sqrt(3)}.get(kind)

    def entry():
        x = Rational(draw(st.integers(-3, 3)), draw(st.integers(1, 2)))
        return x + special if special is not None and draw(st.integers(0, 5)) == 5 else x

    def distribution(size):
        weights = draw(st.lists(st.integers(0, 3), min_size=size, max_size=size))
        weights[0] += not any(weights)
        row = [Rational(w, sum(weights)) for w in weights]
        if share is not None and size > 1 and draw(st.integers(0, 2)) == 2:
            row[:2] = (row[0] + row[1]) * share, (row[0] + row[1]) * (1 - share)
        return row

    n, k = draw(st.integers(1, 4)), draw(st.integers(1, 3))
    weighting = draw(st.sampled_from(weightings))
    ends = weighting == "visitation" or (weighting != "stationary" and draw(st.booleans()))
    periodic = draw(st.integers(0, 4)) == 4

    def successor(s):
        return (s + 1) % (n + ends) if periodic else draw(st.integers(0, n - 1 + ends))

    outcomes = [
        [
            [(p, successor(s), entry()) for p in distribution(draw(st.integers(1, 3)))]
            for _ in range(draw(st.integers(1, 2)))
        ]
        for s in range(n)
    ]
    policy = [distribution(len(choices)) for choices in outcomes]
    behavior = [distribution(len(choices)) for choices in outcomes] if draw(st.booleans()) else None
    discounts = [Rational(9, 10), Rational(1, 2), 0] + [GAMMA] * 3 * (kind != "rational")
    discount, start = draw(st.sampled_from(discounts)), distribution(n)
    features = [[entry() for _ in range(k)] for _ in range(n)]
    if draw(st.integers(0, 3)) == 3:
        features = [[2 * row[0], *row] for row in features]
    weighting = [3 * x for x in distribution(n)] if weighting == "table" else weighting

    rows = [
        (s, f"a{a}", t, p, r)
        for s, choices in enumerate(outcomes)
        for a, row in enumerate(choices)
        for p, t, r in row
    ]

    def named(table):
        return table and {s: {f"a{a}": p for a, p in enumerate(x)} for s, x in enumerate(table)}

    def floats(table):
        return [floats(x) for x in table] if isinstance(table, list) else number(table)

    problem = sb.Problem(
        sb.MDP(rows, discount=discount, terminal=[n], start=start),
        policy=named(policy),
        behavior=named(behavior),
        features=features,
        weighting=weighting,
    )
    reference = Reference(
        [
            [[(number(p), t, number(r)) for p, t, r in row] for row in choices]
            for choices in outcomes
        ],
        floats(policy),
        floats(behavior or policy),
        number(discount),
        np.array(floats(start)),
        np.array(floats(features)),
        weighting if isinstance(weighting, str) else floats(weighting),
    )
    return Case(problem, reference)
