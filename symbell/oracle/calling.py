"""Calls the function under test: fills its parameters by name, and records what it did."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from inspect import Parameter
from typing import Any, NamedTuple

import numpy as np

from symbell.errors import InvalidInput
from symbell.model.labels import quoted, suggestion
from symbell.oracle.arrays import DOUBLE, PRECISIONS, UNREADABLE, Floats, Layout, Precision, read
from symbell.oracle.views import View, views_of
from symbell.search.families import Case, Family

# What other libraries call our inputs, for error messages.
_SYNONYMS = {
    "gamma": ("discount", "discount_factor", "beta"),
    "lam": ("lambda_", "lmbda", "gae_lambda", "lambd", "td_lambda"),
    "rewards": ("r", "r_t", "rew"),
    "values": ("v", "v_tm1", "state_value"),
    "next_values": ("v_t", "next_state_value"),
    "P_pi": ("P",),
    "weighting": ("d", "mu", "weights"),
    "features": ("Phi", "X"),
}


class UnknownInput(InvalidInput, AttributeError):
    """A name that is no input. It is the adapter's fault, so it is never a finding."""


class Trial(NamedTuple):
    """One call. `case` holds the numbers as the function received them."""

    case: Case
    output: Floats | None = None
    precision: Precision = DOUBLE
    error: Exception | None = None
    unreadable: str | None = None
    changes: Mapping[str, tuple[Any, Any]] = {}


def signature_of(function: Any) -> list[Parameter]:
    if not callable(function):
        raise InvalidInput(f"The first argument is the function to test; found {quoted(function)}.")
    try:
        return list(inspect.signature(getattr(function, "forward", function)).parameters.values())
    except ValueError:
        raise InvalidInput(
            f"Cannot see the parameters of {quoted(function)}. Wrap it: lambda case: ..."
        ) from None


@dataclass(frozen=True)
class Subject:
    """A function, and how it takes its inputs. `asked` gathers the names that it has used."""

    function: Callable[..., Any]
    family: Family
    layout: Layout = field(default_factory=Layout)
    dtype: str = "float64"
    array: Callable[[Any], Any] | None = None
    transposed: frozenset[str] = frozenset()
    asked: set[str] = field(default_factory=set)

    @cached_property
    def views(self) -> Mapping[str, View]:
        return views_of(self.family)

    @cached_property
    def known(self) -> set[str]:
        return {"case", *self.family.inputs, *self.views}

    @cached_property
    def parameters(self) -> list[Parameter]:
        return signature_of(self.function)

    @cached_property
    def filled(self) -> list[Parameter]:
        """The parameters that get an argument."""
        filled = []
        for parameter in self.parameters:
            if parameter.kind in (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD):
                continue
            if parameter.name in self.known:
                filled.append(parameter)
            elif parameter.default is Parameter.empty:
                raise self.unknown(parameter.name)
        if not filled and not self.takes_keywords:
            raise InvalidInput(
                f"The function has no parameter named after an input. {self._choices()}"
            )
        return filled

    @cached_property
    def takes_keywords(self) -> bool:
        """Whether it has **keywords alone. Beside named inputs, they are options of its own."""
        named = any(parameter.name in self.known for parameter in self.parameters)
        return not named and any(p.kind is Parameter.VAR_KEYWORD for p in self.parameters)

    @property
    def takes_all(self) -> bool:
        return self.takes_keywords or any(parameter.name == "case" for parameter in self.filled)

    def unknown(self, name: str) -> UnknownInput:
        known = [*self.family.inputs, *self.views]
        meant = next((x for x in known if name in _SYNONYMS.get(x, ())), name)
        hint = suggestion(meant, known)
        hint = f"{hint} " if hint.startswith("Did") else ""
        return UnknownInput(f"There is no input named {quoted(name)}. {hint}{self._choices()}")

    def _choices(self) -> str:
        views = f" Views: {', '.join(self.views)}." * bool(self.views)
        return (
            f"Inputs: {', '.join(self.family.inputs)}.{views} "
            "To rename them, pass an adapter: lambda case: your_function(case.gamma, ...)."
        )

    def sources(self, names: Iterable[str]) -> set[str]:
        """The inputs that these inputs and views are made of."""
        return {x for n in names for x in (self.views[n].sources if n in self.views else (n,))}

    def run(self, case: Case) -> Trial:
        inputs = Inputs(self, case)
        try:
            returned = self._call(inputs)
        except UnknownInput:
            raise
        except Exception as error:
            return Trial(inputs._received, None, inputs._precision, error)
        try:
            output, precision = read(returned)
        except UNREADABLE as reason:
            return Trial(inputs._received, unreadable=str(reason))
        precision = max(precision, inputs._precision)
        return Trial(inputs._received, output, precision, changes=inputs._changes())

    def _call(self, inputs: Inputs) -> Any:
        positional, keywords = [], {}
        if self.takes_keywords:
            keywords = {name: inputs._get(name) for name in inputs._case}
        for parameter in self.filled:
            given = inputs if parameter.name == "case" else inputs[parameter.name]
            if parameter.kind is Parameter.POSITIONAL_ONLY:
                positional.append(given)
            else:
                keywords[parameter.name] = given
        return self.function(*positional, **keywords)


