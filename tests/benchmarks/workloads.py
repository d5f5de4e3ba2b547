"""The benchmark's models, as SymPy data that symbell and its peers both start from."""

import random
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


WORKLOADS = {
    "rational, random, 1,000 states": lambda seed: random_process(seed, 1000),
    "rational, random, 2,000 states": lambda seed: random_process(seed, 2000),
    "rational, 30×30 grid": lambda seed: grid(seed, 30),
    "rational, 50×50 grid": lambda seed: grid(seed, 50),
    "symbolic γ, random, 50 states": lambda seed: random_process(seed, 50, GAMMA),
    "symbolic γ and p, 5×5 grid": lambda seed: grid(seed, 5, SLIP, GAMMA),
    "every entry a symbol, 5 states": lambda seed: all_symbols(seed, 5),
    "rational, random, 8 states": lambda seed: random_process(seed, 8),
    "symbolic γ, random, 8 states": lambda seed: random_process(seed, 8, GAMMA),
    "symbolic γ and p, 2×2 grid": lambda seed: grid(seed, 2, SLIP, GAMMA),
    "every entry a symbol, 3 states": lambda seed: all_symbols(seed, 3),
}
