"""Named hypotheses. Each turns any world into one in which it is true."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from symbell.derivations.evidence.numbers import inverse
from symbell.derivations.evidence.quantities import quantity
from symbell.derivations.evidence.samples import Row, merged, rebuilt, with_part
from symbell.derivations.evidence.worlds import Policy, Value, World
from symbell.derivations.meaning.tree import (
    BEHAVIOR,
    PAIRS,
    POLICY,
    TARGET,
    VALUES,
    WEIGHTS,
    Node,
    given,
)
from symbell.derivations.obstacles import Undefined
from symbell.exact.scalar import ONE, ZERO, Rational, Scalar

Impose = Callable[[World, Sequence[Node]], World]
_PI = r"(?:\\pi|π|policy)"


class Hypothesis(NamedTuple):
    """`cue` finds it in prose: near the step, or anywhere before it if it is `lasting`."""

    statement: str
    impose: Impose
    cue: str = "(?!)"
    lasting: bool = False

    def is_stated_in(self, prose: str) -> bool:
        for match in re.finditer(self.cue, prose, re.IGNORECASE):
            around = prose[max(0, match.start() - 30) : match.end()]
            if not re.search(r"(?i)\b(not|non|no|unless|without|except\w*)\b|n't", around):
                return True
        return False


def _rewarded(world: World, reward: Callable[[Row], Scalar]) -> World:
    return rebuilt(world, merged((*row[:4], reward(row)) for row in world.mdp.rows()))


def _by_state(column: int) -> Impose:
    def impose(world: World, _: Sequence[Node]) -> World:
        rewards = dict(zip(world.mdp.states, world.arbitrary(given("R", VALUES)), strict=True))
        return _rewarded(world, lambda row: rewards[row[column]])

    return impose


def _fixed_by(columns: int) -> Impose:
    def impose(world: World, _: Sequence[Node]) -> World:
        first = {row[:columns]: row[4] for row in world.mdp.rows()}
        return _rewarded(world, lambda row: first[row[:columns]])

    return impose


def _unit_rewards(world: World, _: Sequence[Node]) -> World:
    low, high = min(world.rewards), max(world.rewards)  # type: ignore[type-var]
    return _rewarded(world, lambda row: (row[4] - low) / (high - low) if high != low else ONE)


def _one_outcome(world: World, _: Sequence[Node]) -> World:
    last = {row[:2]: (*row[:3], ONE, row[4]) for row in world.mdp.rows()}
    return rebuilt(world, last.values())


def _greedy(world: World, scores: Value) -> Policy:
    return world.policy_of(max(row, key=lambda pair: scores[pair[1]])[0] for row in world.choices)


def _others(givens: Sequence[Node]) -> list[Node]:
    return [node for node in givens if node.type == POLICY and node not in (TARGET, BEHAVIOR)]


def _deterministic(world: World, policies: Sequence[Node]) -> World:
    chosen = [node for node in policies if node.type == POLICY and node != BEHAVIOR]
    return world.with_values({node: _greedy(world, world.arbitrary(node)) for node in chosen})


def _no_chance(world: World, givens: Sequence[Node]) -> World:
    return _deterministic(_one_outcome(world, givens), [TARGET, *givens])


def _optimal(world: World, _: Sequence[Node]) -> World:
    return world.with_values({TARGET: quantity(world, "optimal_policy")})


def _improved(world: World, givens: Sequence[Node]) -> World:
    policy = _greedy(world, quantity(world, "q", world.arbitrary(TARGET)))
    return world.with_values(dict.fromkeys(_others(givens), policy))


def _greedy_for_vector(world: World, givens: Sequence[Node]) -> World:
    vectors = [node for node in givens if node.type in (VALUES, PAIRS)]
    if len(vectors) != 1:
        return world
    scores = world.arbitrary(vectors[0])
    scores = quantity(world, "lookahead", scores) if vectors[0].type == VALUES else scores
    return world.with_values(dict.fromkeys(_others(givens) or [TARGET], _greedy(world, scores)))


def _on_policy(world: World, givens: Sequence[Node]) -> World:
    return world.with_values({BEHAVIOR: world.arbitrary(TARGET)})


def _stationary_under(policy: Node) -> Impose:
    def impose(world: World, _: Sequence[Node]) -> World:
        law = list(quantity(world, "stationary", world.arbitrary(policy)))
        if ZERO in law:
            raise Undefined
        return with_part("weighting", law, world)

    return impose


def _at_fixed_point(world: World, givens: Sequence[Node]) -> World:
    weights = [node for node in givens if node.type == WEIGHTS and node.data in "θw"]
    if not weights:
        return world
    return world.with_values(
        {weights[-1]: quantity(world, "td_fixed_point", world.arbitrary(TARGET))}
    )


def _auxiliary(world: World, givens: Sequence[Node]) -> World:
    theta, w = given("θ", WEIGHTS), given("w", WEIGHTS)
    if theta not in givens or w not in givens:
        return world
    update = quantity(world, "expected_td_update", world.arbitrary(TARGET), world.arbitrary(theta))
    return world.with_values({w: inverse(quantity(world, "gram_matrix")).dot(update)})


def _tabular(world: World, _: Sequence[Node]) -> World:
    states = range(world.states)
    table = with_part("features", [[Rational(int(i == j)) for j in states] for i in states], world)
    return replace(table, fixed={k: v for k, v in world.fixed.items() if "F" not in k.type})


_SUPPOSED = (
    r"\b(?:let|if|suppos\w+|assum\w+|when|since|because|for (?:an?|any|the)|consider)\b[^.]{0,60}"
)

# In the order in which they are imposed: each may depend on those before it.
HYPOTHESES = {
    "deterministic-transitions": Hypothesis(
        "each state and action has one outcome",
        _one_outcome,
        r"deterministic (transition|environment|dynamics|MDP)"
        r"|(transitions?|environment|dynamics) (is|are) deterministic",
    ),
    "deterministic": Hypothesis(
        "the transitions and the policy are deterministic",
        _no_chance,
        _SUPPOSED + r"(transitions|dynamics) and (the )?policy are (both )?deterministic",
    ),
    "state-rewards": Hypothesis("the reward depends on the state alone", _by_state(0)),
    "arrival-rewards": Hypothesis("the reward depends on the next state alone", _by_state(2)),
    "transition-rewards": Hypothesis("the reward is fixed by the transition", _fixed_by(3)),
    "mean-rewards": Hypothesis(
        "the reward is fixed by the state and action",
        _fixed_by(2),
        r"deterministic rewards?|rewards? (is|are) deterministic",
        lasting=True,
    ),
    "unit-rewards": Hypothesis(
        "rewards lie in [0, 1]",
        _unit_rewards,
        r"(reward|\br[_(])[^.]{0,80}\[ ?0 ?, ?1 ?\]",
        lasting=True,
    ),
    "tabular": Hypothesis(
        "the features can represent every vector", _tabular, _SUPPOSED + "tabular"
    ),
    "deterministic-policy": Hypothesis(
        "the policy is deterministic",
        _deterministic,
        rf"deterministic polic|{_PI}[^.]{{0,12}} (is|be) deterministic",
    ),
    "optimal": Hypothesis(
        "π is optimal",
        _optimal,
        rf"{_SUPPOSED}(?:\\pi|π)\W{{0,4}} (is|be|denotes?) (an |the )?optimal",
    ),
    "greedy": Hypothesis("the other policy is greedy for Q^π", _improved, r"greed"),
    "greedy-for-values": Hypothesis(
        "the policy is greedy for the values in the step", _greedy_for_vector, r"greed"
    ),
    "on-policy": Hypothesis("the behaviour policy is π", _on_policy),
    "stationary": Hypothesis(
        "the weighting is π's stationary distribution",
        _stationary_under(TARGET),
        r"(stationary|on-policy|steady.state|invariant) (state )?(distribution|weighting)",
        lasting=True,
    ),
    "behavior-stationary": Hypothesis(
        "the weighting is the behaviour policy's stationary distribution",
        _stationary_under(BEHAVIOR),
    ),
    "td-fixed-point": Hypothesis(
        "the weights are the TD fixed point",
        _at_fixed_point,
        r"\b(at|is|be|gives?|yields?) (the |a |its )?(TD |projected )?(fixed.point|solution)"
        r"|converge[sd] to|at convergence|steady state",
    ),
    "auxiliary": Hypothesis("w has converged to C⁻¹E[δφ]", _auxiliary),
}
# Those worth trying on a step that fails, the most telling first.
RESCUES = (
    "greedy",
    "greedy-for-values",
    "stationary",
    "auxiliary",
    "td-fixed-point",
    "optimal",
    "deterministic-policy",
    "mean-rewards",
    "deterministic-transitions",
    "deterministic",
    "unit-rewards",
)


def imposed(world: World, names: frozenset[str], givens: Sequence[Node]) -> World:
    """`names` may hold "deterministic NAME", for one policy. Raises `Undefined` on failure."""

    def build() -> World:
        result = _deterministic(world, [n for n in givens if f"deterministic {n.data}" in names])
        for name, hypothesis in HYPOTHESES.items():
            result = hypothesis.impose(result, givens) if name in names else result
        return result

    if not names:
        return world
    return world.remembered(("variant", names, tuple(givens)), build)


def statement(name: str) -> str:
    if name in HYPOTHESES:
        return HYPOTHESES[name].statement
    return f"{name.removeprefix('deterministic ')} is deterministic"
