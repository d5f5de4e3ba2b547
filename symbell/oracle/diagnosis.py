"""From a failure to its cause. Each cause is confirmed on cases other than the one shown."""

from __future__ import annotations

import traceback
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath
from statistics import median

import numpy as np

from symbell.model.labels import shown
from symbell.oracle import adapters
from symbell.oracle.arrays import BRAIN, HALF, SINGLE, Precision
from symbell.oracle.convergence import early_stopping
from symbell.oracle.judging import Bench, Fault, Verdict
from symbell.oracle.probing import recovered_formula
from symbell.oracle.recognition import (
    constant_factor,
    known_mistake,
    two_mistakes,
    whitened,
    witnesses,
)

_GLANCE = 36  # fresh cases; the longest come later than that
_ENOUGH = 100  # cases to confirm a cause on


def diagnose(
    bench: Bench, fault: Fault, smallest: Verdict, verdicts: Sequence[Verdict]
) -> str | None:
    """None when nothing is confirmed. `verdicts` are those of the whole search."""
    evident = _evident(bench, fault, smallest)
    verdicts = [*verdicts, *bench.fresh(max(0, _ENOUGH - len(verdicts)))]
    failing = [verdict for verdict in verdicts if fault in verdict.faults]
    if fault is Fault.CRASH:
        return _lines(evident, adapters.other_arrangement(bench, failing))
    if fault is Fault.SHAPE:
        cause = adapters.part_of_output(bench) or adapters.other_arrangement(bench, failing)
        return _lines(evident, cause)
    if fault is Fault.PRECISION:
        return _imprecise(bench, verdicts)
    return evident or _wrong_value(bench, smallest, verdicts)


def at_a_glance(bench: Bench, fault: Fault, verdict: Verdict) -> str | None:
    """A quick diagnosis of one given case, since Hypothesis fails many times as it shrinks."""
    if evident := _evident(bench, fault, verdict):
        return evident
    # What the function never asked for stays as it was given, and all else varies.
    seen = bench.subject.sources(bench.subject.asked)
    held = {
        name: x
        for name, x in bench.space.held.items()
        if not np.ndim(x) and (name not in seen or name in bench.spec.defaults)
    }
    pinned = {"B": 1} if bench.spec.axes == "BT" and not bench.judge.layout.batched else {}
    varied = replace(bench, space=replace(bench.space, held=held, pinned=pinned))
    verdicts = [verdict, *varied.fresh(_GLANCE)]
    if fault is Fault.PRECISION:
        return _imprecise(varied, verdicts)
    return known_mistake(bench.spec, witnesses(verdicts))


def from_answers(
    bench: Bench, fault: Fault, smallest: Verdict, verdicts: Sequence[Verdict]
) -> str | None:
    """A diagnosis that does not call the function."""
    evidence, failing = witnesses([smallest, *verdicts]), _inexact(verdicts)
    return (
        _evident(bench, fault, smallest)
        or known_mistake(bench.spec, evidence)
        or whitened(evidence)
        or early_stopping(None, bench.spec.name, failing)
        or _coarser_inside(verdicts, (SINGLE,))
        or _lost_digits(verdicts)
    )


def _inexact(verdicts: Sequence[Verdict]) -> list[Verdict]:
    return [v for v in verdicts if Fault.VALUE in v.faults or Fault.PRECISION in v.faults]


def _evident(bench: Bench, fault: Fault, verdict: Verdict) -> str | None:
    """The cause, where one call shows it."""
    if fault is Fault.MUTATION:
        return _overwritten(verdict)
    if bench.space.integer:
        return _integers(verdict)
    if fault is Fault.NAN:
        found = "NaN" if np.isnan(verdict.gaps()).any() else "an infinite value"
        return f"It returns {found} where the answer is finite."
    if fault is Fault.SHAPE:
        return f"The shape or type is wrong: {verdict.complaint}."
    return _crash(verdict) if fault is Fault.CRASH else None


def _lines(*parts: str | None) -> str | None:
    return "\n".join(filter(None, parts)) or None


def _crash(verdict: Verdict) -> str:
    error = verdict.trial.error
    assert error is not None
    frame = traceback.extract_tb(error.__traceback__)[-1]
    message = shown(next(iter(str(error).splitlines()), ""))[:200]
    place = f"{PurePath(frame.filename).name}, line {frame.lineno}"
    return f"It raises {type(error).__name__} ({place}){': ' * bool(message)}{message}"


