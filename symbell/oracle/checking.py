"""The two ways in: `check` searches for a failure, and `compare` judges one given case."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from symbell import limits
from symbell.errors import InvalidInput
from symbell.model.counts import whole_number
from symbell.model.labels import listed, quoted
from symbell.model.mdp import MDP
from symbell.model.problem import Problem, as_problem
from symbell.oracle.diagnosis import at_a_glance
from symbell.oracle.judging import Bench
from symbell.oracle.planning import (
    Options,
    needs_actions,
    plan,
    specification,
)
from symbell.oracle.reports import Finding, Mismatch, Report, finding, mismatch
from symbell.oracle.searching import Outdated, best_reading, passed, quiet, search
from symbell.oracle.snippets import regression_test
from symbell.oracle.specs import Spec
from symbell.search.draws import Kind, seeded
from symbell.search.families import Case
from symbell.search.models import arrays_of

_LINKED = ("values", "next_values", "terminated", "truncated", "mask")


def check(
    function: Callable[..., Any],
    spec: str | Callable[..., Any],
    /,
    *,
    layout: str = "T",
    dtype: Any = "float64",
    array: Callable[[Any], Any] | None = None,
    atol: float = 0.0,
    convention: str | Iterable[str] = (),
    inputs: Mapping[str, str] | None = None,
    examples: int | None = None,
    seed: int = 0,
    sizes: Mapping[str, int] | None = None,
    where: Callable[[Any], bool] | None = None,
    **held: Any,
) -> Report:
    """Search for an input on which `function` disagrees with a specification, and raise `Mismatch`.

    Each parameter named after an input gets that input, and one named `case` gets them all. A
    keyword named after an input holds it fixed. `array` converts each NumPy array on its way in,
    `atol` adds to the derived tolerance, and `convention` declares a known departure. `sizes` pins
    axes, as {"T": 2048}, and `where` picks the cases that the function is meant for. `inputs`
    gives the axes of any new input that a specification of your own takes.

    >>> def returns(rewards, gamma):
    ...     tails = [rewards[t:] for t in range(len(rewards))]
    ...     return [sum(gamma**k * r for k, r in enumerate(tail)) for tail in tails]
    >>> check(returns, "discounted_return", terminated=False, truncated=False, examples=30)
    discounted_return: passed 30 cases at float64 precision.
    """
    __tracebackhide__ = True
    options = Options(layout, dtype, array, atol, convention, inputs or {})
    wanted, asked = specification(spec, options), set[str]()
    examples = _usual_examples(wanted, array) if examples is None else examples
    count = whole_number(examples, "examples", 1, limits.EXAMPLES)
    seed = whole_number(seed, "seed", 0, 2**64)
    while True:
        bench = replace(plan(function, wanted, options, held, asked, sizes, where), seed=seed)
        try:
            with quiet():
                found = search(bench, count, _watch(bench))
        except Outdated:
            continue
        if isinstance(found, Report):
            return found
        raise _failure(function, spec, bench, found, options)


def _usual_examples(spec: Spec, array: object) -> int:
    if spec.score:  # a wrong choice between actions can be rare
        return 2000
    # Without jit, JAX compiles a scan again on every call.
    return 300 if str(getattr(array, "__module__", "")).startswith("jax") else 1000


def _watch(bench: Bench) -> Callable[[], bool]:
    """Tells when an adapter has read a mask or actions from its `case` for the first time."""
    asked = bench.subject.asked
    had_mask = "mask" in asked
    return lambda: ("mask" in asked) != had_mask or needs_actions(bench.spec, asked)


def _failure(
    function: Any, given: Any, bench: Bench, findings: list[Finding], options: Options
) -> Mismatch:
    told = {name: findings[0].inputs.get(name) for name in _unread_defaults(bench)}
    keywords = options.changed() | {name: x for name, x in told.items() if x is not None}
    test = regression_test("compare", function, given, findings, keywords)
    return mismatch(function, bench.spec.name, findings, test)


def _unread_defaults(bench: Bench) -> set[str]:
    """Such as V-trace's λ. A case sets these only for a function that takes them."""
    return bench.spec.defaults.keys() - bench.subject.asked - {"mask"}


