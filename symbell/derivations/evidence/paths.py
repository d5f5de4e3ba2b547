"""Trajectories: one endless sample, and the exact joint law of the few draws that a mean needs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import TypeAlias

from symbell import limits
from symbell.derivations.evidence.quantities import quantity
from symbell.derivations.evidence.worlds import Policy, Value, World
from symbell.derivations.obstacles import Impossible, Undefined, Unread
from symbell.exact.resolvent import resolve
from symbell.exact.scalar import ONE, ZERO, Scalar, is_zero, total
from symbell.model.chains import stopped

# "S", "A", "R" or "G", and a step.
Draw: TypeAlias = tuple[str, int]
Step: TypeAlias = tuple[int, int, Scalar]

FREE_STEPS = 6
_LAWS_KEPT = 200


class Missing(Exception):
    """A draw that the law in hand leaves out. The mean starts again with it."""


class Lasso:
    """A trajectory that is random for some steps, and then does the same in each state for ever."""

    def __init__(self, world: World, policy: Policy, number: int) -> None:
        random, self.gamma = world.random(f"path {number}"), world.mdp.gamma
        self.steps: list[Step] = []
        self.used: set[Draw] = set()
        state, entered = random.randrange(world.states), dict[int, int]()
        while state not in entered:
            if len(self.steps) >= FREE_STEPS:
                entered[state] = len(self.steps)
            if state >= world.states:
                raise Unread("a single trajectory of a model that terminates is not followed")
            action = random.choice([a for a, at in world.choices[state] if policy[at]])
            outcome = random.choice(list(world.outcomes(state, action)))
            self.steps.append((state, action, outcome.reward))
            state = outcome.successor
        self.loop = entered[state]

    def step(self, time: int) -> Step:
        period = len(self.steps) - self.loop
        return self.steps[time if time < self.loop else self.loop + (time - self.loop) % period]

    def __getitem__(self, draw: Draw) -> Value:
        kind, time = draw
        if time < 0:
            raise Undefined
        self.used.add(draw)
        if kind != "G":
            return self.step(time)["SAR".index(kind)]
        period, entry = len(self.steps) - self.loop, max(time, self.loop)
        cycle = self._discounted(entry, entry + period) / (1 - self.gamma**period)
        return self._discounted(time, entry) + self.gamma ** (entry - time) * cycle

    def _discounted(self, start: int, stop: int) -> Scalar:
        return total(self.gamma ** (t - start) * self.step(t)[2] for t in range(start, stop))


class Path(dict[Draw, Value]):
    def __missing__(self, draw: Draw) -> Value:
        raise Missing(draw)


Trajectory: TypeAlias = Lasso | Path


def joint_law(
    world: World,
    policy: Policy,
    start: tuple[int, Callable[[], Value]],
    conditions: Mapping[Draw, Value],
    needed: frozenset[Draw],
    degree: int,
) -> list[tuple[Scalar, Path]]:
    """The values of the needed draws, with their probabilities given the conditions.

    The state at the step of `start` has the law of `start`. A return is the rewards up to the last
    needed step, plus a stand-in for the rest that has its first `degree` moments.
    """
    first = min((time for _, time in [*needed, *conditions]), default=start[0])
    law = None if ("S", first) in conditions else start[1]()
    key = (
        world.key(policy),
        start[0],
        law is None or world.key(law),
        repr(conditions),
        needed,
        degree,
    )
    known = world.remembered("laws", dict[Hashable, list[tuple[Scalar, Path]]])
    if key not in known:
        if len(known) > _LAWS_KEPT:
            known.clear()
        known[key] = _law(world, policy, (start[0], law), conditions, needed, degree)
    return known[key]


def _law(
    world: World,
    policy: Policy,
    start: tuple[int, Value],
    conditions: Mapping[Draw, Value],
    needed: frozenset[Draw],
    degree: int,
) -> list[tuple[Scalar, Path]]:
    returns = [time for kind, time in needed if kind == "G"]
    every = [*needed, *conditions] or [("S", start[0])]
    if min(time for _, time in every) < 0:
        raise Undefined
    first = min(time for _, time in every)
    first = first if ("S", first) in conditions else min(first, start[0])
    last = max(time + (kind in "AR") for kind, time in every)
    kept = set(needed)
    if returns:
        kept |= {("S", last), *(("R", time) for time in range(min(returns), last))}
    initial = [ONE] * world.states if ("S", first) in conditions else start[1]
    ends = _forward(world, policy, initial, range(first, last + 1), kept, conditions)
    mass = total(p for p, _ in ends)
    if is_zero(mass):
        raise Impossible
    law = ends if mass == 1 else [(p / mass, path) for p, path in ends]
    return list(_with_returns(world, policy, law, returns, last, degree)) if returns else law


def _forward(
    world: World,
    policy: Policy,
    initial: Iterable[Scalar],
    times: range,
    kept: set[Draw],
    conditions: Mapping[Draw, Value],
) -> list[tuple[Scalar, Path]]:
    """Step through time. Trajectories that differ only in what is not kept are merged."""
    layer: dict[tuple[int, tuple[tuple[Draw, Value], ...]], Scalar]
    rewards = [*world.rewards, ZERO]  # named by number on the way, which hashes faster
    layer = {(s, ()): p for s, p in enumerate(initial) if p}
    ends: dict[tuple[tuple[Draw, Value], ...], Scalar] = defaultdict(lambda: ZERO)
    for time in times:
        here, act, pay = ("S", time), ("A", time), ("R", time)
        detailed = any(draw in kept or draw in conditions for draw in (act, pay))
        # Given the state too, an action is taken even if the policy never takes it.
        forced = conditions.get(act) if here in conditions else None
        wanted = conditions.get(pay)
        following: dict[tuple[int, tuple[tuple[Draw, Value], ...]], Scalar] = defaultdict(
            lambda: ZERO
        )
        for (state, record), p in layer.items():
            if conditions.get(here, state) != state:
                continue
            record += ((here, state),) * (here in kept)
            if time == times[-1]:
                ends[record] += p
                continue
            for q, action, paid, successor in _moves(world, policy, state, forced, detailed):
                if conditions.get(act, action) == action and wanted in (None, rewards[paid]):
                    more = ((act, action),) * (act in kept) + ((pay, paid),) * (pay in kept)
                    following[successor, record + more] += p * q
        if len(following) > limits.PATHS:
            raise Undefined
        layer = following
    return [
        (p, Path({draw: rewards[x] if draw[0] == "R" else x for draw, x in record}))
        for record, p in ends.items()
    ]


Move: TypeAlias = tuple[Scalar, int, int, int]


def _moves(
    world: World, policy: Policy, state: int, forced: int | None, detailed: bool
) -> list[Move]:
    def listed() -> list[Move]:
        if state >= world.states:
            return [(ONE, 0, -1, state)]
        chances = [(a, policy[at]) for a, at in world.choices[state] if policy[at]]
        moves = [
            (q * p, a, world.rewards.index(r), t)
            for a, q in (chances if forced is None else [(forced, ONE)])
            for p, t, r in world.outcomes(state, a)
        ]
        if detailed:
            return moves
        successors = sorted({move[3] for move in moves})
        return [(total(m[0] for m in moves if m[3] == t), 0, -1, t) for t in successors]

    known = world.remembered(
        ("moves", world.key(policy)), dict[tuple[int, int | None, bool], list[Move]]
    )
    if (state, forced, detailed) not in known:
        known[state, forced, detailed] = listed()
    return known[state, forced, detailed]


def _with_returns(
    world: World,
    policy: Policy,
    law: list[tuple[Scalar, Path]],
    returns: list[int],
    last: int,
    degree: int,
) -> Iterator[tuple[Scalar, Path]]:
    values = quantity(world, "value", policy)
    variances = _variances(world, policy) if degree > 1 else None
    for p, path in law:
        state = path["S", last]
        mean = values[state] if state < world.states else ZERO
        spread = variances[state] if variances and state < world.states else ZERO
        # Three points with these weights, one perhaps negative, have that mean and variance.
        for weight, tail in ((1 - spread, mean), (spread / 2, mean - 1), (spread / 2, mean + 1)):
            if weight:
                full = Path(path)
                for time in range(last, min(returns) - 1, -1):
                    tail = tail if time == last else path["R", time] + world.mdp.gamma * tail
                    full["G", time] = tail
                yield p * weight, full


def _variances(world: World, policy: Policy) -> list[Scalar]:
    """Var(G | s) solves a Bellman equation with discount γ², whose reward is E[δ² | s]."""
    chain, gamma = world.problem(policy).chain, world.mdp.gamma
    values = [*quantity(world, "value", policy), *[ZERO] * len(world.mdp.terminal)]
    noise = [
        total(p * (r + gamma * values[t] - values[s]) ** 2 for p, t, r in row)
        for s, row in enumerate(chain.outcomes)
    ]
    return resolve(stopped(chain.transition, world.mdp.absorbing), gamma * gamma, noise)
