"""A model of a given size in which every entry is a symbol."""

from __future__ import annotations

from collections.abc import Iterable

import sympy

from symbell import limits
from symbell.errors import TooLarge
from symbell.exact.functions import symbol
from symbell.exact.scalar import Scalar, total
from symbell.model.counts import whole_number
from symbell.model.mdp import MDP
from symbell.model.problem import Problem


def generic(
    states: int, actions: int = 1, features: int = 0, *, reward_by_successor: bool = True
) -> Problem:
    """A problem with states s1, s2, ... and actions a1, a2, ... whose entries are all symbols.

    They are gamma, p_s_a_t, r_s_a_t, pi_s_a, mu_s (start), d_s (weighting) and phi_s_j, without
    the action's index if there is one action. The last probability of a row is 1 minus the others.

    >>> generic(2, features=1).symbols
    (d_1, gamma, mu_1, p_1_1, p_2_1, phi_1_1, phi_2_1, r_1_1, r_1_2, r_2_1, r_2_2)
    """
    states, actions = whole_number(states, "states", 1), whole_number(actions, "actions", 1)
    features = whole_number(features, "features", 0)
    if states * (states * actions + features) > limits.SYMBOLS:
        raise TooLarge(f"That model would have more than {limits.SYMBOLS:,} symbols.")
    indices = range(1, states + 1)
    rows = []
    for s in indices:
        for a in range(1, actions + 1):
            source = [s, a] if actions > 1 else [s]
            for t, p in zip(indices, _distribution("p", source, states), strict=True):
                reward = _named("r", [*source, t] if reward_by_successor else source)
                rows.append((f"s{s}", f"a{a}" if actions > 1 else None, f"s{t}", p, reward))
    return Problem(
        MDP(rows, discount="gamma", start=_distribution("mu", [], states)),
        policy=[_distribution("pi", [s], actions) for s in indices],
        features=[[_named("phi", [s, j + 1]) for j in range(features)] for s in indices]
        if features
        else None,
        weighting=_distribution("d", [], states),
    )


def _named(stem: str, indices: Iterable[int]) -> Scalar:
    return symbol(sympy.Symbol("_".join([stem, *map(str, indices)])))


def _distribution(stem: str, indices: list[int], count: int) -> list[Scalar]:
    free = [_named(stem, [*indices, i]) for i in range(1, count)]
    return [*free, 1 - total(free)]
