"""What a check hands back: a `Report` if it passes, a `Mismatch` if not."""

from __future__ import annotations

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from symbell.model.counts import counted
from symbell.oracle.judging import Bench, Fault, Verdict

_WIDTH = 100


@dataclass(frozen=True)
class Report:
    """A check that passed. `worst` is the largest error, as a share of the allowed one.

    `convention` says which of the accepted variants the function follows, if not the usual one.
    """

    spec: str
    cases: int
    precision: str
    convention: str | None = None
    worst: float = field(default=0.0, compare=False)

    def __repr__(self) -> str:
        text = f"{self.spec}: passed {counted(self.cases, 'case')} at {self.precision} precision."
        return f"{text} {self.convention}" if self.convention else text


@dataclass(frozen=True)
class Finding:
    """One way in which a function fails, with the smallest input found for it.

    `kind` is "value", "shape", "nan", "crash", "mutation", "precision" or "integer".
    """

    kind: str
    inputs: dict[str, Any]
    yours: Any
    exact: Any
    diagnosis: str | None
    text: str = field(repr=False)
    error: Exception | None = None


class Mismatch(AssertionError):
    """A function does not compute what it claims.

    `findings` has one item for each way in which it fails. `inputs` are those of the first, and
    `diagnosis` gives the causes, or is None if none could be confirmed.
    """

    def __init__(self, message: str, findings: Sequence[Finding] = ()) -> None:
        super().__init__(message)
        self.findings = tuple(findings)
        self.__cause__ = next((found.error for found in findings if found.error), None)
        self.inputs = findings[0].inputs if findings else {}
        lines = [line for found in findings for line in (found.diagnosis or "").splitlines()]
        self.diagnosis = "\n".join(dict.fromkeys(lines)) or None


def function_name(function: Any) -> str | None:
    name = getattr(function, "__name__", "")
    return name if name.isidentifier() else None


def shown_inputs(bench: Bench, verdict: Verdict) -> dict[str, Any]:
    """The inputs that matter, in the function's layout. Defaults that it never saw are left out."""
    inputs, asked = bench.space.family.inputs, bench.subject.asked
    return {
        name: bench.judge.layout.arranged(verdict.case[name], inputs[name].axes)
        for name in bench.relevant
        if name in asked
        or name not in bench.spec.defaults
        or np.any(verdict.case[name] != bench.spec.defaults[name])
    }


def tally(failed: int, tried: int) -> str:
    return f"It failed on {failed:,} of {counted(tried, 'case')}"


def _numbers(x: Any) -> str:
    if np.size(x) <= 24:
        return repr(np.asarray(x).tolist())
    with np.printoptions(threshold=0, edgeitems=3, linewidth=10_000, precision=6):
        return f"{' '.join(np.array2string(x, separator=', ').split())}, of shape {x.shape}"


def _table(rows: Mapping[str, str]) -> list[str]:
    width = max(map(len, rows))
    return [f"  {name:{width}}  {text}" for name, text in rows.items()]


def _paragraphs(text: str) -> list[str]:
    """Wrapped, except for formulas, which are indented."""
    return [
        part
        for line in text.splitlines()
        for part in (
            [line] if line.startswith(" ") or "weight on" in line else textwrap.wrap(line, _WIDTH)
        )
    ]


def _comparison(bench: Bench, fault: Fault, verdict: Verdict) -> dict[str, str]:
    layout, axes, trial = bench.judge.layout, bench.spec.axes, verdict.trial
    if fault is Fault.MUTATION:
        return {
            name: f"{_numbers(a)} became {_numbers(b)}" for name, (a, b) in trial.changes.items()
        }
    rows = {} if trial.output is None else {"yours": _numbers(trial.output)}
    if verdict.theirs is not None and bench.spec.score is not None:
        rows["yours"] = (
            f"{_numbers(np.array(trial.output, dtype=int))}, worth {_numbers(verdict.theirs)}"
        )
    rows["exact"] = _numbers(layout.arranged(verdict.exact, axes))
    if verdict.theirs is not None:
        gaps, worst = verdict.gaps(), verdict.worst_entry
        place = f" at {layout.subscript(worst, axes)}" * (gaps.size > 1)
        rows["error"] = (
            f"{gaps[worst]:.3g}{place}, allowed {verdict.allowed:.2g} ({trial.precision.name})"
        )
    return rows


def finding(
    bench: Bench, fault: Fault, verdict: Verdict, diagnosis: str | None, remark: str | None = None
) -> Finding:
    inputs = shown_inputs(bench, verdict)
    lines = [
        *_paragraphs(diagnosis or "The cause is none that the oracle could confirm."),
        *_paragraphs(remark or ""),
        "",
        *_table({name: _numbers(x) for name, x in inputs.items()}),
        "",
        *_table(_comparison(bench, fault, verdict)),
    ]
    exact = bench.judge.layout.arranged(verdict.exact, bench.spec.axes)
    kind = "integer" if bench.space.integer else fault.name.lower()
    text, trial = "\n".join(lines), verdict.trial
    return Finding(kind, inputs, trial.output, exact, diagnosis, text, trial.error)


def mismatch(function: Any, spec: str, findings: Sequence[Finding], test: str) -> Mismatch:
    ways = f", in {len(findings)} ways" * (len(findings) > 1)
    name = function_name(function) or "The function"
    parts = [f"{name} disagrees with the specification {spec!r}{ways}."]
    parts += [f"({i}) " * bool(ways) + found.text for i, found in enumerate(findings, 1)]
    return Mismatch("\n\n".join([*parts, "A regression test:", test]), findings)
