"""The Markov reward process that a policy makes of an MDP."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from symbell.exact import graphs
from symbell.exact.matrices import Matrix, Row, Vector
from symbell.exact.scalar import ONE, Scalar, dot, is_zero
from symbell.model.columns import Policy
from symbell.model.labels import Label
from symbell.model.transitions import Outcome, Transitions


@dataclass(frozen=True)
class Chain:
    """Each row is a state (or a state and action); `transition` leaves out terminal successors."""

    outcomes: list[Sequence[Outcome]]
    transition: Matrix
    reward: Vector
    exits: frozenset[int]

    def rows(self, chosen: Sequence[int]) -> Chain:
        return Chain(
            [self.outcomes[i] for i in chosen],
            [self.transition[i] for i in chosen],
            [self.reward[i] for i in chosen],
            frozenset([s for s, i in enumerate(chosen) if i in self.exits]),
        )


def chain_of(rows: Iterable[Sequence[Outcome]], n: int) -> Chain:
    """Gather outcomes by successor. Successors from n on are terminal."""
    outcomes = [[o for o in row if not is_zero(o.probability)] for row in rows]
    transition, exits = [], set()
    for s, row in enumerate(outcomes):
        merged: Row = {}
        for p, t, _ in row:
            if t < n:
                merged[t] = merged[t] + p if t in merged else p
            else:
                exits.add(s)
        transition.append(
            merged if all(merged.values()) else {t: p for t, p in merged.items() if p}
        )
    reward = [
        row[0].reward
        if len(row) == 1
        else dot([o.probability for o in row], [o.reward for o in row])
        for row in outcomes
    ]
    return Chain(list(outcomes), transition, reward, frozenset(exits))


def follow(table: Transitions, pairs: Chain, policy: Policy) -> Chain:
    """`pairs` has a row for each state and action."""
    if len(pairs.reward) == len(policy):
        return pairs
    return chain_of(map(_mixed, table.outcomes, policy), len(table.states))


def _mixed(
    choices: Mapping[Label, Sequence[Outcome]], weights: Mapping[Label, Scalar]
) -> Sequence[Outcome]:
    if len(weights) == 1 and ONE in weights.values():
        return choices[next(iter(weights))]
    return [Outcome(w * p, t, r) for a, w in weights.items() for p, t, r in choices[a]]


def absorbing_states(table: Transitions) -> frozenset[int]:
    """States that can only loop with reward 0. Reaching one ends an episode."""
    return frozenset(
        s
        for s, choices in enumerate(table.outcomes)
        if all((t == s and is_zero(r)) or is_zero(p) for row in choices.values() for p, t, r in row)
    )


def stopped(transition: Matrix, absorbing: Collection[int]) -> Matrix:
    """The transition matrix with the absorbing states made terminal."""
    if not absorbing:
        return transition
    return [{t: p for t, p in row.items() if t not in absorbing} for row in transition]


def never_ending(chain: Chain, absorbing: Collection[int]) -> list[int]:
    """The states from which the chain cannot reach an end."""
    ending = graphs.reachable(graphs.reverse(chain.transition), [*chain.exits, *absorbing])
    return sorted(set(range(len(chain.transition))).difference(ending))


def closed_classes(chain: Chain) -> list[list[int]]:
    """The sets of states that communicate and are never left."""
    classes = []
    for members in graphs.components(chain.transition):
        inside = set(members)
        if inside.isdisjoint(chain.exits) and all(
            inside >= chain.transition[s].keys() for s in inside
        ):
            classes.append(members)
    return sorted(classes)
