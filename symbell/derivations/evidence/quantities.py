"""The standard quantities in a world. The formulas are those of `symbell.theory`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from symbell.derivations.evidence.worlds import Policy, Value, World, array
from symbell.derivations.meaning.tree import TARGET
from symbell.derivations.obstacles import Undefined
from symbell.errors import InvalidModel
from symbell.exact.functions import maximum
from symbell.exact.matrices import dense, transpose
from symbell.exact.resolvent import resolve
from symbell.exact.scalar import ONE, ZERO, Rational
from symbell.model.weightings import distribution
from symbell.theory.catalog import QUANTITIES
from symbell.theory.values import backup


def quantity(world: World, name: str, *arguments: Value, remember: bool = True) -> Value:
    """Each argument is a policy or a vector. A policy comes first."""

    def compute() -> Value:
        if name in _OWN:
            return _OWN[name](world, *arguments)
        return _from_catalog(world, name, *arguments)

    return world.remembered((name, *map(world.key, arguments)), compute) if remember else compute()


def _from_catalog(world: World, name: str, policy: Policy | None = None, *vectors: Any) -> Value:
    if policy is None and isinstance(world.setting["weighting"], str):
        policy = world.arbitrary(TARGET) if "weighting" in QUANTITIES[name].uses else None
    result = QUANTITIES[name].exact(world.problem(policy), *map(list, vectors))
    if name == "td_fixed_point":
        if result.vector is None or result.free:
            raise Undefined
        return array(result.vector)
    if name in ("q", "optimal_q"):
        return array(x for row in result.values() for x in row.values())
    if name == "optimal_policy":
        actions = world.mdp.table.actions
        return world.policy_of(actions.index(choice.label) for choice in result.values())
    if name == "projection" and any(None in row.values() for row in result.values()):
        raise Undefined
    return _arrays(result)


def _arrays(result: Any) -> Value:
    if isinstance(result, Mapping | list):
        return array(map(_arrays, result.values() if isinstance(result, Mapping) else result))
    return result


def _kernel(world: World) -> Value:
    return array(dense(row, world.states) for row in world.mdp.pairs.transition)


def _averaging(world: World, policy: Policy) -> Value:
    """The matrix that takes Q to Σ_a π(a | s) Q(s, a)."""
    rows = ({at: policy[at] for _, at in row} for row in world.choices)
    return array(dense(row, len(policy)) for row in rows)


def _stationary(world: World, policy: Policy) -> Value:
    try:
        return array(distribution(world.mdp, world.problem(policy).chain, "stationary"))
    except InvalidModel:
        raise Undefined from None


def _visits(world: World, policy: Policy, start: Value) -> Value:
    inflow = transpose(world.problem(policy).chain.transition, world.states)
    return array(resolve(inflow, world.mdp.gamma, list(start)))


_OWN: dict[str, Callable[..., Value]] = {
    "kernel": _kernel,
    "lookahead": lambda world, values: array(
        backup(world.mdp.pairs, world.mdp.gamma, list(values))
    ),
    "averaging": _averaging,
    "stationary": _stationary,
    "visits": _visits,
    "transition": lambda world, policy: quantity(world, "transition_matrix", policy),
    "pair_transition": lambda world, policy: _kernel(world).dot(_averaging(world, policy)),
    "mean_reward": lambda world: array(world.mdp.pairs.reward),
    "features": lambda world: array(world.part("features")),
    "start": lambda world: array(world.part("start")),
    "reward_bound": lambda world: maximum(
        [ZERO, *(s * r for r in world.rewards for s in (ONE, -ONE))]
    ),
    "count_S": lambda world: Rational(world.states),
    "count_A": lambda world: Rational(len(world.mdp.table.actions)),
}
