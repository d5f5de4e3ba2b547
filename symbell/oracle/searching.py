"""The search: a bulk pass, then a shrink and a diagnosis for each kind of failure."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from symbell.errors import Undecided
from symbell.oracle import adapters
from symbell.oracle.calling import Trial
from symbell.oracle.circumstances import circumstances
from symbell.oracle.diagnosis import diagnose
from symbell.oracle.judging import Bench, Fault, Verdict
from symbell.oracle.mistakes import convention_named, following
from symbell.oracle.reports import Finding, Report, finding, tally
from symbell.search.draws import Kind
from symbell.search.families import Case
from symbell.search.shrinking import complexity, shrink

_MOST_CRASHES = 3
_UNREPEATABLE = (
    "It gives different results for the same input: it keeps state between calls, reads memory "
    "that it never set, or is random."
)

# A fault, and for a crash the type of its exception.
Failure = tuple[Fault, str]


class Outdated(Exception):
    """The function asked for something that changes which cases it should get."""


@contextmanager
def quiet() -> Iterator[None]:
    """Warnings are not findings, even where pytest makes errors of them."""
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        yield


def search(
    bench: Bench, examples: int, outdated: Callable[[], bool] = lambda: False
) -> Report | list[Finding]:
    trials = []
    for case in bench.space.cases(examples, bench.seed):
        trials.append(bench.subject.run(case))
        if outdated():
            raise Outdated
    bench, convention, verdicts = best_reading(bench, trials)
    kinds = failures(verdicts)
    if (Fault.VALUE, "") in kinds and (findings := _besides_the_adapter(bench, examples)):
        return findings
    findings = [_examine(bench, failure, verdicts) for failure in kinds]
    if all(fault > Fault.SHAPE for fault, _ in kinds):
        findings += _with_integers(bench, examples // 10 + 1)
    return findings or passed(bench, convention, verdicts)


def best_reading(bench: Bench, trials: Sequence[Trial]) -> tuple[Bench, str | None, list[Verdict]]:
    """Of the specification and the variants that it accepts, the one that fits best."""
    best = bench, None, [bench.judge(trial) for trial in trials]
    for name in bench.spec.accepts:
        if not _wrong(best[2]) or (name == "bootstrapped" and "next_values" not in bench.relevant):
            continue
        variant = convention_named(bench.spec, name)
        other = replace(bench, judge=replace(bench.judge, spec=following(bench.spec, variant)))
        verdicts = [other.judge(trial) for trial in trials]
        if _wrong(verdicts) < _wrong(best[2]):
            return other, variant.text, verdicts
    return best


def _wrong(verdicts: Sequence[Verdict]) -> int:
    return sum(2 * (Fault.VALUE in v.faults) + (Fault.PRECISION in v.faults) for v in verdicts)


def passed(bench: Bench, convention: str | None, verdicts: Sequence[Verdict]) -> Report:
    judged = [verdict for verdict in verdicts if verdict.allowed < np.inf]
    precision = max(verdict.trial.precision for verdict in verdicts).name
    if not judged:
        raise Undecided(
            f"Nothing could be judged: in {precision}, rounding alone could spoil every digit of "
            "these cases. Use a finer dtype, or a smaller or better conditioned case."
        )
    worst = max(float(v.gaps().max(initial=0)) / (v.allowed or 1) for v in judged)
    return Report(bench.spec.name, len(judged), precision, convention, worst)


def _kinds(verdict: Verdict) -> list[Failure]:
    error = type(verdict.trial.error).__name__
    return [(fault, error if fault is Fault.CRASH else "") for fault in verdict.faults]


def failures(verdicts: Sequence[Verdict]) -> list[Failure]:
    found = dict.fromkeys(kind for verdict in verdicts for kind in _kinds(verdict))
    if (Fault.VALUE, "") in found:  # a small error is then the same fault on a milder case
        found.pop((Fault.PRECISION, ""), None)
    crashes = [kind for kind in found if kind[0] is Fault.CRASH]
    return sorted(found.keys() - crashes[_MOST_CRASHES:])


def _besides_the_adapter(bench: Bench, examples: int) -> list[Finding]:
    """What is still wrong when the inputs that the function never asked for are switched off."""
    if not (neutral := adapters.neutral_values(bench)):
        return []
    found = search(adapters.holding(bench, neutral), examples)
    if isinstance(found, Report) or found[0].kind != "value":
        return []
    note = (
        f"\n\nIt never asks for {' or '.join(neutral)}, so this was found with "
        f"{adapters.keywords(neutral)}."
    )
    return [replace(found[0], text=found[0].text + note), *found[1:]]


def _with_integers(bench: Bench, examples: int) -> list[Finding]:
    inputs, asked = bench.space.family.inputs, bench.subject.sources(bench.subject.asked)
    rewards = [name for name in bench.space.free if inputs[name].kind is Kind.REWARD]
    if not rewards or (asked.isdisjoint(rewards) and not bench.subject.takes_keywords):
        return []
    whole = replace(bench, space=replace(bench.space, integer=True))
    verdicts = list(whole.fresh(examples))
    for verdict in verdicts:
        if fault := next((x for x in verdict.faults if x in (Fault.VALUE, Fault.NAN)), None):
            again = bench.attempt(
                verdict.case | {name: verdict.case[name] * 1.0 for name in rewards}
            )
            if fault in again.faults:  # a rare fault, for which the type is not to blame
                return [_examine(bench, (fault, ""), [again, *bench.fresh(examples)])]
            return [_examine(whole, (fault, ""), verdicts)]
    return []


def _differ(one: Verdict, other: Verdict) -> bool:
    if one.theirs is None or other.theirs is None:
        return False
    return bool((one.gaps(other.theirs) > 2 * one.allowed).any())


def _examine(bench: Bench, failure: Failure, verdicts: Sequence[Verdict]) -> Finding:
    def fails(case: Case) -> bool:
        return failure in _kinds(bench.attempt(case))

    fault, failing = failure[0], [v for v in verdicts if failure in _kinds(v)]
    first = min(failing[:200], key=lambda verdict: complexity(bench.space, verdict.case))
    start = bench.space.settled(first.case)
    if _differ(first, bench.attempt(start)):
        return finding(bench, fault, first, _UNREPEATABLE)
    smallest = bench.attempt(shrink(bench.space, start, fails))
    if failure not in _kinds(smallest):
        return finding(bench, fault, first, _UNREPEATABLE)
    passing = [verdict.case for verdict in verdicts if failure not in _kinds(verdict)]
    trait = circumstances(bench, [verdict.case for verdict in failing], passing)
    remark = tally(len(failing), len(verdicts)) + f", each with {trait}" * bool(trait)
    diagnosis = diagnose(bench, fault, smallest, verdicts)
    return finding(bench, fault, smallest, diagnosis, f"{remark}. The smallest:")