def _overwritten(verdict: Verdict) -> str:
    names = " and ".join(verdict.trial.changes)
    right = "The result is right, but it" if len(verdict.faults) == 1 else "It"
    return f"{right} modifies its input in place: the caller's {names} is overwritten."


def _integers(smallest: Verdict) -> str:
    text = "It is right with float rewards, but not with rewards of an integer dtype."
    if smallest.theirs is not None and (smallest.theirs == np.trunc(smallest.theirs)).all():
        text += (
            " The output is truncated to whole numbers, as when it takes the dtype of the rewards"
            " (zeros_like, empty_like, copy)."
        )
    return text + " Convert them to floats, or refuse them."


def _wrong_value(bench: Bench, smallest: Verdict, verdicts: Sequence[Verdict]) -> str | None:
    evidence = witnesses([smallest, *verdicts])
    failing = _inexact(verdicts)
    known, missing = known_mistake(bench.spec, evidence), adapters.missing_inputs(bench)
    if missing or (known and not _worth_a_formula(bench, evidence)):
        return _lines(known, missing)
    if known:
        return _lines(known, recovered_formula(bench, smallest))
    return (
        adapters.other_arrangement(bench, failing)
        or whitened(evidence)
        or early_stopping(bench, bench.spec.name, failing or [smallest])
        or (bench.spec.score and _poor_choice(smallest))
        or _lines(two_mistakes(bench.spec, evidence), recovered_formula(bench, smallest))
        or _coarser_inside(verdicts, (HALF, BRAIN))
        or _lost_digits(verdicts)
    )


def _worth_a_formula(bench: Bench, evidence: Sequence[Verdict]) -> bool:
    """Beside a name, a formula helps for a return or an update, unless it is only scaled."""
    return "S" not in bench.space.family.shapes[0] and not constant_factor(evidence)


def _poor_choice(verdict: Verdict) -> str:
    case, chosen = verdict.case, np.array(verdict.trial.output, dtype=int)
    returns = case["R"] + case["gamma"] * case["P"] @ verdict.exact
    s = int((verdict.exact - returns[np.arange(len(chosen)), chosen]).argmax())
    return (
        f"The policy is not optimal: in state {s} it takes action {chosen[s]}, with Q* = "
        f"{returns[s, chosen[s]]:.8g}, where action {returns[s].argmax()} has "
        f"{returns[s].max():.8g}."
    )


def _imprecise(bench: Bench, verdicts: Sequence[Verdict]) -> str | None:
    failing = [verdict for verdict in verdicts if Fault.PRECISION in verdict.faults]
    return (
        constant_factor(witnesses([*failing[:50], *verdicts]))
        or early_stopping(bench, bench.spec.name, failing)
        or _coarser_inside(verdicts, (SINGLE,))
        or _lost_digits(verdicts)
    )


def _relative_errors(verdicts: Sequence[Verdict]) -> list[float]:
    return [float(v.gaps().max()) / (v.scale.magnitude or 1e-300) for v in _inexact(verdicts)]


def _coarser_inside(verdicts: Sequence[Verdict], precisions: Sequence[Precision]) -> str | None:
    """Rounding to a coarser type shows on many cases, at about that type's ε.

    Unlike a small term that was added, it spares cases whose numbers have few bits.
    """
    errors = _relative_errors(verdicts)
    compared = [v for v in verdicts if v.comparable]
    short = [v for v in compared if v.exact.any() and not (np.frexp(v.exact)[0] * 256 % 1).any()]
    if len(errors) <= len(verdicts) / 10 or len(_inexact(short)) > max(2, 0.75 * len(short)):
        return None
    for precision in precisions:
        typical = precision.epsilon / 1000 < median(errors) < precision.epsilon
        if typical and all(v.gaps().max() <= v.allowed_at(precision) for v in compared):
            remedy = ' If that is intended, pass dtype="float32".' * (precision is SINGLE)
            return (
                f"The formula is right, but it has {precision.name} precision inside: some number "
                f"is rounded to {precision.name} on the way.{remedy}"
            )
    return None


def _lost_digits(verdicts: Sequence[Verdict]) -> str | None:
    relative = max(_relative_errors(verdicts), default=1)
    absolute = max((verdict.gaps().max() for verdict in _inexact(verdicts)), default=1)
    if min(relative, absolute) > 1e-3:
        return None
    count = int(-np.log10(min(relative, absolute)))
    return (
        f"It agrees to about {count} {'digits' if relative < absolute else 'decimal places'}, "
        "fewer than its dtype allows. That points to lost precision (cancellation, rounding, a "
        "small added ε) more than to a wrong formula. If it is acceptable, pass atol=."
    )
