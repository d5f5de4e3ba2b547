"""What a known mistake is.

A form takes the right formula and a case, and gives what mistaken code would. Most change the
inputs and reuse the formula. A mistake has several forms where code makes it in several ways.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from symbell.oracle.specs import SPECS, Formula, Spec, quantity_formula
from symbell.search.families import Case

Form = Callable[[Formula, Case], Any]


class Mistake(NamedTuple):
    """It applies to the specifications in `scope`, named or picked by an input that they need."""

    name: str
    text: str
    scope: frozenset[str]
    forms: tuple[Form, ...]

    def applies(self, spec: Spec) -> bool:
        return not self.scope or not self.scope.isdisjoint({f"={spec.name}", *spec.needs})


class Catalogue(list[Mistake]):
    def add(self, name: str, scope: str, text: str, *forms: Form) -> None:
        """In `scope`, "=gae" is that specification, and "rho" is every one that needs rho."""
        self.append(Mistake(name, text, frozenset(scope.split()), forms))


def given(**changes: Any) -> Form:
    """The right formula on changed inputs. Each change is a value or a function of the case."""

    def form(right: Formula, case: Case) -> Any:
        made = {name: x(case) if callable(x) else x for name, x in changes.items()}
        for name, x in made.items():
            if isinstance(case.get(name), np.ndarray):
                made[name] = np.broadcast_to(x, case[name].shape)
        return right(case | made)

    return form


def swapped(one: str, other: str) -> Form:
    return lambda right, case: right(case | {one: case[other], other: case[one]})


def instead(name: str) -> Form:
    return computing(SPECS[name].exact if name in SPECS else quantity_formula(name))


def computing(formula: Formula) -> Form:
    return lambda right, case: np.array(formula(case), dtype=float)


def shifted(x: Any, by: int, fill: Any) -> Any:
    """x[t + by], with `fill` past the end."""
    return np.hstack([x[:, 1:], fill]) if by > 0 else np.hstack([fill, x[:, :-1]])


def next_in_array(case: Case) -> Any:
    """values[t + 1], whatever episode it belongs to."""
    return shifted(case["values"], 1, case["next_values"][:, -1:])


def either_successor(*forms: Form) -> tuple[Form, ...]:
    """Code that crosses an end or a hole may read next_values[t] there, or values[t + 1]."""

    def following(form: Form) -> Form:
        return lambda right, case: form(right, case | {"next_values": next_in_array(case)})

    return (*forms, *map(following, forms))