class Inputs(Mapping[str, Any]):
    """The `case` that an adapter gets: every input and view, by attribute or by key.

    Its own names start with an underscore, so as not to hide an input's.
    """

    def __init__(self, subject: Subject, case: Case) -> None:
        self._subject, self._case, self._received = subject, case, case
        self._precision = PRECISIONS[subject.dtype]
        self._given: dict[str, Any] = {}
        self._before: dict[str, Any] = {}

    def __getitem__(self, name: str) -> Any:
        given = self._get(name)
        self._subject.asked.add(name)
        return given

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self[name]

    @property
    def values(self) -> Any:
        """The input, not the method of a mapping."""
        return self["values"]

    def __contains__(self, name: object) -> bool:
        return name in self._case or name in self._subject.views

    def __iter__(self) -> Iterator[str]:
        return (name for name in self._case if name != "mask")

    def __len__(self) -> int:
        return len(list(iter(self)))

    def __repr__(self) -> str:
        return f"<case with {', '.join(self._case)}>"

    def _get(self, name: str) -> Any:
        if name not in self._given:
            subject = self._subject
            if name in self._case:
                x, axes = self._case[name], subject.family.inputs[name].axes
            elif name in subject.views:
                x, axes = subject.views[name].make(self._case), subject.views[name].axes
            else:
                raise subject.unknown(name)
            self._given[name] = self._converted(name, x, axes) if type(x) is np.ndarray else x
        return self._given[name]

    def _converted(self, name: str, x: Any, axes: str) -> Any:
        subject = self._subject
        x = subject.layout.arranged(x, axes)
        x = x.swapaxes(0, 1) if name in subject.transposed else x
        real = x.dtype.kind == "f"
        given = np.array(x, dtype=subject.dtype if real else None, order="C")
        if subject.array is None:
            self._before[name] = given.copy()
            return given
        given = subject.array(given)
        try:
            seen, precision = read(given)
        except UNREADABLE:  # an object of the user's own: nothing to read back
            return given
        self._before[name] = seen
        if real:
            self._precision = max(self._precision, precision)
            faithful = seen.size == x.size and np.isfinite(seen).all()
            if name in self._case and faithful and not subject.transposed:
                back = subject.layout.restored(seen.reshape(x.shape), axes)
                self._received = self._received | {name: back}
        return given

    def _changes(self) -> dict[str, tuple[Any, Any]]:
        changes = {}
        for name, before in self._before.items():
            after = self._given[name]
            if self._subject.array is not None:
                try:
                    after = read(after)[0]
                except (*UNREADABLE, RuntimeError):  # as when JAX took over its buffer
                    after = np.array([])
            if after.shape != before.shape or after.tobytes() != before.tobytes():
                changes[name] = before, after
        return changes
