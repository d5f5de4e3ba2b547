"""Exact policy iteration, for models whose entries are numbers.

A policy here is a list that names, for each state, one row of `mdp.pairs`. With γ = 1 only
policies that terminate compete: the iteration starts from one, and switches only where an action
is strictly better. If that ever gives one that does not terminate, a cycle gains reward.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

from symbell.errors import InvalidModel, Undecided
from symbell.exact.functions import maximum
from symbell.exact.matrices import Vector, apply
from symbell.exact.resolvent import resolve
from symbell.exact.scalar import (
    Rational,
    all_rational,
    integers_over_one_denominator,
    is_zero,
    symbols_of,
)
from symbell.model.chains import closed_classes, never_ending, stopped
from symbell.model.derived import derived
from symbell.model.labels import Label, listed
from symbell.model.mdp import MDP
from symbell.model.problem import Problem
from symbell.theory.values import backup

# From this size on, a first guess in floats saves more than it costs.
_GUESS_FROM = 50


@dataclass(frozen=True)
class Evaluation:
    """A policy's values, and its returns by row.

    The `scaled` returns are multiplied by the values' common denominator. They compare alike, and
    need no long gcd.
    """

    mdp: MDP
    policy: list[int]
    values: Vector

    @classmethod
    def of(cls, mdp: MDP, policy: list[int]) -> Evaluation:
        chain = mdp.pairs.rows(policy)
        return cls(
            mdp, policy, resolve(stopped(chain.transition, mdp.absorbing), mdp.gamma, chain.reward)
        )

    @cached_property
    def returns(self) -> Vector:
        return backup(self.mdp.pairs, self.mdp.gamma, self.values)

    @cached_property
    def scaled(self) -> Vector:
        if not all_rational(self.values):
            return self.returns
        integers, common = integers_over_one_denominator(self.values)
        pairs, scale = self.mdp.pairs, Rational(common)
        later = apply(pairs.transition, [self.mdp.gamma * Rational(x) for x in integers])
        return [r * scale + x for r, x in zip(pairs.reward, later, strict=True)]


def rows_of(mdp: MDP) -> list[range]:
    """The rows of `mdp.pairs` that belong to each state."""
    return [range(*ends) for ends in pairwise(accumulate(map(len, mdp.table.outcomes), initial=0))]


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


def _first_policy(mdp: MDP) -> list[int]:
    rows = rows_of(mdp)
    policy = terminating_policy(mdp, rows) if mdp.undiscounted else [own[0] for own in rows]
    if len(policy) < _GUESS_FROM or not mdp.has_choice:
        return policy
    from symbell.theory.guess import guess_policy

    guess = guess_policy(mdp, policy)
    return (
        policy if mdp.undiscounted and never_ending(mdp.pairs.rows(guess), mdp.absorbing) else guess
    )


@derived
def optimum(problem: Problem) -> Evaluation:
    mdp = problem.mdp
    if mdp.has_choice and (unknowns := sorted(map(str, symbols_of(mdp.dynamics())))):
        raise Undecided(
            "The best action depends on the symbols. "
            f"Give numbers to {listed(unknowns)} with problem.subs or --set."
        )
    policy, rows = _first_policy(mdp), rows_of(mdp)
    while True:
        if mdp.undiscounted and never_ending(chain := mdp.pairs.rows(policy), mdp.absorbing):
            cycle = next(c for c in closed_classes(chain) if c[0] not in mdp.absorbing)
            raise InvalidModel(
                f"The discount is 1 and a cycle through {listed(mdp.states[s] for s in cycle)} "
                "gains reward, so there is no best value. Use a discount below 1."
            )
        current, improved = Evaluation.of(mdp, policy), list(policy)
        returns = current.scaled
        for s, own in enumerate(rows):
            best = maximum(returns[own.start : own.stop])
            if best != returns[policy[s]] and not is_zero(best - returns[policy[s]]):
                improved[s] = returns.index(best, own.start, own.stop)
        if improved == policy:
            return current
        policy = improved


def optimal_rows(problem: Problem) -> list[list[int]]:
    best = optimum(problem)
    return [
        [i for i in own if is_zero(best.scaled[i] - best.scaled[chosen])]
        for own, chosen in zip(rows_of(problem.mdp), best.policy, strict=True)
    ]


def action_of_row(mdp: MDP) -> list[Label]:
    return [action for choices in mdp.table.outcomes for action in choices]
