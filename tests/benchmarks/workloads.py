"""The benchmark's models, as SymPy data that symbell and its peers both start from."""

import random
from collections.abc import Callable
from dataclasses import dataclass

import sympy
from sympy import Rational

import symbell as sb

GAMMA, SLIP = sympy.symbols("gamma p")


@dataclass
class Process:
    """A reward process: `rows[s]` maps successors to probabilities."""

    rows: list
    rewards: list
    discount: sympy.Expr

    def mdp(self):
        outcomes = [
            (s, None, t, p, self.rewards[s])
            for s, row in enumerate(self.rows)
            for t, p in row.items()
        ]
        return sb.MDP(outcomes, discount=self.discount)


def random_row(rng, n):
    """Four successors, with probabilities in twentieths."""
    successors = rng.sample(range(n), min(4, n))
    cuts = [0, *sorted(rng.sample(range(1, 20), len(successors) - 1)), 20]
    return {t: Rational(cuts[i + 1] - cuts[i], 20) for i, t in enumerate(successors)}


def random_process(seed, n, discount=Rational(9, 10)):  # noqa: B008
    rng = random.Random(seed)
    rewards = [sympy.Integer(rng.randint(-9, 9)) for _ in range(n)]
    return Process([random_row(rng, n) for _ in range(n)], rewards, discount)


def grid(seed, side, slip=Rational(1, 5), discount=Rational(9, 10)):  # noqa: B008
    """Right and down with (1 − slip)/2 each, left and up with slip/2 each; walls reflect."""
    rng, rows = random.Random(seed), []
    moves = {(0, 1): (1 - slip) / 2, (1, 0): (1 - slip) / 2, (0, -1): slip / 2, (-1, 0): slip / 2}
    for y in range(side):
        for x in range(side):
            row = {}
            for (down, right), p in moves.items():
                t = min(max(y + down, 0), side - 1) * side + min(max(x + right, 0), side - 1)
                row[t] = row.get(t, 0) + p
            rows.append(row)
    return Process(rows, [sympy.Integer(rng.randint(-9, 9)) for _ in rows], discount)


def all_symbols(seed, n):
    rows = []
    for s in range(n):
        free = sympy.symbols(f"p{s}_:{n - 1}")
        rows.append(dict(enumerate([*free, 1 - sum(free)])))
    return Process(rows, list(sympy.symbols(f"r:{n}")), GAMMA)


def random_control(seed, n, actions):
    rng = random.Random(seed)
    rows = [
        (s, a, t, p, reward)
        for s in range(n)
        for a, reward in enumerate(rng.choices(range(-9, 10), k=actions))
        for t, p in random_row(rng, n).items()
    ]
    return sb.MDP(rows, discount="9/10")


def toy_text(name):
    import gymnasium

    return sb.MDP.from_gymnasium(gymnasium.make(name), discount="99/100")


def approximation(seed, n, k):
    """A process with a symbolic discount, and integer features. The weighting is uniform."""
    rng = random.Random(seed)
    return random_process(seed, n, GAMMA), [rng.choices(range(-3, 4), k=k) for _ in range(n)]


@dataclass
class Workload:
    """`repeats` models are solved and the time is their mean."""

    job: str
    build: Callable
    repeats: int = 1


WORKLOADS = {
    "V^π, rational, random, 1,000 states": Workload("value", lambda s: random_process(s, 1000)),
    "V^π, rational, random, 2,000 states": Workload("value", lambda s: random_process(s, 2000)),
    "V^π, rational, 30×30 grid": Workload("value", lambda s: grid(s, 30)),
    "V^π, rational, 50×50 grid": Workload("value", lambda s: grid(s, 50)),
    "V^π, symbolic γ, 50 states": Workload("value", lambda s: random_process(s, 50, GAMMA)),
    "V^π, symbolic γ and p, 5×5 grid": Workload("value", lambda s: grid(s, 5, SLIP, GAMMA)),
    "V^π, every entry a symbol, 6 states": Workload("value", lambda s: all_symbols(s, 6)),
    "V^π, small: rational, 3 states": Workload("value", lambda s: random_process(s, 3), 200),
    "V^π, small: rational, 10 states": Workload("value", lambda s: random_process(s, 10), 200),
    "V^π, small: γ, 3 states": Workload("value", lambda s: random_process(s, 3, GAMMA), 30),
    "V^π, small: γ, 10 states": Workload("value", lambda s: random_process(s, 10, GAMMA), 10),
    "V^π, small: γ and p, 2×2 grid": Workload("value", lambda s: grid(s, 2, SLIP, GAMMA), 30),
    "V^π, small: γ and p, 3×3 grid": Workload("value", lambda s: grid(s, 3, SLIP, GAMMA), 5),
    "V^π, small: all symbols, 3 states": Workload("value", lambda s: all_symbols(s, 3), 20),
    "V*, Taxi": Workload("optimal_value", lambda s: toy_text("Taxi-v4"), 3),
    "V*, FrozenLake 8×8": Workload("optimal_value", lambda s: toy_text("FrozenLake8x8-v1"), 5),
    "V*, random, 500 states, 4 actions": Workload(
        "optimal_value", lambda s: random_control(s, 500, 4)
    ),
    **{
        f"{job}, symbolic γ, 100 states, 15 features": Workload(
            job, lambda s: approximation(s, 100, 15), 3
        )
        for job in ("msbe", "mspbe", "double_sampling_bias", "td_fixed_point")
    },
    "reach: rational, 100×100 grid": Workload("reach", lambda s: grid(s, 100)),
    "reach: symbolic γ, 300 states": Workload("reach", lambda s: random_process(s, 300, GAMMA)),
    "reach: γ and p, 8×8 grid": Workload("reach", lambda s: grid(s, 8, SLIP, GAMMA)),
}
