"""Optimal values and actions, by exact policy iteration.

A policy here is a list that names, for each state, one row of `mdp.pairs`. With γ = 1 only
policies that terminate compete: the iteration starts from one, and switches only where an action
is strictly better. If that ever gives one that does not terminate, a cycle gains reward.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate, pairwise

from symbell.errors import InvalidModel, Undecided
from symbell.exact.functions import maximum
from symbell.exact.matrices import Vector
from symbell.exact.resolvent import resolve
from symbell.exact.scalar import Scalar, is_zero, symbols_of
from symbell.model.chains import Chain, closed_classes, never_ending, stopped
from symbell.model.labels import Label, listed
from symbell.model.mdp import MDP
from symbell.model.problem import Problem, derived
from symbell.model.shapes import Action, Actions
from symbell.theory.quantity import quantity
from symbell.theory.values import backup, per_action, per_state

# From this size on, a first guess in floats saves more than it costs.
_GUESS_FROM = 50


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
def _optimum(problem: Problem) -> tuple[Vector, Vector]:
    """V* by state, and Q* by row."""
    mdp = problem.mdp
    if mdp.has_choice and (unknowns := sorted(map(str, symbols_of(mdp.dynamics())))):
        raise Undecided(
            "The best action depends on the symbols. "
            f"Give numbers to {listed(unknowns)} with problem.subs or --set."
        )
    policy, rows = _first_policy(mdp), rows_of(mdp)
    while True:
        chain = chain_under(mdp, policy)
        if mdp.undiscounted and never_ending(chain, mdp.absorbing):
            cycle = next(c for c in closed_classes(chain) if c[0] not in mdp.absorbing)
            raise InvalidModel(
                f"The discount is 1 and a cycle through {listed(mdp.states[s] for s in cycle)} "
                "gains reward, so there is no best value. Use a discount below 1."
            )
        values = resolve(stopped(chain.transition, mdp.absorbing), mdp.gamma, chain.reward)
        returns = backup(mdp.pairs, mdp.gamma, values)
        improved = list(policy)
        for s, own in enumerate(rows):
            best = maximum(returns[own.start : own.stop])
            if not is_zero(best - values[s]):
                improved[s] = returns.index(best, own.start, own.stop)
        if improved == policy:
            return values, returns
        policy = improved


def _optimal_rows(problem: Problem) -> list[list[int]]:
    values, returns = _optimum(problem)
    return [
        [i for i in own if is_zero(returns[i] - best)]
        for own, best in zip(rows_of(problem.mdp), values, strict=True)
    ]


def _action_of_row(mdp: MDP) -> list[Label]:
    return [action for choices in mdp.table.outcomes for action in choices]


@quantity("V*, the best expected return", uses="optimum")
def optimal_value(problem: Problem) -> dict[Label, Scalar]:
    """V*, by state. With γ = 1 it is the best over the policies that terminate.

    >>> optimal_value(examples.load("frozenlake_4x4").subs(discount=1))["s0"]
    14/17
    """
    return per_state(problem, _optimum(problem)[0])


@quantity("Q*, the best return after each action", uses="optimum")
def optimal_q(problem: Problem) -> dict[Label, dict[Label, Scalar]]:
    """Q*(s, a) = E[r + γV*(s′) | s, a], by state and action.

    >>> optimal_q(examples.load("silver_student_mdp"))["C3"]["pub"]
    47/5
    """
    return per_state(problem, per_action(problem.mdp, _optimum(problem)[1]))


@quantity("every action with Q* = V*", uses="optimum")
def optimal_actions(problem: Problem) -> dict[Label, Actions]:
    """All the actions that attain V*. With γ = 1, not every choice among them need terminate.

    >>> optimal_actions(examples.load("gridworld_5x5"))["r1c0"]
    ('north', 'east')
    """
    names = _action_of_row(problem.mdp)
    return per_state(problem, [Actions(tuple(names[i] for i in r)) for r in _optimal_rows(problem)])


@quantity("one policy whose value is V*", uses="optimum")
def optimal_policy(problem: Problem) -> dict[Label, Action]:
    """One optimal action for each state. With γ = 1 the policy terminates.

    >>> optimal_policy(examples.load("silver_student_mdp"))["FB"]
    'quit'
    """
    names = _action_of_row(problem.mdp)
    policy = terminating_policy(problem.mdp, _optimal_rows(problem))
    return per_state(problem, [Action(names[i]) for i in policy])
