"""Names a known mistake, once it has predicted the function's answers on many other cases."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import partial
from itertools import permutations
from typing import Any

import numpy as np

from symbell.errors import SymbellError
from symbell.oracle.arrays import SINGLE
from symbell.oracle.judging import Fault, Verdict
from symbell.oracle.mistakes import FACTORS, episodes, mistakes_for
from symbell.oracle.mistakes.forms import Mistake
from symbell.oracle.specs import SPECS, Formula, Spec
from symbell.search.families import Case

_WITNESSES = 50  # of failing cases, and as many of passing ones
_FEWEST_FAILURES = 3
_COSTLY = 150  # entries

Prediction = Callable[[Case], Any]


def witnesses(verdicts: Sequence[Verdict]) -> list[Verdict]:
    """Cases with an answer to compare: failing ones first, and few that are costly."""
    failing = [v for v in verdicts if Fault.VALUE in v.faults]
    passing = [v for v in verdicts if v.comparable and Fault.VALUE not in v.faults]
    passing = [v for v in passing if v.exact.size <= _COSTLY]
    return failing[:_WITNESSES] + passing[:_WITNESSES]


def known_mistake(spec: Spec, evidence: Sequence[Verdict]) -> str | None:
    """`evidence` starts with a failing case. A mistake may come with a factor such as ½."""
    if sum(Fault.VALUE in verdict.faults for verdict in evidence) < _FEWEST_FAILURES:
        return None
    if factor := constant_factor(evidence):
        return factor
    candidates = list(_candidates(spec))
    for mistake, declarable, predict in candidates:
        if _explains(predict, 1.0, evidence):
            return mistake.text + _declaration(mistake.name) * declarable
    for mistake, declarable, predict in candidates:
        for name, number in FACTORS.items():
            if _explains(predict, number, evidence):
                text = f"{mistake.text} Besides, it has a factor of {_shown(number)}."
                return text + _declaration([mistake.name, name]) * declarable
    return None


def two_mistakes(spec: Spec, evidence: Sequence[Verdict]) -> str | None:
    """Mistakes at the ends of episodes often come together."""
    if sum(Fault.VALUE in verdict.faults for verdict in evidence) < _FEWEST_FAILURES:
        return None
    forms = [(m, form) for m in episodes.MISTAKES if m.applies(spec) for form in m.forms]
    for (outer, first), (inner, second) in permutations(forms, 2):
        if outer is not inner and _explains(
            _remembered(first, partial(second, spec.answer)), 1.0, evidence
        ):
            return f"It makes two mistakes. {outer.text} {inner.text}"
    return None


def _declaration(convention: object) -> str:
    return f"\nIf that is deliberate, pass convention={convention!r}."


def _shown(factor: float) -> str:
    simple = Fraction(factor).limit_denominator(12)
    text = str(simple) if abs(simple - factor) < 1e-6 * abs(factor) else f"{factor:.6g}"
    return text.replace("1/2", "½").replace("-", "−")


def _through_advantages(case: Case) -> Any:
    return SPECS["gae"].answer(case) + case["values"]


def _candidates(spec: Spec) -> Iterator[tuple[Mistake, bool, Prediction]]:
    # Two right ways to a λ-return part company once a mistake crosses the end of an episode.
    routes: list[Formula] = [spec.answer] + [_through_advantages] * (spec is SPECS["lambda_return"])
    for mistake in mistakes_for(spec):
        for i, form in enumerate(mistake.forms):
            for j, route in enumerate(routes):
                yield mistake, i == j == 0, _remembered(form, route)


def _remembered(form: Any, route: Formula) -> Prediction:
    known: dict[int, Any] = {}

    def predict(case: Case) -> Any:
        if id(case) not in known:
            try:
                known[id(case)] = np.asarray(form(route, case), dtype=float)
            except (KeyError, IndexError, ValueError, TypeError, ZeroDivisionError, SymbellError):
                known[id(case)] = None  # it needs an input, or an inverse, that is not there
        return known[id(case)]

    return predict


def _explains(predict: Prediction, factor: float, evidence: Sequence[Verdict]) -> bool:
    """Allows float32's error, since wrong code may also be imprecise."""
    misses = 0
    for i, verdict in enumerate(evidence):
        predicted = predict(verdict.case)
        if predicted is None or predicted.shape != verdict.exact.shape:
            misses += 1  # a mistaken formula may be undefined on a few cases
            if i == 0 or misses > len(evidence) // 10:
                return False
            continue
        size = float(np.abs(predicted).max()) / (verdict.scale.magnitude or 1)
        allowed = verdict.allowed_at(SINGLE) * max(1.0, size) * max(1.0, abs(factor))
        if not verdict.gaps(factor * predicted).max() <= allowed:
            return False
    return True


def constant_factor(evidence: Sequence[Verdict]) -> str | None:
    """The one number by which every answer differs from the exact one, if there is one."""
    if not evidence:
        return None
    clearest = max(evidence, key=lambda v: np.abs(v.exact).max() / (v.allowed or 1e-300))
    entry = np.abs(clearest.exact).argmax()
    if clearest.theirs is None or not clearest.exact.flat[entry]:
        return None
    factor = float(clearest.theirs.flat[entry] / clearest.exact.flat[entry])
    if clearest.gaps().flat[entry] <= 2 * clearest.allowed:
        return None
    slack = 2 * max(1.0, abs(factor))
    if not all(v.gaps(factor * v.exact).max() <= slack * v.allowed for v in evidence):
        answers = {id(v.case): v.exact for v in evidence}
        if abs(factor - 1) < 1e-4 or not _explains(lambda c: answers[id(c)], factor, evidence):
            return None
    if factor == 0:
        return "It returns 0 whatever the input."
    name = next((name for name, x in FACTORS.items() if abs(x - factor) < 1e-5), None)
    shown = _shown(factor) if abs(factor - 1) > 1e-4 else f"1 {factor - 1:+.2g}"
    text = f"It is the exact answer times a constant factor of {shown}"
    return (
        text + ": the sign is wrong" * (name == "negated") + "." + _declaration(name) * bool(name)
    )


def whitened(evidence: Sequence[Verdict]) -> str | None:
    """Advantages scaled to mean 0 and variance 1, whichever ε and count the variance uses."""
    checked = 0
    for verdict in evidence:
        kept = verdict.case.get("mask", True) & np.ones(verdict.exact.shape, dtype=bool)
        assert verdict.theirs is not None
        exact, theirs = verdict.exact[kept], verdict.theirs[kept]
        if exact.size > 2 and exact.std() > max(0.1, 1e4 * verdict.allowed):
            standard = (exact - exact.mean()) / exact.std()
            if not 0.7 < theirs.std() < 1.01 or abs(theirs / theirs.std() - standard).max() > 1e-3:
                return None
            checked += 1
    if checked < 2 * _FEWEST_FAILURES:
        return None
    return (
        "It is whitened to mean 0 and variance 1, and otherwise right. Test the step before that."
    )
