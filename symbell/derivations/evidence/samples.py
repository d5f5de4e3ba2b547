"""Small random problems of many textures. All are seeded."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache, partial
from random import Random
from typing import Any, NamedTuple

from symbell.derivations.evidence.worlds import Value, World, filled
from symbell.derivations.meaning.tree import POLICY, SCALAR, Node
from symbell.exact.linear import solve_vector
from symbell.exact.matrices import product, sparse, transpose
from symbell.exact.scalar import ONE, ZERO, Rational, Scalar
from symbell.model.mdp import MDP
from symbell.model.weightings import scaled

Row = tuple[Any, Any, Any, Scalar, Scalar]


# The most states, actions and features that a problem has.
WIDTH = 24


class Texture(NamedTuple):
    """The pools from which a problem is drawn."""

    numbers: Sequence[int]
    masses: Sequence[int]
    outcomes: Sequence[int]
    discounts: Sequence[str]


GENERIC = Texture(range(-9, 10), range(1, 8), (3,), ("2/3", "3/5", "9/10", "2/7", "5/6"))
SPARSE = Texture(range(-3, 4), (1, 1, 2, 9), (1, 1, 2), ("1/2", "9/10", "1/10", "3/4"))
SKEWED = Texture(
    (-50, -1, 0, 0, 1, 1, 2, 50), (1, 1, 3, 200), (1, 2, 3), ("99/100", "1/20", "9/10")
)
POSITIVE = Texture((1, 2, 3, 4, 5), (1, 5), (1, 2), ("1/2", "19/20", "1/5"))
NEGATIVE = POSITIVE._replace(numbers=(-1, -2, -3, -4, -5))
PLAIN = Texture((0, 1, 1, 2, -1), (1, 1, 1, 3), (1, 1, 2), ("1/2",))

# States, actions and features. More states than features, or every projection would be exact.
_SIZES = [(3, 2, 2), (3, 2, 2), (2, 2, 1), (3, 3, 2), (3, 2, 1), (4, 2, 2), (2, 3, 1), (4, 2, 3)]
_TEXTURES = [GENERIC, GENERIC, GENERIC, SPARSE, SKEWED, GENERIC, POSITIVE, NEGATIVE, SKEWED]


@cache
def varied(seed: int) -> World:
    size = (6, 4, 2) if seed % 30 == 29 else _SIZES[seed % len(_SIZES)]
    return _drawn(seed, size, _TEXTURES[seed % len(_TEXTURES)])


@cache
def tiny(seed: int) -> World:
    """Problems that can be worked by hand, the simplest first."""
    size = (2, 1, 1) if seed < 8 else (2, 2, 1) if seed < 32 else (3, 1 + seed % 2, 2)
    return _drawn(-1 - seed, size, PLAIN if seed % 8 < 6 else SPARSE)


@cache
def extremes() -> list[World]:
    """Where inequalities with a constant in them, and strict ones, tend to fail."""
    steep = Texture((-1000, -1, 0, 1, 1, 1000), (1, 1, 10**6), (1, 2), ("999999/1000000",))
    return [
        _drawn(1001, (3, 1, 2), GENERIC),
        _drawn(1002, (3, 2, 1), POSITIVE._replace(discounts=steep.discounts)),
        _drawn(1003, (3, 2, 2), GENERIC._replace(discounts=("1/1000000",))),
        *(_drawn(seed, (3, 2, 1), steep) for seed in (1004, 1005, 1006)),
        *(_funnel(states) for states in (8, WIDTH)),
    ]


@cache
def wide() -> list[World]:
    """Many actions, or many states and features, all alike: where a size outgrows a constant."""
    even = Texture((1,), (1,), (1,), ("1/2",))
    identity = [[Rational(int(i == j)) for j in range(WIDTH)] for i in range(WIDTH)]
    worlds = [
        _drawn(1011, (2, WIDTH, 1), even),
        with_part("features", identity, _drawn(1012, (WIDTH, 1, 1), even)),
    ]
    return [rebuilt(_in_a_ring(x), discount=d) for x in worlds for d in ("99/100", "1/100")]


def _in_a_ring(world: World) -> World:
    """Each state leads to the next, so that the stationary weighting is even too."""
    states = world.mdp.states
    following = dict(zip(states, (*states[1:], states[0]), strict=True))
    return rebuilt(world, [(s, a, following[s], p, r) for s, a, _, p, r in world.mdp.rows()])


@cache
def from_zero() -> list[World]:
    return [replace(varied(seed), counts=(0,)) for seed in range(2)]


@cache
def long_runs() -> list[World]:
    """Where times and counts are larger than a search otherwise draws them."""
    slow = GENERIC._replace(discounts=("99/100",))
    return [
        replace(_drawn(seed, (2, 2, 1), texture), counts=counts)
        for counts in ((1, 6, 9), (2, 40))
        for seed, texture in ((1007, GENERIC), (1008, slow))
    ]


@cache
def degenerate() -> list[World]:
    """Where strict inequalities become equations: a feature for each state, or no rewards."""
    world = _drawn(1009, (2, 2, 2), GENERIC)
    return [world, rebuilt(world, unrewarded(list(world.mdp.rows())))]


@cache
def null() -> World:
    """No rewards, and every arbitrary vector is 0."""

    def source(random: Random, node: Node, world: World) -> Value:
        value = arbitrary(GENERIC, random, node, world)
        return value if node.type in (POLICY, SCALAR) else value * ZERO

    return replace(degenerate()[1], source=source)


@cache
def unstable() -> list[World]:
    """Where projected backups grow: the state with the larger feature is reached, not weighted."""
    rows = [(state, "a1", "s2", ONE, ONE) for state in ("s1", "s2")]
    world = rebuilt(_drawn(1010, (2, 1, 1), POSITIVE), rows, "99/100")
    world = with_part("weighting", scaled([Rational(9), ONE]), world)
    return [with_part("features", [[ONE], [Rational(2)]], world), *extremes()[:3]]


def _funnel(states: int) -> World:
    """Every state leads to the first, which has almost no weight.

    Each arbitrary vector has its only entry there.
    """

    def source(random: Random, node: Node, world: World) -> Value:
        value = arbitrary(POSITIVE, random, node, world)
        if node.type not in (POLICY, SCALAR):
            value.flat[1:] = ZERO
        return value

    world = _drawn(states, (states, 1, 1), POSITIVE)
    rows = [(state, "a1", "s1", ONE, ONE) for state in world.mdp.states]
    weighting = scaled([Rational(1, 10**6), *[ONE] * (states - 1)])
    return replace(rebuilt(with_part("weighting", weighting, world), rows), source=source)


def _drawn(seed: int, size: tuple[int, int, int], texture: Texture) -> World:
    random, (states, actions, width) = Random(seed), size
    names = [f"s{s + 1}" for s in range(states)]
    rows = [
        row
        for state in names
        for a in range(actions)
        for row in drawn_outcomes(random, texture, state, f"a{a + 1}", names)
    ]
    setting = {
        "features": drawn_features(random, texture, states, width),
        "weighting": drawn_law(random, texture, states),
        "start": drawn_law(random, texture, states),
    }
    mdp = MDP(rows, discount=random.choice(texture.discounts))
    return World(mdp, setting, partial(arbitrary, texture), seed)


def drawn_law(random: Random, texture: Texture, count: int) -> list[Scalar]:
    return scaled([Rational(random.choice(texture.masses)) for _ in range(count)])


def drawn_outcomes(
    random: Random, texture: Texture, state: str, action: str, names: list[str]
) -> list[Row]:
    count = random.choice(texture.outcomes)
    successors = random.choices(names, k=count)
    if count > 2:  # two successors at least, so that nothing about the next state is certain
        successors[:2] = random.sample(names, 2)
    drawn = dict.fromkeys((t, random.choice(texture.numbers)) for t in successors)
    chances = zip(drawn_law(random, texture, len(drawn)), drawn, strict=True)
    return [(state, action, t, p, Rational(r)) for p, (t, r) in chances]


def drawn_features(random: Random, texture: Texture, states: int, width: int) -> list[list[Scalar]]:
    while True:
        rows: list[list[Scalar]] = [
            [Rational(random.choice(texture.numbers)) for _ in range(width)] for _ in range(states)
        ]
        if _has_full_rank(rows):
            return rows


def _has_full_rank(rows: list[list[Scalar]]) -> bool:
    matrix, width = list(map(sparse, rows)), len(rows[0])
    solutions = solve_vector(product(transpose(matrix, width), matrix), [ZERO] * width)
    return solutions is not None and not solutions.kernel


def arbitrary(texture: Texture, random: Random, node: Node, world: World) -> Value:
    """A policy is positive. A step size or a decay lies between 0 and 1."""
    if node.type == POLICY:
        return tuple(p for row in world.choices for p in drawn_law(random, texture, len(row)))
    if node.type == SCALAR and node.data[0] in "αβλε":
        return drawn_law(random, texture, 2)[0]
    return filled(world, node, lambda: Rational(random.choice(texture.numbers)))


def rebuilt(world: World, rows: Iterable[Row] | None = None, discount: Any = None) -> World:
    rows = world.mdp.rows() if rows is None else rows
    return replace(world, mdp=MDP(list(rows), discount=discount or world.mdp.gamma))


def with_part(name: str, part: Any, world: World) -> World:
    return replace(world, setting={**world.setting, name: part})


def unrewarded(rows: list[Row]) -> list[Row]:
    return merged((*row[:4], ZERO) for row in rows)


def merged(rows: Iterable[Row]) -> list[Row]:
    """One row for outcomes that have become the same."""
    chances: dict[tuple[Any, Any, Any, Scalar], Scalar] = {}
    for state, action, successor, p, reward in rows:
        key = state, action, successor, reward
        chances[key] = chances.get(key, ZERO) + p
    return [(s, a, t, p, r) for (s, a, t, r), p in chances.items()]
