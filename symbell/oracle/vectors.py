"""Cases as JSON, for code in other languages, and the judging of its answers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from symbell import limits
from symbell.errors import InvalidInput
from symbell.model.counts import counted, whole_number
from symbell.model.labels import quoted
from symbell.oracle.arrays import PRECISIONS, UNREADABLE, read
from symbell.oracle.calling import Subject, Trial
from symbell.oracle.checking import only_case
from symbell.oracle.diagnosis import from_answers
from symbell.oracle.holding import space_for
from symbell.oracle.judging import Bench, Verdict
from symbell.oracle.planning import Options, dtype_name, family_for, judge_for, specification
from symbell.oracle.reports import Finding, Report, finding, shown_inputs, tally
from symbell.oracle.searching import best_reading, failures, passed, quiet
from symbell.oracle.specs import Spec
from symbell.search.shrinking import complexity


def _bench(spec: Spec, options: Options, held: Mapping[str, Any]) -> Bench:
    """With no function to call: its answers come in a file."""
    judge, dtype = judge_for(spec, options), dtype_name(options.dtype)
    space = space_for(
        family_for(spec, held), set(spec.needs), {**spec.defaults, **held}, judge.layout, {}
    )
    asked = {name for name in spec.needs if name in held or name not in spec.defaults}
    subject = Subject(print, spec.family, asked=asked)
    return Bench(subject, judge, replace(space, dtype=dtype))


def vectors(
    name: str, *, examples: int, seed: int, dtype: str, held: Mapping[str, Any]
) -> dict[str, Any]:
    """Cases with their exact answers and tolerances, ready for `json.dumps`.

    >>> held = {"predictions": [0.5], "targets": 0}
    >>> vectors("value_loss", examples=1, seed=0, dtype="float64", held=held)["cases"][0]["exact"]
    '1/4'
    """
    options = Options(dtype=dtype)
    bench = _bench(specification(name, options), options, held)
    count = whole_number(examples, "the number of cases", 1, limits.VECTORS)
    verdicts = (
        bench.judge(Trial(case, precision=PRECISIONS[bench.space.dtype], unreadable=""))
        for case in bench.space.cases(count, seed)
    )
    cases = [_written(bench, verdict) for verdict in verdicts if verdict.allowed < np.inf]
    return {"specification": bench.spec.name, "dtype": bench.space.dtype, "cases": cases}


def _written(bench: Bench, verdict: Verdict) -> dict[str, Any]:
    def listed(x: Any) -> Any:
        return np.asarray(bench.judge.layout.arranged(x, bench.spec.axes)).tolist()

    fractions = np.frompyfunc(str, 1, 1)(np.array(bench.spec.exact(verdict.case), dtype=object))
    written = {
        "inputs": {n: np.asarray(x).tolist() for n, x in shown_inputs(bench, verdict).items()},
        "expected": listed(verdict.exact),
        "tolerance": verdict.allowed,
    }
    # The fractions of a long trajectory run to megabytes.
    return written | ({"exact": listed(fractions)} if verdict.exact.size <= 64 else {})


@dataclass(frozen=True)
class Judgement:
    """`failed` lists the failing cases by their place in the file, from 0."""

    report: Report | None
    findings: list[Finding]
    failed: list[int]


def judge_answers(
    document: Any, answers: Any, *, atol: float, convention: Sequence[str]
) -> Judgement:
    """The exact answers are worked out again from the inputs in `document`.

    >>> document = {"specification": "value_loss", "dtype": "float64",
    ...             "cases": [{"inputs": {"predictions": [1.0], "targets": [3.0]}}]}
    >>> judge_answers(document, [4.0], atol=0, convention=()).report
    value_loss: passed 1 case at float64 precision.
    """
    cases = document.get("cases") if isinstance(document, dict) else None
    if not cases or not isinstance(cases, list) or "specification" not in document:
        raise InvalidInput(
            "The first file has no cases. Give the one that `symbell vectors` wrote."
        )
    if not isinstance(answers, list) or len(answers) != len(cases):
        found = counted(len(answers), "item") if isinstance(answers, list) else quoted(answers)
        raise InvalidInput(
            f"The answers must be a JSON list of {counted(len(cases), 'item')}, one a case; "
            f"found {found}."
        )
    options = Options(dtype=document.get("dtype", "float64"), atol=atol, convention=convention)
    spec = specification(str(document["specification"]), options)
    with quiet():
        trials = []
        for number, (case, answer) in enumerate(zip(cases, answers, strict=True)):
            try:
                if not isinstance(case, dict) or not isinstance(case.get("inputs"), dict):
                    raise InvalidInput('It has no "inputs".')
                bench = _bench(spec, options, case["inputs"])
                trials.append(_trial(bench, answer))
            except InvalidInput as error:
                raise InvalidInput(f"Case {number}: {error}") from None
        bench = replace(bench, space=replace(bench.space, held={}))
        bench, followed, verdicts = best_reading(bench, trials)
        failed = [number for number, verdict in enumerate(verdicts) if verdict.faults]
        report = None if failed else passed(bench, followed, verdicts)
        return Judgement(report, _findings(bench, verdicts), failed)


def _trial(bench: Bench, answer: Any) -> Trial:
    case, precision = only_case(bench), PRECISIONS[bench.space.dtype]
    try:
        return Trial(case, read(_null_as_nan(answer))[0], precision)
    except UNREADABLE as reason:
        return Trial(case, unreadable=str(reason))


def _null_as_nan(answer: Any) -> Any:
    """JSON has no NaN, and most writers put null for it."""
    if isinstance(answer, list):
        return list(map(_null_as_nan, answer))
    return float("nan") if answer is None else answer


def _findings(bench: Bench, verdicts: Sequence[Verdict]) -> list[Finding]:
    findings = []
    for fault, _ in failures(verdicts):
        failing = [i for i, verdict in enumerate(verdicts) if fault in verdict.faults]
        number = min(failing, key=lambda i: complexity(bench.space, verdicts[i].case))
        remark = f"{tally(len(failing), len(verdicts))}. The smallest is case {number}:"
        diagnosis = from_answers(bench, fault, verdicts[number], verdicts)
        findings.append(finding(bench, fault, verdicts[number], diagnosis, remark))
    return findings
