"""A learner is one sampled update. These are the built-in ones, and how a user's becomes one."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import sympy

from symbell.errors import InvalidInput
from symbell.model.labels import listed, quoted, suggestion
from symbell.model.problem import Problem
from symbell.model.symbols import weight_symbols
from symbell.theory import updates

FIRST_SAMPLE = ("next_phi", "reward", "rho")
SECOND_SAMPLE = ("second_phi", "second_reward", "second_rho")
INPUTS = ("phi", *FIRST_SAMPLE, *SECOND_SAMPLE, "gamma", "theta", "w")


@dataclass(frozen=True)
class Learner:
    """`update` takes any of `INPUTS` by name, and returns θ's direction, or (θ's, w's).

    It is `affine` if, given the state, it is affine in each sample's ρ, ρr and ρφ′. Its mean is
    then its value at their means.
    """

    name: str
    update: Callable[..., Any]
    built_in: bool = True
    affine: bool = False

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        return tuple(name for name in inspect.signature(self.update).parameters if name in INPUTS)

    @property
    def auxiliary(self) -> bool:
        """Whether it keeps a second weight vector w, with a step size of its own."""
        return "w" in self.inputs

    @property
    def two_successors(self) -> bool:
        return not set(SECOND_SAMPLE).isdisjoint(self.inputs)

    def unknowns(self, problem: Problem) -> tuple[sympy.Symbol, ...]:
        """θ, then w if it has one."""
        return problem.theta + weight_symbols(problem.width * self.auxiliary, "w")

    def directions(self, inputs: Mapping[str, Any]) -> tuple[Any, ...]:
        """One array for θ, and one for w if it has one."""
        result = self.update(**{name: inputs[name] for name in self.inputs})
        if self.auxiliary and not (isinstance(result, tuple | list) and len(result) == 2):
            raise InvalidInput(f"{self.name} takes w, so it must return a pair: (for θ, for w).")
        return tuple(result) if self.auxiliary else (result,)


LEARNERS = {
    learner.name: learner
    for learner in (
        Learner("td", updates.td_update, affine=True),
        Learner("residual-gradient", updates.residual_gradient_update),
        Learner("two-successor", updates.two_successor_update, affine=True),
        Learner("gtd2", updates.gtd2_update, affine=True),
        Learner("tdc", updates.tdc_update, affine=True),
    )
}
_SHORT_NAMES = {"rg": "residual-gradient", "rg2": "two-successor"}


def learner_for(given: str | Learner | Callable[..., Any] | None) -> Learner:
    """A built-in learner by name, or a user's function as a learner."""
    if isinstance(given, Learner):
        return given
    if given is None:
        raise InvalidInput(f"This needs a learner. Choose from {listed(LEARNERS)}.")
    if callable(given):
        name = getattr(given, "__name__", "update")
        for parameter in inspect.signature(given).parameters.values():
            if parameter.name not in INPUTS and parameter.default is parameter.empty:
                hint = suggestion(parameter.name, INPUTS)
                raise InvalidInput(f"{name} asks for an unknown input {parameter.name!r}. {hint}")
        return Learner(name, given, built_in=False)
    spelled = str(given).lower().replace("_", "-")
    if (spelled := _SHORT_NAMES.get(spelled, spelled)) not in LEARNERS:
        raise InvalidInput(f"Unknown learner {quoted(given)}. {suggestion(given, LEARNERS)}")
    return LEARNERS[spelled]


def learners_for(given: Any) -> list[Learner]:
    """One learner or several, each under a name of its own."""
    several = [given] if isinstance(given, str | None) or callable(given) else list(given)
    learners: dict[str, Learner] = {}
    for learner in dict.fromkeys(map(learner_for, several or [None])):
        taken = learner.name in learners or (not learner.built_in and learner.name in LEARNERS)
        name = f"{learner.name}-{len(learners) + 1}" if taken else learner.name
        learners[name] = replace(learner, name=name)
    return list(learners.values())
