"""What turns a formula on exact scalars into a function for users."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any, Generic, TypeVar

import sympy

from symbell.errors import InvalidInput, InvalidModel
from symbell.exact.conditions import denominators
from symbell.exact.functions import symbol
from symbell.exact.matrices import Vector
from symbell.exact.scalar import Scalar, lifted, ring_for
from symbell.exact.tracking import record, tracking
from symbell.model.captions import policy_used, weighting_used
from symbell.model.columns import by_state
from symbell.model.labels import listed
from symbell.model.mdp import MDP
from symbell.model.problem import Problem, as_problem, feature_rows
from symbell.model.reader import Reader
from symbell.model.shapes import Result, SolutionSet
from symbell.model.symbols import name_of, read_argument, read_vector
from symbell.model.tables import Solution, Table, public

Formula = TypeVar("Formula", bound=Callable[..., Any])


class Quantity(Generic[Formula]):
    """Calling it gives SymPy objects. `exact` is the formula itself, for other formulas to use.

    A formula takes the problem, and perhaps `theta` (weights) or `values` (a vector by state).
    Users may leave either out, and get the result in symbols.
    """

    def __init__(self, formula: Formula, title: str, uses: frozenset[str]) -> None:
        functools.update_wrapper(self, formula)
        self.exact, self.title, self.uses = formula, title, uses
        self.name: str = formula.__name__
        _, *self.parameters = inspect.signature(formula).parameters
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        optional = [inspect.Parameter(name, kind, default=None) for name in self.parameters]
        self.__signature__ = inspect.Signature([inspect.Parameter("problem", kind), *optional])

    def __call__(self, problem: Problem | MDP, *arguments: Any, **keywords: Any) -> Any:
        return public(self.result(problem, *arguments, **keywords))

    def result(self, problem: Problem | MDP, *arguments: Any, **keywords: Any) -> Result:
        problem = as_problem(problem)
        given = {}
        if arguments or keywords:
            given = self.__signature__.bind(problem, *arguments, **keywords).arguments
        with tracking() as divisors:
            record(problem.divisors)
            inputs = [_READERS[name](problem, given.get(name)) for name in self.parameters]
            record(denominators(x for vector in inputs for x in vector))
            try:
                data = self.exact(problem, *inputs)
            except ZeroDivisionError:
                raise InvalidModel(
                    f"{self.name} divides by zero whatever the symbols are. "
                    "Check that some values of them make every probability and the discount valid."
                ) from None
        title = f"{self.name.replace('_', '-')}: {self.title}"
        return Result(data, divisors, title, self._notes(problem))

    def _notes(self, problem: Problem) -> tuple[str, ...]:
        notes = []
        if "policy" in self.uses and problem.mdp.has_choice:
            notes.append(f"policy: {policy_used(problem)}")
        if "weighting" in self.uses:
            notes.append(f"weighting: {weighting_used(problem)}")
        if "optimum" in self.uses and problem.mdp.undiscounted:
            notes.append("the discount is 1: best over the policies that terminate")
        return tuple(notes)

    def __reduce__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"<symbell.{self.name}{self.__signature__}: {self.title}>"


def quantity(title: str, uses: str = "policy weighting") -> Callable[[Formula], Quantity[Formula]]:
    """`uses` lists which of policy, weighting and optimum a report of the result should name."""
    return lambda formula: Quantity(formula, title, frozenset(uses.split()))


def symbolic_theta(problem: Problem) -> Vector:
    feature_rows(problem)
    return _in_one_ring(problem.theta, problem.mdp.gamma)


def _in_one_ring(unknowns: tuple[sympy.Symbol, ...], beside: Scalar) -> Vector:
    scalars = list(map(symbol, unknowns))
    ring = ring_for([*scalars, beside])
    return [lifted(x, ring) for x in scalars]


def read_theta(problem: Problem, given: Any) -> Vector:
    if given is None:
        return symbolic_theta(problem)
    feature_rows(problem)
    if isinstance(given, Solution):
        solutions: SolutionSet = given.result.data
        if solutions.vector is None:
            raise InvalidInput("theta is an empty solution set: there are no such weights.")
        record(given.result.divisors)
        given = solutions.vector
    return read_vector(given, problem.width, "theta", problem.symbols)


def read_values(problem: Problem, given: Any) -> Vector:
    states = problem.mdp.states
    if given is None:
        unknowns = tuple(sympy.Symbol(f"v{s + 1}") for s in range(len(states)))
        if taken := sorted(set(map(str, unknowns)) & set(map(name_of, problem.symbols))):
            raise InvalidInput(f"The model already has a symbol {listed(taken)}. Give the values.")
        return list(map(symbol, unknowns))
    if isinstance(given, Table):
        record(given.result.divisors)
        given = given.result.data
    if not isinstance(given, Mapping):
        return read_vector(given, len(states), "values", problem.symbols)
    reader = Reader()
    column = by_state(reader, problem.mdp.table, given, "values") or {}
    vector = {s: read_argument(x, "values", problem.symbols) for s, x in column.items()}
    if missing := [state for s, state in enumerate(states) if s not in vector]:
        reader.fault("values", f"nothing is given for {listed(missing)}.")
    if any(x for s, x in vector.items() if s >= len(states)):
        reader.fault("values", "a terminal state has value 0. Leave it out.")
    reader.finish()
    return [vector[s] for s in range(len(states))]


_READERS = {"theta": read_theta, "values": read_values}
