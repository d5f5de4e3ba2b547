"""Reading entries from text, floats and SymPy."""

import random
from decimal import Decimal
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from sympy import Rational, sqrt

from symbell.errors import InvalidInput, SymbellError, TooLarge, Undecided
from symbell.exact.convert import to_sympy
from symbell.exact.reading import read
from symbell.exact.scalar import is_zero
from symbell.exact.signs import approximate, sign, sign_within
from symbell.exact.text import Style
from tests.support import expr, same, seeded

p, q, gamma = sympy.symbols("p q gamma")


def value(entry):
    return to_sympy(read(entry).value)


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ("1 - p^2", 1 - p**2),
        ("-p**2", -(p**2)),
        ("2^3^2", 512),
        ("2^-1", Rational(1, 2)),
        ("1/2/3", Rational(1, 6)),
        ("1 - 2 - 3", -4),
        ("0.1", Rational(1, 10)),
        ("0.3333333333333333", Rational(3333333333333333, 10**16)),
        ("1e-3", Rational(1, 1000)),
        (" .5 ", Rational(1, 2)),
        ("lambda*E*I*pi", sympy.Mul(*sympy.symbols("lambda E I pi"))),
        ("1\u00a0−\u2009γ", 1 - gamma),
        ("½", Rational(1, 2)),
        ("1/½", 2),
        ("−1½", Rational(-3, 2)),
        ("p²·q⁻¹", p**2 / q),
        ("ε₁ × ϵ1", sympy.Symbol("epsilon1") ** 2),
        ("3√2", 3 * sqrt(2)),
        ("sqrt(8)/sqrt(6)", 2 / sqrt(3)),
        ("1/(1 + sqrt(2))", sqrt(2) - 1),
        ("8^(2/3)", 4),
        ("sqrt(p)^2", p),
        ("exp(p + 2*q)/exp(p)", sympy.exp(2 * q)),
        (0.1, Rational(1, 10)),
        (1 / 3, Rational(1, 3)),
        (1 - 0.9, Rational(1, 10)),
        (100 / 3, Rational(100, 3)),
        (0.9999999999, Rational(9999999999, 10**10)),
        (1 - 2**-53, Rational(9999999999999999, 10**16)),
        (1e-20, Rational(1, 10**20)),
        (123456789.123456, Rational(123456789123456, 10**6)),
        (np.float32(0.1), Rational(1, 10)),
        (np.float32(1 / 3), Rational(1, 3)),
        (np.float32(0.123456), Rational(123456, 10**6)),
        (np.array(0.5), Rational(1, 2)),
        (np.int64(2**62), 2**62),
        (Fraction(np.int64(2**62)), 2**62),
        (Decimal("0.25"), Rational(1, 4)),
        (1 - 0.1 * p, 1 - p / 10),
        (sympy.sin(p) ** 2 + sympy.cos(p) ** 2, 1),
        (sympy.pi / 4, sympy.pi / 4),
        ("tanh(-p^12) + tanh(p^12)", 0),
        (sympy.IndexedBase("r")[1] / 2, sympy.IndexedBase("r")[1] / 2),
    ],
    ids=lambda _: "",
)
def test_an_entry_means_what_it_says(entry, expected):
    assert same(value(entry), expected)


def test_ordinary_decimals_are_never_moved():
    rng = random.Random(0)
    for _ in range(5000):
        x = rng.random() * 10 ** rng.randint(-3, 6)
        assert value(x) == Rational(repr(x))


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("0,5", "decimal point"),
        ("2p", "products with"),
        ("p(1 - p)", "not a function"),
        ("", "empty"),
        ("(1", "brackets"),
        ("1 +", "stops short"),
        ("50%", "Per cent"),
        ("NaN", "finite"),
        ("1/(p - p)", "divides by zero"),
        ("1/(sqrt(6) - sqrt(2)*sqrt(3))", "divides by zero"),
        ("sqrt(1 - sqrt(2))", "not real"),
        ("p.real", "not understood"),
        (float("nan"), "NaN"),
        (np.float32("inf"), "infinity"),
        (sympy.nan, "NaN"),
        (sympy.oo, "finite real"),
        (sympy.I * p, "finite real"),
        (p + sympy.asin(2), "finite real"),
        (p + sympy.sqrt(sympy.Symbol("n", negative=True)), "not a finite real"),
        (p * sympy.Symbol("A", commutative=False), "finite real"),
        ("log(0)", "finite real"),
        ("log(1 - sqrt(2))", "finite real"),
        (1j, "real number"),
        (True, "truth value"),
        (None, "real number"),
        (sympy.Function("f")(p), "not supported"),
    ],
    ids=lambda _: "",
)
def test_a_bad_entry_is_explained(entry, message):
    with pytest.raises(InvalidInput, match=message):
        read(entry)


def test_text_is_never_run(tmp_path):
    target = tmp_path / "made"
    with pytest.raises(InvalidInput):
        read(f"__import__('pathlib').Path({str(target)!r}).touch()")
    assert not target.exists()