def compare(
    function: Callable[..., Any],
    spec: str | Callable[..., Any],
    case: Mapping[str, Any] | Problem | MDP,
    /,
    *,
    layout: str = "T",
    dtype: Any = "float64",
    array: Callable[[Any], Any] | None = None,
    atol: float = 0.0,
    convention: str | Iterable[str] = (),
    inputs: Mapping[str, str] | None = None,
    **more: Any,
) -> Report:
    """Judge `function` on one case, as `check` would, and raise `Mismatch` if it fails.

    `case` maps the names of inputs to their values, or is a model. Keywords add inputs or replace
    them. End flags, ratios and the mask may be left out.

    >>> compare(lambda predictions, targets: ((predictions - targets) ** 2).mean(), "value_loss",
    ...         {"predictions": [1.0, 0.0], "targets": [0.0, 2.0]})
    value_loss: passed 1 case at float64 precision.
    """
    __tracebackhide__ = True
    options = Options(layout, dtype, array, atol, convention, inputs or {})
    wanted, asked = specification(spec, options), set[str]()
    with quiet():
        while True:
            bench = plan(function, wanted, options, {}, asked)
            unread = _unread_defaults(bench)
            given = {
                name: x for name, x in _given(case, bench).items() if name not in unread
            } | more
            bench = plan(function, wanted, options, _switched_off(bench) | given, asked)
            only = only_case(bench, relinked=more.keys() & _LINKED)
            trial = bench.subject.run(only)
            if unread == _unread_defaults(bench) and not needs_actions(bench.spec, asked):
                break
        _require(bench, bench.subject.sources(asked))
        bench, followed, (verdict,) = best_reading(bench, [trial])
        if not verdict.faults and _has_integer_rewards(bench, given):
            whole = replace(bench, space=replace(bench.space, integer=True))
            if (again := whole.attempt(whole.space.settled(only))).faults:
                bench, verdict = whole, again
        if not verdict.faults:
            return passed(bench, followed, [verdict])
        findings = [
            finding(bench, fault, verdict, at_a_glance(bench, fault, verdict))
            for fault in verdict.faults
        ]
    raise _failure(function, spec, bench, findings, options)


def _given(case: Any, bench: Bench) -> Case:
    if isinstance(case, Problem | MDP):
        arrays = arrays_of(as_problem(case))
        return {name: x for name, x in arrays.items() if name in bench.space.names}
    if not isinstance(case, Mapping):
        raise InvalidInput(f"The case is {quoted(case)}. Give a dict of inputs, or a Problem.")
    return {name: case[name] for name in case}


def _switched_off(bench: Bench) -> Case:
    neutral = {name: bench.space.family.inputs[name].neutral for name in bench.space.names}
    return {name: x for name, x in neutral.items() if x is not None}


def _require(bench: Bench, names: Iterable[str]) -> None:
    if missing := [name for name in bench.space.free if name in set(names)]:
        raise InvalidInput(f"The case has no {listed(missing)}. Add it, or give it as a keyword.")


def only_case(bench: Bench, relinked: Collection[str] = ()) -> Case:
    """The case that a bench holds, made consistent again with the inputs `relinked`.

    An adapter that takes `case` is offered every input, so those not given are drawn.
    """
    family = bench.space.family
    _require(bench, bench.spec.needs)
    case = bench.space.draw(seeded(0), dict.fromkeys(family.shapes[0], 1))
    if relinked:
        family.repair(case, relinked)
    relevant = bench.relevant
    if reason := family.obstacle({name: x for name, x in case.items() if name in relevant}):
        raise InvalidInput(f"The case is not valid: {reason}.")
    return case


def _has_integer_rewards(bench: Bench, given: Case) -> bool:
    inputs = bench.space.family.inputs
    rewards = [x for name, x in given.items() if inputs[name].kind is Kind.REWARD]
    return any(
        np.asarray(x.tolist() if hasattr(x, "tolist") else x).dtype.kind in "iu" for x in rewards
    )
