"""Exact policy iteration, for models whose entries are numbers.

A policy here is a list that names, for each state, one row of `mdp.pairs`. With γ = 1 only
policies that terminate compete: the iteration starts from one, and switches only where an action
is strictly better. If that ever gives one that does not terminate, a cycle gains reward.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from symbell.errors import InvalidModel, Undecided
from symbell.exact.functions import maximum
from symbell.exact.matrices import Vector
from symbell.exact.resolvent import resolve
from symbell.exact.scalar import is_zero, symbols_of
from symbell.model.chains import Chain, closed_classes, never_ending, stopped
from symbell.model.labels import Label, listed
from symbell.model.mdp import MDP
from symbell.model.problem import Problem, derived
from symbell.theory.values import backup

# From this size on, a first guess in floats saves more than it costs.
_GUESS_FROM = 50


class Optimum(NamedTuple):
    """An optimal policy, V* by state and Q* by row."""

    policy: list[int]
    values: Vector
    returns: Vector


def rows_of(mdp: MDP) -> list[range]:
    """The rows of `mdp.pairs` that belong to each state."""
    return [range(*ends) for ends in pairwise(accumulate(map(len, mdp.table.outcomes), initial=0))]


def chain_under(mdp: MDP, policy: Sequence[int]) -> Chain:
    pairs = mdp.pairs
    return Chain(
        [pairs.outcomes[i] for i in policy],
        [pairs.transition[i] for i in policy],
        [pairs.reward[i] for i in policy],
        frozenset(s for s, i in enumerate(policy) if i in pairs.exits),
    )


def terminating_policy(mdp: MDP, allowed: Sequence[Sequence[int]]) -> list[int]:
    """Among the allowed rows, one for each state that brings an end nearer, if any does."""
    policy: dict[int, int] = {}
    entering: list[list[tuple[int, int]]] = [[] for _ in allowed]
    for s, rows in enumerate(allowed):
        for i in rows:
            if i in mdp.pairs.exits or s in mdp.absorbing:
                policy.setdefault(s, i)
            for t in mdp.pairs.transition[i]:
                entering[t].append((s, i))
    settled = list(policy)
    for t in settled:
        for s, i in entering[t]:
            if s not in policy:
                policy[s] = i
                settled.append(s)
    return [policy.get(s, rows[0]) for s, rows in enumerate(allowed)]


def evaluated(mdp: MDP, policy: list[int]) -> Optimum:
    """The values and returns of a policy, optimal or not."""
    chain = chain_under(mdp, policy)
    values = resolve(stopped(chain.transition, mdp.absorbing), mdp.gamma, chain.reward)
    return Optimum(policy, values, backup(mdp.pairs, mdp.gamma, values))


def _first_policy(mdp: MDP) -> list[int]:
    policy = terminating_policy(mdp, rows_of(mdp))
    if len(policy) < _GUESS_FROM or not mdp.has_choice:
        return policy
    from symbell.theory.guess import guess_policy

    guess = guess_policy(mdp, policy)
    return (
        policy
        if mdp.undiscounted and never_ending(chain_under(mdp, guess), mdp.absorbing)
        else guess
    )


@derived
def optimum(problem: Problem) -> Optimum:
    mdp = problem.mdp
    if mdp.has_choice and (unknowns := sorted(map(str, symbols_of(mdp.dynamics())))):
        raise Undecided(
            "The best action depends on the symbols. "
            f"Give numbers to {listed(unknowns)} with problem.subs or --set."
        )
    policy, rows = _first_policy(mdp), rows_of(mdp)
    while True:
        if mdp.undiscounted and never_ending(chain := chain_under(mdp, policy), mdp.absorbing):
            cycle = next(c for c in closed_classes(chain) if c[0] not in mdp.absorbing)
            raise InvalidModel(
                f"The discount is 1 and a cycle through {listed(mdp.states[s] for s in cycle)} "
                "gains reward, so there is no best value. Use a discount below 1."
            )
        _, values, returns = evaluated(mdp, policy)
        improved = list(policy)
        for s, own in enumerate(rows):
            best = maximum(returns[own.start : own.stop])
            if not is_zero(best - values[s]):
                improved[s] = returns.index(best, own.start, own.stop)
        if improved == policy:
            return Optimum(policy, values, returns)
        policy = improved


def optimal_rows(problem: Problem) -> list[list[int]]:
    _, values, returns = optimum(problem)
    return [
        [i for i in own if is_zero(returns[i] - best)]
        for own, best in zip(rows_of(problem.mdp), values, strict=True)
    ]


def action_of_row(mdp: MDP) -> list[Label]:
    return [action for choices in mdp.table.outcomes for action in choices]
