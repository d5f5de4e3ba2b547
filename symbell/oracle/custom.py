"""A user's own specification: a plain function on fractions.

Its tolerance comes from running it on fractions that carry a bound on their rounding error.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from symbell.errors import InvalidInput
from symbell.model.labels import listed, quoted
from symbell.oracle import tolerances
from symbell.oracle.specs import Spec, parameters
from symbell.oracle.tracing import Traced
from symbell.oracle.views import views_of
from symbell.search import families
from symbell.search.draws import Kind
from symbell.search.families import Case, Family, Input

_FAMILIES = (
    families.TRAJECTORY,
    families.TRANSITIONS,
    families.REGRESSION,
    families.SAMPLE,
    families.PROCESS,
    families.NOISY_PROCESS,
    families.DECISION,
)


def _traced(x: Any, kind: Kind) -> Any:
    if kind in (Kind.FLAG, Kind.MASK, Kind.COUNT):
        return x.copy() if isinstance(x, np.ndarray) else x
    return np.frompyfunc(Traced.of, 1, 1)(x)


def _family_for(names: set[str], extra: Mapping[str, str]) -> Family:
    family = max(_FAMILIES, key=lambda candidate: len(names & candidate.inputs.keys()))
    if unknown := sorted(names - family.inputs.keys() - extra.keys()):
        hint = "A specification takes no views. " * bool(views_of(family).keys() & unknown)
        raise InvalidInput(
            f"The specification takes {listed(unknown)}, which is not among the inputs "
            f"{', '.join(family.inputs)}. {hint}Declare a new input with its axes, as in "
            f'inputs={{"{unknown[0]}": "T"}}, or with "" for a number from 0 to 1.'
        )
    added = {}
    for name, axes in extra.items():
        if not isinstance(axes, str) or not set(axes) <= family.shapes[0].keys():
            raise InvalidInput(
                f"inputs: {quoted(name)} has the axes {quoted(axes)}. "
                f"Use the letters {', '.join(family.shapes[0])}."
            )
        if family is families.TRAJECTORY and axes:
            axes = "BT"
        added[name] = Input(axes, Kind.VALUE if axes else Kind.UNIT)
    return replace(family, inputs={**family.inputs, **added}) if added else family


def custom_spec(formula: Callable[..., Any], extra: Mapping[str, str]) -> Spec:
    """Trajectories reach `formula` one sequence at a time, and flags that it omits are false."""
    names = parameters(formula)
    family = _family_for(set(names), extra)
    sequences = any(family.inputs[name].axes == "BT" for name in names)
    last: list[Any] = [None, None]

    def run(case: Case) -> Any:
        if last[0] is not case:
            given = {name: _traced(case[name], family.inputs[name].kind) for name in names}
            found = list(_by_sequence(formula, given)) if sequences else formula(**given)
            last[:] = case, np.array(found, dtype=object)
        return last[1]

    def scale(case: Case) -> tolerances.Scale:
        results = list(run(case).flat)
        arrays = [np.abs(case[name]) for name in names if family.inputs[name].axes]
        magnitude = max(
            [Traced.of(x).error for x in results] + [x.max() for x in arrays], default=0
        )
        if all(isinstance(x, Traced) or not x for x in results):
            return tolerances.Scale(float(magnitude), 8)
        # It went through floats, as by filling np.zeros, so only the sizes tell how much is summed.
        terms = max((max(x.shape) for x in arrays), default=1)
        return tolerances.Scale(float(magnitude) * terms, 16 + terms)

    structure = ("terminated", "truncated", "mask") if sequences else ()
    omitted = {name: family.inputs[name].neutral for name in structure if name not in names}
    title = getattr(formula, "__name__", "the specification")
    needs = (*names, *omitted)
    return Spec(title, family, needs, run, scale, "BT" if sequences else "", omitted)


def _by_sequence(formula: Callable[..., Any], given: Case) -> Any:
    count, steps = next(x.shape for x in given.values() if np.ndim(x))
    for b in range(count):
        found = formula(**{name: x[b] if np.ndim(x) else x for name, x in given.items()})
        if np.shape(found) != (steps,):
            raise InvalidInput(
                f"A specification on trajectories gives one number a step, but for {steps} steps "
                f"it gave the shape {np.shape(found)}."
            )
        yield found