@pytest.mark.parametrize(
    "entry",
    [
        "9^9^9",
        "tanh(tanh(-(1 + q)^99))",
        "tanh(-sin((1 + q)^50))",
        "1e999999999",
        "1e99999999999999999999",
        "((2^999)^999)^999",
        "(a+b+c+d+e+f)^100",
        "(1+sqrt(p)+q+r)^999",
        "(" * 60 + "1" + ")" * 60,
        "1+" * 20_000 + "1",
        "sqrt(1+" * 9 + "2" + ")" * 9,
        "exp(exp(exp(99)))",
        "cos(exp(p + 1e300))",
        "(1/1998)^1e-30",
        "+".join(f"1/(x{i}+1)" for i in range(100)),
        "(x^999-y^999)*(z^999-w^999)*(a^999-b^999)/((x-y)*(z-w)*(a-b))",
        p ** (10**9),
        10**20_000,
    ],
    ids=lambda _: "",
)
def test_an_entry_past_the_limits_is_refused(entry):
    with pytest.raises(TooLarge):
        read(entry)


def test_a_hidden_zero_is_undecided_not_taken_for_nonzero():
    with pytest.raises(Undecided):
        is_zero(read("sqrt(3 + 2*sqrt(2)) - 1 - sqrt(2)").value)
    with pytest.raises(Undecided):
        is_zero(read("sqrt(p*q) - sqrt(p)*sqrt(q)").value)
    assert not is_zero(read("sqrt(p + q) - sqrt(p) - sqrt(q)").value)


def test_signs_are_exact_past_floating_point():
    # (√2 − 1)^200 is about 10⁻⁷⁷, with coefficients of about 10⁷⁶.
    assert sign(read("(sqrt(2) - 1)^200").value) == 1
    assert sign(read("(1 - sqrt(2))^201").value) == -1


@pytest.mark.parametrize(
    ("text", "expected"),
    [("p*(1 - p)", 1), ("p - 1", -1), ("2*p - 1", None), ("q^2 + p", 1), ("q + 1", None)],
)
def test_signs_within_ranges(text, expected):
    assert sign_within(read(text).value, {p: (read(0).value, read(1).value)}) == expected


FORMULAS = st.recursive(
    st.sampled_from(["p", "q", "2", "3/7", "sqrt(2)", "sqrt(6)", "sqrt(p)", "exp(q)", "10**25"]),
    lambda inner: (
        st.builds("({}){}({})".format, inner, st.sampled_from("+-*/"), inner)
        | st.builds("({})**{}".format, inner, st.integers(-2, 3))
    ),
    max_leaves=7,
)


@seeded(200)
@given(FORMULAS)
def test_arithmetic_and_printing_agree_with_sympy(text):
    point = {p: Rational(3, 11), q: Rational(5, 13)}
    try:
        x = read(text).value
    except InvalidInput as error:
        assert "zero" in str(error)  # noqa: PT017
        return
    expected = expr(text).xreplace(point).evalf(60, maxn=400)
    for found in (to_sympy(x), expr(Style().write(x))):
        assert abs(found.xreplace(point).evalf(60, maxn=400) - expected) <= 1e-50 * (
            1 + abs(expected)
        )
    assert is_zero(read(Style().write(x)).value - x)
    if "10**25" not in text:
        rounded = expr(Style(digits=40).write(x)).xreplace(point).evalf(60)
        assert abs(rounded - expected) <= 1e-25 * (1 + abs(expected))


@seeded(400)
@given(st.text("0123456789.e+-*/^()pq ,γ½²√", max_size=14))
def test_any_text_gives_a_value_or_an_explanation(text):
    try:
        x = read(text).value
    except SymbellError as error:
        assert str(error).endswith(".")  # noqa: PT017
    else:
        assert is_zero(x - x)


POLYNOMIALS = st.lists(
    st.tuples(
        st.sampled_from(["1", "-1", "2", "-12", "1/2", "-1/2", "7/3"]),
        st.lists(st.sampled_from(["p", "q", "theta2", "theta10", "Z"]), max_size=4),
    ).map(lambda term: "*".join([term[0], *term[1]])),
    min_size=1,
    max_size=7,
).map("+".join)


@seeded(300)
@given(
    POLYNOMIALS,
    POLYNOMIALS,
    st.sampled_from(["{}", "({})*({})", "({})/(1/9+{})", "({})**2/(1/9+{})**2"]),
)
def test_expressions_have_the_form_that_sympy_would_give_them(a, b, shape):
    def rebuilt(x):
        return x.func(*map(rebuilt, x.args)) if x.args else x

    found = value(shape.format(a, b))
    assert same(found, shape.format(a, b))
    assert found == rebuilt(found)


@pytest.mark.parametrize("digits", [10, 100, 1000])
def test_digits_of_a_function_near_its_zero(digits):
    with mpmath.workdps(digits + 50):
        assert (
            abs(approximate(read("sin(999)").value, digits) / mpmath.sin(999) - 1)
            < mpmath.mpf(10) ** -digits
        )


@pytest.mark.parametrize(
    "entry", ["sin((-p)^p)", "log(cos(1/2)^-999)", "cos(10^999) + cos(10^-999)"]
)
def test_a_function_of_a_wild_argument_is_told_from_zero(entry):
    assert not is_zero(read(entry).value)


@pytest.mark.parametrize("power", ["1/2", "3/7", "1/25"])
def test_the_root_of_a_long_number_is_right_or_refused(power):
    # Whether SymPy can hold it depends on SymPy's version.
    expected = 2 * (27 * sympy.Float(10) ** 330) ** Rational(power)
    try:
        good = abs(value(f"2*(27*10^330 + 27)^({power})").evalf() / expected - 1) < 1e-12
    except TooLarge as error:
        good = "300 digits" in str(error)
    assert good
