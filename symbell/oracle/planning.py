"""Reads the arguments of a check into a bench."""

from __future__ import annotations

import numbers
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from symbell.errors import InvalidInput
from symbell.model.labels import quoted
from symbell.oracle.arrays import BRAIN, Layout, precision_named
from symbell.oracle.calling import Inputs, Subject
from symbell.oracle.custom import custom_spec
from symbell.oracle.holding import space_for
from symbell.oracle.judging import Bench, Judge
from symbell.oracle.mistakes import convention_named, following
from symbell.oracle.specs import Spec, look_up, with_actions
from symbell.oracle.views import NEED_ACTIONS
from symbell.search import families
from symbell.search.families import Case, Family

_HOPELESS = 1e14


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
