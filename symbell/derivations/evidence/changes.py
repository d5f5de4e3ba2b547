"""Small changes to a problem: to tighten an inequality, or to simplify a counterexample."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from random import Random
from typing import Any

from symbell.derivations.evidence.samples import (
    GENERIC,
    SKEWED,
    SPARSE,
    Row,
    arbitrary,
    drawn_features,
    drawn_law,
    drawn_outcomes,
    merged,
    rebuilt,
    unrewarded,
    with_part,
)
from symbell.derivations.evidence.worlds import World, array
from symbell.derivations.meaning.tree import POLICY, SCALAR, Node
from symbell.exact.scalar import ONE, ZERO, Rational, Scalar
from symbell.model.weightings import scaled

_HALF = Rational(1, 2)


def mutated(world: World, givens: Sequence[Node], random: Random) -> World:
    """The world with one part drawn again, or pushed further the way that it leans."""
    texture, mdp = random.choice((SPARSE, SKEWED, GENERIC)), world.mdp
    part: Any = random.choice(["outcomes", "discount", "features", "weighting", *givens, *givens])
    if part == "discount":
        return rebuilt(world, discount=random.choice(texture.discounts))
    if part == "outcomes":
        state = random.choice(mdp.states)
        action = random.choice(mdp.table.actions)
        kept = [row for row in mdp.rows() if row[:2] != (state, action)]
        new = drawn_outcomes(random, texture, str(state), str(action), list(map(str, mdp.states)))
        return rebuilt(world, sorted(kept + new, key=lambda row: row[:2]))
    if part == "weighting":
        return with_part(part, drawn_law(random, texture, world.states), world)
    if part == "features":
        return with_part(
            part, drawn_features(random, texture, world.states, world.size("F")), world
        )
    value = arbitrary(texture, random, part, world)
    if part.type not in (POLICY, SCALAR):
        old, at = world.arbitrary(part).copy(), random.randrange(value.size)
        old.flat[at] = random.choice([value.flat[at], old.flat[at] * 2, old.flat[at] / 2, ZERO])
        value = old
    return world.with_values({part: value})


def simplifications(world: World, givens: Sequence[Node]) -> Iterator[Callable[[World], World]]:
    """Changes that make a world easier to work by hand. Each applies to any world of this size."""
    yield lambda w: rebuilt(w, discount=_HALF)
    yield lambda w: rebuilt(w, unrewarded(list(w.mdp.rows())))
    for state in world.mdp.states:
        for action in world.mdp.table.actions:
            for change in (_first_only, _evened, unrewarded, _unit_rewards):
                yield partial(_with_outcomes, change, (state, action))
    for name in ("weighting", "start"):
        yield partial(with_part, name, scaled([ONE] * world.states))
    for node in givens:
        if node.type == POLICY:
            even_policy = tuple(Rational(1, len(row)) for row in world.choices for _ in row)
            yield partial(World.with_values, values={node: even_policy})
        elif node.type != SCALAR:
            for at in range(world.arbitrary(node).size):
                yield from (partial(_with_entry, node, at, x) for x in (ONE, ZERO))


def _with_entry(node: Node, at: int, x: Scalar, world: World) -> World:
    value = array(world.arbitrary(node))
    value.flat[at] = x
    return world.with_values({node: value})


def _with_outcomes(
    change: Callable[[list[Row]], list[Row]], pair: tuple[Any, Any], world: World
) -> World:
    rows = list(world.mdp.rows())
    own = [row for row in rows if row[:2] == pair]
    if (new := change(own)) == own:
        return world
    at = rows.index(own[0])
    return rebuilt(world, rows[:at] + new + rows[at + len(own) :])


def _first_only(rows: list[Row]) -> list[Row]:
    return [(*rows[0][:3], ONE, rows[0][4])]


def _evened(rows: list[Row]) -> list[Row]:
    return [(*row[:3], Rational(1, len(rows)), row[4]) for row in rows]


def _unit_rewards(rows: list[Row]) -> list[Row]:
    return merged((*row[:4], ONE if row[4] else ZERO) for row in rows)
