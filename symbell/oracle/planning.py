"""Reads the arguments of a check into a bench."""

from __future__ import annotations

import numbers
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from symbell.errors import InvalidInput
from symbell.model.counts import whole_number
from symbell.model.labels import quoted, suggestion
from symbell.oracle.arrays import BRAIN, UNREADABLE, Layout, precision_named, read
from symbell.oracle.calling import Inputs, Subject
from symbell.oracle.custom import custom_spec
from symbell.oracle.judging import Bench, Judge
from symbell.oracle.mistakes import convention_named, following
from symbell.oracle.specs import Spec, look_up, with_actions
from symbell.oracle.views import NEED_ACTIONS
from symbell.search import families
from symbell.search.draws import BOOLEAN, SIMPLEX, Kind
from symbell.search.families import Case, Family
from symbell.search.spaces import Space

_HOPELESS = 1e14
_LARGEST = {"B": 1_000, "T": 5_000, "S": 200, "A": 200, "k": 1_000}
_OPTIONS = ("layout", "dtype", "array", "atol", "convention", "examples", "seed", "sizes", "where")


@dataclass(frozen=True)
class Options:
    """The keywords that `check` and `compare` share, as the user gave them."""

    layout: str = "T"
    dtype: Any = "float64"
    array: Callable[[Any], Any] | None = None
    atol: float = 0.0
    convention: str | Iterable[str] = ()
    inputs: Mapping[str, str] = field(default_factory=dict)

    def changed(self) -> dict[str, Any]:
        """Those that differ from their defaults, for a regression test."""
        given, usual = vars(self) | {"dtype": dtype_name(self.dtype)}, vars(Options())
        return {name: x for name, x in given.items() if x != usual[name]}


def dtype_name(dtype: object) -> str:
    precision = precision_named(dtype)
    if precision is None or precision is BRAIN:
        raise InvalidInput(
            f"dtype is {quoted(dtype)}. Give float64, float32 or float16; "
            "for any other type, convert with array=."
        )
    return precision.name


def specification(spec: Any, options: Options) -> Spec:
    """From its name or its function, with the declared conventions applied."""
    if isinstance(spec, Spec):
        found = spec
    elif callable(spec) and not hasattr(spec, "exact"):
        found = custom_spec(spec, options.inputs)
    else:
        found = look_up(getattr(spec, "name", spec))
    if options.inputs and not callable(spec):
        raise InvalidInput("inputs= declares new inputs for a specification of your own.")
    declared = options.convention
    for name in [declared] if isinstance(declared, str) else declared:
        found = following(found, convention_named(found, name))
    return found


def subject_for(function: Any, spec: Spec, options: Options, asked: set[str]) -> Subject:
    layout = Layout(options.layout)
    if layout.name != "T" and spec.axes != "BT":
        raise InvalidInput(f"layout arranges trajectories, and {spec.name} takes none.")
    if options.array is not None and not callable(options.array):
        raise InvalidInput(
            f"array is {quoted(options.array)}. Give a function, as torch.as_tensor."
        )
    dtype = dtype_name(options.dtype)
    subject = Subject(function, spec.family, layout, dtype, options.array, asked=asked)
    asked.update(parameter.name for parameter in subject.filled if parameter.name != "case")
    return subject


def judge_for(spec: Spec, options: Options) -> Judge:
    if not isinstance(options.atol, numbers.Real) or not 0 <= options.atol < float("inf"):
        raise InvalidInput(f"atol is {quoted(options.atol)}. Give a finite number, at least 0.")
    return Judge(spec, Layout(options.layout), float(options.atol))


def needs_actions(spec: Spec, names: Iterable[str]) -> bool:
    return spec.family is families.PROCESS and not NEED_ACTIONS.isdisjoint(names)


def plan(
    function: Any,
    spec: Spec,
    options: Options,
    held: Mapping[str, Any],
    asked: set[str],
    sizes: Mapping[str, int] | None = None,
    where: Callable[[Any], bool] | None = None,
) -> Bench:
    """`asked` has the names that the function is known to use, and gathers more as it runs."""
    subject = subject_for(function, spec, options, asked)
    if needs_actions(spec, [*asked, *held]):
        spec = with_actions(spec)
        subject = replace(subject, family=spec.family)
    names = {*spec.needs, *subject.sources(asked)}
    if subject.takes_all or where is not None:
        names = set(spec.family.inputs)
    defaults = dict(spec.defaults)
    if "mask" in asked:
        defaults.pop("mask", None)
    space = space_for(
        family_for(spec, held), names, defaults | dict(held), subject.layout, sizes or {}
    )
    plain = Subject(function, spec.family, subject.layout)
    allows = None if where is None else lambda case: bool(where(Inputs(plain, case)))
    return Bench(
        subject, judge_for(spec, options), replace(space, dtype=subject.dtype, allows=allows)
    )


