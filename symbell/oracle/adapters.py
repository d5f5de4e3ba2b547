"""Notices when the likely cause of a failure is how the function was connected."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from symbell.oracle.arrays import LAYOUTS, Layout
from symbell.oracle.holding import broken_rule
from symbell.oracle.judging import MINOR, Bench, Verdict
from symbell.search.draws import Kind
from symbell.search.families import Case

_COMMON = (0.99, 0.95, 0.9, 1.0, 0.0, 2, 3, 5)


def unasked(bench: Bench) -> list[str]:
    """The inputs that the answer depends on, that vary, and that the function never took."""
    subject = bench.subject
    if subject.takes_keywords:
        return []
    conveyed = set()
    for name in subject.asked:
        view = subject.views.get(name)
        conveyed |= set(view.sources) - set(view.hides) if view else {name}
    # `done` is enough beside `terminated`, or where no bootstrap tells the two flags apart.
    if subject.asked & {"terminated", "discounts"} or "next_values" not in bench.spec.needs:
        conveyed |= subject.sources(subject.asked) & {"truncated"}
    return [name for name in bench.spec.needs if name in bench.space.free and name not in conveyed]


def holding(bench: Bench, held: Mapping[str, Any]) -> Bench:
    return replace(bench, space=replace(bench.space, held={**bench.space.held, **held}))


def keywords(held: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={x!r}" for name, x in held.items())


def neutral_values(bench: Bench) -> dict[str, Any]:
    """The unasked inputs that can be switched off, each with the value that does it."""
    inputs = bench.space.family.inputs
    return {
        name: inputs[name].neutral for name in unasked(bench) if inputs[name].neutral is not None
    }


def missing_inputs(bench: Bench) -> str | None:
    """Says which inputs the function never asked for, and which values of them it assumes."""
    if not (names := unasked(bench)):
        return None
    text = f"It never asks for {' or '.join(names)}, on which {bench.spec.name} depends."
    neutral = neutral_values(bench)
    for held in _guesses(bench, neutral, [name for name in names if name not in neutral]):
        if holding(bench, held).right_formula():
            return (
                f"{text} It passes with {keywords(held)}, so the likely cause is the adapter: "
                "pass the input on, or hold it fixed with that keyword."
            )
    return f"{text} Check the adapter." if set(names) - set(neutral) else None


def _guesses(bench: Bench, neutral: dict[str, Any], others: list[str]) -> Iterator[dict[str, Any]]:
    if not others:
        for count in range(1, len(neutral) + 1):
            yield from map(dict, combinations(neutral.items(), count))
        return
    axes, kind, _ = bench.space.family.inputs[others[0]]
    if len(others) == 1 and not axes:
        defaults = [p.default for p in bench.subject.parameters if type(p.default) in (int, float)]
        for x in dict.fromkeys([*defaults, *_COMMON]):
            if broken_rule(kind, np.array(x)) is None:
                yield neutral | {others[0]: int(x) if kind is Kind.COUNT else x}
    elif others == ["next_values"]:
        yield neutral | {others[0]: 0.0}


def other_arrangement(bench: Bench, failing: Sequence[Verdict]) -> str | None:
    """Another layout, or transposed inputs, with which the function passes."""
    neutral = neutral_values(bench)
    bench = holding(bench, neutral)
    failed = [bench.space.settled(_switched(verdict.case, neutral)) for verdict in failing[:10]]
    return (_other_layout if bench.spec.axes == "BT" else _transposed)(bench, failed)


def _other_layout(bench: Bench, failed: Sequence[Case]) -> str | None:
    subject, space = bench.subject, bench.space
    if any(getattr(x, "ndim", 0) > 1 and len(x) > 1 for x in space.held.values()):
        return None
    pinned = {axis: size for axis, size in space.pinned.items() if axis != "B"}
    for layout in map(Layout, LAYOUTS):
        # Code for one layout often passes with a single sequence of another.
        if layout == subject.layout or (subject.layout.batched and not layout.batched):
            continue
        other = Bench(
            replace(subject, layout=layout),
            replace(bench.judge, layout=layout),
            replace(space, pinned=pinned if layout.batched else pinned | {"B": 1}),
        )
        if other.right_formula(failed):
            return (
                f"It passes with layout={layout.name!r}, so the likely cause is the adapter: "
                f"the axes that it takes are transposed or differ from {subject.layout.name!r}."
            )
    return None


def _transposed(bench: Bench, failed: Sequence[Case]) -> str | None:
    inputs, asked = bench.space.family.inputs, bench.subject.asked
    matrices = sorted(name for name in asked if name in inputs and len(inputs[name].axes) > 1)
    for names in (*combinations(matrices, 1), *combinations(matrices, 2)):
        subject = replace(bench.subject, transposed=frozenset(names))
        if replace(bench, subject=subject).right_formula(failed):
            axes = " and ".join(f"{name} is ({', '.join(inputs[name].axes)})" for name in names)
            return (
                f"It passes when the first two axes of {' and '.join(names)} are transposed, so "
                f"either the code or the adapter has them the wrong way round. Here {axes}"
                + (", from the row's state to the column's." if "P_pi" in names else ".")
                + " Ask for P_by_action to get (A, S, S)." * ("P" in names)
            )
    return None


def _switched(case: Case, neutral: Mapping[str, Any]) -> Case:
    arrays = {name: np.full(np.shape(case[name]), x) for name, x in neutral.items()}
    return case | {name: x if x.ndim else x.item() for name, x in arrays.items()}


def part_of_output(bench: Bench) -> str | None:
    """Which item of a returned tuple is the answer, or which reshaping makes it one."""
    verdicts = list(bench.fresh(30))

    def passes(change: Callable[[Any, tuple[int, ...]], Any]) -> bool:
        for verdict in verdicts:
            shape = np.shape(bench.judge.layout.arranged(verdict.exact, bench.spec.axes))
            try:
                output = np.asarray(change(verdict.trial.output, shape))
            except (AttributeError, IndexError, TypeError, ValueError):  # it does not fit
                return False
            if set(bench.judge(verdict.trial._replace(output=output)).faults) - MINOR:
                return False
        return True

    if passes(lambda output, shape: output.reshape(shape)):
        return "The numbers are right; only the shape is not."
    if passes(lambda output, shape: output.T):
        return "It returns the transpose."
    for i in range(4):
        if passes(lambda output, shape, i=i: output[i]):  # type: ignore[misc]
            return f"Item [{i}] of what it returns is right. Have the adapter return that alone."
    return None
