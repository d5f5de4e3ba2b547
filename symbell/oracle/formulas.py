"""Writes recovered formulas as a person would: γ + γλ, rising by degree."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

import sympy

_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def product(labels: Sequence[str], powers: Iterable[int]) -> str:
    """Single letters stand side by side; longer names get a dot between them."""
    pairs = [(label, power) for label, power in zip(labels, powers, strict=True) if power]
    glue = "" if all(len(label.split("[")[0]) == 1 > label.isascii() for label, _ in pairs) else "·"
    return glue.join(x + str(power).translate(_RAISED) * (power > 1) for x, power in pairs)


def _number(x: sympy.Rational) -> str:
    return str(x) if x.q <= 64 and 10**6 % x.q or x.q in (1, 2, 4) else f"{float(x):.10g}"


def _joined(terms: Iterable[tuple[bool, str]]) -> str:
    """From each term's text, and whether it is subtracted."""
    text = "".join(f" {'−' if negative else '+'} {term}" for negative, term in terms)
    return text.removeprefix(" + ").replace(" − ", "−", text.startswith(" − ")) or "0"


def _terms(polynomial: sympy.Expr) -> list[tuple[bool, str]]:
    symbols = sorted(polynomial.free_symbols, key=str)
    found = sympy.Poly(polynomial, *symbols).terms() if symbols else [((), polynomial)]
    terms = []
    for powers, coefficient in sorted(found, key=lambda term: sum(term[0])):
        letters, number = product(list(map(str, symbols)), powers), _number(abs(coefficient))
        if letters:
            number = "" if number == "1" else f"({number})" if "/" in number else number
        terms.append(
            (
                bool(coefficient < 0),
                number + "·" * (bool(number) and letters.isascii() and bool(letters)) + letters,
            )
        )
    return terms if polynomial else []


def _factor(weight: sympy.Expr) -> tuple[bool, str]:
    """A weight as one term of a sum."""
    above, below = weight.as_numer_denom()
    lowest = sympy.Poly(below).terms()[-1][1] if below.free_symbols else below
    top, bottom = _terms(sympy.expand(above / lowest)), _terms(sympy.expand(below / lowest))
    negative = top[0][0]
    text = _joined((sign != negative, term) for sign, term in top)
    text = f"({text})" if len(top) > 1 else text
    if below.free_symbols:
        text += f"/({_joined(bottom)})" if len(_joined(bottom)) > 1 else f"/{_joined(bottom)}"
    return negative, text


def expression(weight: sympy.Expr) -> str:
    """A polynomial or a ratio of them.

    >>> x, y = sympy.symbols("γ λ")
    >>> expression(x * y + x), expression(-x / (x - 1))
    ('γ + γλ', 'γ/(1 − γ)')
    """
    return _joined(_terms(sympy.expand(weight)) if weight.is_polynomial() else [_factor(weight)])


def weighted_sum(weights: Mapping[str, sympy.Expr]) -> str:
    terms = []
    for label, weight in weights.items():
        negative, text = _factor(weight)
        terms.append(
            (negative, label if text == "1" and label else "·".join(filter(None, (text, label))))
        )
    return _joined(terms)
