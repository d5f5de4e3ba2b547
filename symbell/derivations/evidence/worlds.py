"""A world gives every symbol a value: an MDP, features, a weighting, and what is arbitrary."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import count
from random import Random
from typing import Any, TypeAlias, TypeVar

import numpy as np
import sympy

from symbell.derivations.meaning.tree import BEHAVIOR, POLICY, SCALAR, TARGET, WEIGHTS, Node, given
from symbell.derivations.obstacles import Impossible, Unread
from symbell.exact.functions import symbol
from symbell.exact.matrices import Vector, dense
from symbell.exact.scalar import ONE, ZERO, Scalar, is_zero, total
from symbell.exact.slopes import STEP
from symbell.model.derived import state_weights
from symbell.model.generic import generic
from symbell.model.mdp import MDP
from symbell.model.problem import Problem
from symbell.model.transitions import Outcome

T = TypeVar("T")
# A scalar, a NumPy array of scalars, the number of a state or action, or a policy.
Value: TypeAlias = Any
# The probability of each state-action pair's action.
Policy: TypeAlias = tuple[Scalar, ...]
# How to draw an arbitrary value: from a generator, a node and a world.
Source: TypeAlias = Callable[[Random, Node, "World"], Value]

POLICY_PARAMETERS = 2


def array(entries: Iterable[Any]) -> Value:
    return np.array(list(entries), dtype=object)


@dataclass(frozen=True, eq=False)
class World:
    """`setting` holds the features, weighting and start, under the keys of a model file.

    Whole numbers that a step leaves free are drawn from `counts`, or are small if there are none.
    """

    mdp: MDP
    setting: Mapping[str, Any]
    source: Source
    seed: int = 0
    fixed: Mapping[Node, Value] = field(default_factory=dict)
    is_given: bool = False
    counts: tuple[int, ...] = ()
    memory: dict[Hashable, Any] = field(default_factory=dict, init=False)

    def remembered(self, key: Hashable, compute: Callable[[], T]) -> T:
        if key not in self.memory:
            self.memory[key] = compute()
        result: T = self.memory[key]
        return result

    def key(self, entries: Iterable[Scalar]) -> str:
        """A vector or policy as a key, made once for each: exact numbers hash slowly."""
        known: dict[int, tuple[object, str]] = self.remembered("keys", dict)
        if id(entries) not in known:
            if len(known) > 500:
                known.clear()
            known[id(entries)] = entries, repr(list(entries))
        return known[id(entries)][1]

    def arbitrary(self, node: Node) -> Value:
        if node in self.fixed:
            return self.fixed[node]
        return self.remembered(node, lambda: self.source(self.random(node.data), node, self))

    def random(self, purpose: object) -> Random:
        return Random(f"{self.seed} {purpose}")

    def with_values(self, values: Mapping[Node, Value]) -> World:
        """The same problem. What was computed from explicit arguments stays valid."""
        world = replace(self, fixed={**self.fixed, **values})
        world.memory.update({k: v for k, v in self.memory.items() if not _is_variant(k)})
        return world

    @cached_property
    def states(self) -> int:
        return len(self.mdp.states)

    @cached_property
    def pairs(self) -> dict[tuple[int, int], int]:
        table = self.mdp.table
        number = {action: a for a, action in enumerate(table.actions)}
        found = [(s, number[action]) for s, row in enumerate(table.outcomes) for action in row]
        return {pair: at for at, pair in enumerate(found)}

    @cached_property
    def choices(self) -> list[list[tuple[int, int]]]:
        """For each state, its actions and their pairs."""
        rows: list[list[tuple[int, int]]] = [[] for _ in range(self.states)]
        for (s, a), at in self.pairs.items():
            rows[s].append((a, at))
        return rows

    @cached_property
    def rewards(self) -> list[Scalar]:
        return list(dict.fromkeys(o.reward for row in self.mdp.pairs.outcomes for o in row))

    def outcomes(self, state: int, action: int) -> Iterable[Outcome]:
        if (state, action) not in self.pairs:
            raise Impossible
        return self.mdp.pairs.outcomes[self.pairs[state, action]]

    def size(self, axis: str) -> int:
        if axis == "F":
            return len(self.part("features")[0])
        return {"1": 1, "S": self.states, "X": len(self.pairs), "K": POLICY_PARAMETERS}[axis]

    def part(self, name: str) -> Any:
        if self.setting.get(name) is None:
            raise Unread(f"the model has no {name}")
        return self.setting[name]

    def policy_of(self, actions: Iterable[int]) -> Policy:
        chosen = set(enumerate(actions))
        return tuple(ONE if pair in chosen else ZERO for pair in self.pairs)

    def problem(self, policy: Policy | None = None) -> Problem:
        def build() -> Problem:
            parts = {name: self.setting.get(name) for name in ("features", "weighting")}
            table = None if policy is None or not self.mdp.has_choice else self.table(policy)
            return Problem(self.mdp, policy=table, **parts)

        return self.remembered(("problem", policy and self.key(policy)), build)

    def table(self, policy: Policy) -> dict[Any, dict[Any, Scalar]]:
        names = self.mdp.table.actions
        rows = ({names[a]: policy[at] for a, at in row} for row in self.choices)
        return dict(zip(self.mdp.states, rows, strict=True))

    def nudged(self, target: Node, parameter: int) -> World:
        """The world with an infinitesimal step in one weight, or in one parameter of the policy."""

        def build() -> World:
            value = self.arbitrary(target)
            if target.type == WEIGHTS:
                step = [STEP if j == parameter else ZERO for j in range(len(value))]
                return self.with_values({target: value + array(step)})
            # As for a softmax: the direction is π(a | s) times a score whose mean is zero.
            scores = self.arbitrary(given(f"score {parameter + 1}", ("X", "1")))
            means = [total(value[at] * scores[at] for _, at in row) for row in self.choices]
            moved = (
                value[at] * (1 + STEP * (scores[at] - means[s]))
                for (s, _), at in self.pairs.items()
            )
            return self.with_values({target: tuple(moved)})

        return self.remembered(("variant", target, parameter), build)


def _is_variant(key: Hashable) -> bool:
    return isinstance(key, tuple) and key[0] == "variant"


def _flat(world: World, rows: Iterable[Mapping[Any, Scalar]]) -> Policy:
    names, table = world.mdp.table.actions, list(rows)
    return tuple(table[s].get(names[a], ZERO) for s, a in world.pairs)


def _setting(problem: Problem) -> dict[str, Any]:
    parts = problem.parts()
    weighting = problem.weights
    if isinstance(weighting, str) and problem.behaving is not None:
        weighting = list(state_weights(problem))
    start = problem.mdp.initial and dense(problem.mdp.initial, len(problem.mdp.states))
    features = list(parts["features"].values()) if "features" in parts else None
    return {"features": features, "weighting": weighting, "start": start}


def model_world(problem: Problem, source: Source) -> World:
    """The world of a given model. Its weights are symbols, and its policies are its own."""

    def own(random: Random, node: Node, world: World) -> Value:
        if node.type == WEIGHTS and node.data in "θw":
            world.part("features")
            return array(map(symbol, problem.theta))
        if node not in (TARGET, BEHAVIOR):
            return source(random, node, world)
        policy = problem.target if node == TARGET else problem.behaving
        if policy is None:
            raise Unread(f"the model has no {'policy' if node == TARGET else 'behavior'}")
        return _flat(world, policy)

    return World(problem.mdp, _setting(problem), own, is_given=True)


@cache
def generic_world() -> World:
    """Two states, two actions and two features, with a symbol for every entry of everything."""
    problem = generic(2, 2, 2)

    def unknown(random: Random, node: Node, world: World) -> Value:
        """Named after the node, so that a nudged world has the same ones."""
        numbers = count()

        def fresh() -> Scalar:
            return symbol(sympy.Symbol(f"{node.data} {node.type} {next(numbers)}"))

        if node.type == POLICY:
            return tuple(x for p in (fresh(), fresh()) for x in (p, 1 - p))
        return filled(world, node, fresh)

    return World(problem.mdp, _setting(problem), unknown)


def filled(world: World, node: Node, entry: Callable[[], Scalar]) -> Value:
    if node.type == SCALAR:
        return entry()
    shape = [world.size(axis) for axis in node.type if axis != "1"]
    return array(entry() for _ in range(int(np.prod(shape)))).reshape(shape)


def as_vector(value: Value) -> Vector:
    return list(value.flat) if isinstance(value, np.ndarray) else [value]


def is_null(value: Value) -> bool:
    return all(map(is_zero, as_vector(value)))