def family_for(spec: Spec, held: Mapping[str, Any]) -> Family:
    """Features of the user's own may be ill conditioned, if the answer is still determined."""

    def singular(case: Case) -> str | None:
        solvable = spec.scale(case).growth < _HOPELESS
        return None if solvable else f"with these features, {spec.name} is not determined"

    return replace(spec.family, obstacle=singular) if "features" in held else spec.family


def space_for(
    family: Family,
    names: set[str],
    held: Mapping[str, Any],
    layout: Layout,
    sizes: Mapping[str, int],
) -> Space:
    """An input held at `...` is not held after all."""
    pinned = {}
    for axis, size in sizes.items():
        if axis not in family.shapes[0]:
            raise InvalidInput(
                f"sizes: unknown axis {quoted(axis)}. {suggestion(axis, family.shapes[0])}"
            )
        pinned[axis] = whole_number(size, f"sizes: {axis}", 1, _LARGEST[axis])
    if "T" in family.shapes[0] and not layout.batched and pinned.setdefault("B", 1) != 1:
        raise InvalidInput(f"sizes: the layout {layout.name!r} has no batch axis B.")
    fixed: Case = {}
    for name, given in held.items():
        if name not in family.inputs:
            hint = suggestion(name, [*family.inputs, *_OPTIONS])
            raise InvalidInput(f"{quoted(name)} is neither an input nor an option. {hint}")
        if given is not ...:
            fixed[name] = _read_input(family, name, given, layout, pinned)
    ordered = tuple(name for name in family.inputs if name in names)
    return Space(family, ordered, {n: x for n, x in fixed.items() if n in names}, pinned)


def _read_input(
    family: Family, name: str, given: Any, layout: Layout, pinned: dict[str, int]
) -> Any:
    """A number stands for every entry. An array pins the sizes of its axes."""
    axes, kind, _ = family.inputs[name]
    try:
        x = read(given)[0]
    except UNREADABLE as reason:
        raise InvalidInput(
            f"{name} must be a number or an array of numbers, but {reason}."
        ) from None
    if rule := broken_rule(kind, x):
        raise InvalidInput(f"{name} is {quoted(given)}. It must be {rule}.")
    x = x.astype(bool if kind in BOOLEAN else int if kind is Kind.COUNT else float)
    if not x.ndim:
        return x.item()
    outer = layout.name if axes == "BT" else axes
    if axes == "BT" and x.ndim == 1:
        x, axes = x[None], "_T"
    elif x.ndim == len(outer) and not (outer.endswith("1") and x.shape[-1] != 1):
        x = layout.restored(x, axes)
    else:
        raise InvalidInput(f"{name} has the shape {x.shape}. Its axes are ({', '.join(outer)}).")
    for axis, size in zip(axes, x.shape, strict=True):
        if (
            axis != "_"
            and pinned.setdefault(
                axis, whole_number(size, f"{name}: the length of {axis}", 1, _LARGEST[axis])
            )
            != size
        ):
            raise InvalidInput(
                f"{name} has {axis} = {size}, but elsewhere {axis} = {pinned[axis]}."
            )
    return x


def broken_rule(kind: Kind, x: Any) -> str | None:
    rule, holds = "finite, and at most 1e50 in size", abs(x) <= 1e50
    if kind in BOOLEAN:
        rule, holds = "true or false", (x == 0) | (x == 1)
    elif kind is Kind.COUNT:
        rule, holds = "a whole number, at least 1", (x >= 1) & (x < 2**31) & (x == np.round(x))
    elif kind is Kind.UNIT:
        rule, holds = "from 0 to 1", (x >= 0) & (x <= 1)
    elif kind is Kind.DISCOUNT:
        rule, holds = "at least 0 and below 1", (x >= 0) & (x < 1)
    elif kind is Kind.RATIO:
        rule, holds = "finite and at least 0", holds & (x >= 0)
    elif kind in SIMPLEX:
        rule = "an array of probabilities that sum to 1 along its last axis"
        holds = x.ndim and (x >= 0).all() and abs(x.sum(axis=-1) - 1) < 1e-6
    return None if np.all(holds) else rule
