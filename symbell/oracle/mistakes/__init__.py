"""The catalogue of known mistakes. A user who means one can declare it as a convention."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from symbell.errors import InvalidInput
from symbell.model.labels import quoted, suggestion
from symbell.oracle.mistakes import episodes, models, returns, updates
from symbell.oracle.mistakes.forms import Mistake, computing, instead
from symbell.oracle.specs import SPECS, Spec

MISTAKES = (*episodes.MISTAKES, *returns.MISTAKES, *updates.MISTAKES, *models.MISTAKES)
FACTORS = {"half": 0.5, "double": 2.0, "negated": -1.0, "minus_half": -0.5, "minus_double": -2.0}


def _scaled(name: str) -> Mistake:
    text = f"It is {FACTORS[name]:g} times the specification."
    return Mistake(name, text, frozenset(), (lambda right, case: FACTORS[name] * right(case),))


def mistakes_for(spec: Spec) -> Iterator[Mistake]:
    """The specific ones first, then computing another specification altogether."""
    for name, text, formula in spec.rivals:
        yield Mistake(name, text, frozenset(), (computing(formula),))
    yield from (mistake for mistake in MISTAKES if mistake.applies(spec))
    for other in SPECS.values():
        related = other.family.shapes is spec.family.shapes and other.axes == spec.axes
        if related and other.name != spec.name and other.score is None:
            text = f"It computes {other.name}, not {spec.name}."
            yield Mistake(other.name, text, frozenset(), (instead(other.name),))


def convention_named(spec: Spec, name: object) -> Mistake:
    known = {m.name: m for m in reversed([*mistakes_for(spec), *map(_scaled, FACTORS)])}
    if not isinstance(name, str) or name not in known:
        raise InvalidInput(
            f"{spec.name} has no convention {quoted(name)}. {suggestion(name, known)}"
        )
    return known[name]


def following(spec: Spec, convention: Mistake) -> Spec:
    """The specification of code that follows a convention."""
    return replace(spec, exact=lambda case: convention.forms[0](spec.answer, case))
