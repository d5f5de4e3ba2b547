"""Every quantity again, in floating-point NumPy and straight from its definition.

Nothing here imports symbell. Gradients are central differences, which are exact for quadratics.
"""

import itertools
from dataclasses import dataclass
from functools import cached_property

import numpy as np


@dataclass
class Reference:
    """`outcomes[s][a]` lists (p, successor, reward); successor n is terminal."""

    outcomes: list
    policy: list
    behavior: list
    gamma: float
    start: np.ndarray
    features: np.ndarray
    weighting: object

    @property
    def n(self):
        return len(self.outcomes)

    def steps(self, s, policy=None):
        weights = (policy or self.policy)[s]
        return [
            (w * p, t, r)
            for w, row in zip(weights, self.outcomes[s], strict=True)
            for p, t, r in row
        ]

    def chain(self, policy=None):
        P, reward = np.zeros((self.n, self.n + 1)), np.zeros(self.n)
        for s in range(self.n):
            for p, t, r in self.steps(s, policy):
                P[s, t] += p
                reward[s] += p * r
        return P[:, :-1], reward

    def value(self, policy=None):
        P, r = self.chain(policy)
        return np.linalg.solve(np.eye(self.n) - self.gamma * P, r)

    def q(self, v):
        v = np.append(v, 0)
        return [
            np.array([sum(p * (r + self.gamma * v[t]) for p, t, r in row) for row in choices])
            for choices in self.outcomes
        ]

    def optimal_value(self):
        """The best of all deterministic policies."""
        policies = itertools.product(*(np.eye(len(choices)) for choices in self.outcomes))
        return np.max([self.value(list(policy)) for policy in policies], axis=0)

    @cached_property
    def d(self):
        """None where the weighting does not exist."""
        P, identity = self.chain(self.behavior)[0], np.eye(self.n)
        if not isinstance(self.weighting, str):
            d = np.array(self.weighting)
        elif self.weighting == "uniform":
            d = np.ones(self.n)
        elif self.weighting == "discounted":
            d = np.linalg.solve(identity - self.gamma * P.T, self.start)
        elif self.weighting == "visitation":
            d = self._visits(P)
        elif np.allclose(P.sum(1), 1) and np.linalg.matrix_rank(identity - P, 1e-9) == self.n - 1:
            d = np.abs(np.linalg.svd(identity - P.T)[2][-1])
        else:
            d = None
        return None if d is None else np.where(d > 1e-12, d, 0) / d.sum()

    def _visits(self, P):
        absorbing = [
            all(p == 0 or (t == s and r == 0) for row in choices for p, t, r in row)
            for s, choices in enumerate(self.outcomes)
        ]
        alive = ~np.array(absorbing)
        power, visits = P * alive, self.start * alive
        for _ in range(24):
            visits, power = visits + visits @ power, power @ power
        return visits if 0 < visits.sum() < 1e5 else None

    def deltas(self, theta, s):
        """(probability, δ, ∇δ) for each outcome."""
        phi = np.vstack([self.features, np.zeros(len(theta))])
        slopes = [(p, r, self.gamma * phi[t] - phi[s]) for p, t, r in self.steps(s)]
        return [(p, r + slope @ theta, slope) for p, r, slope in slopes]

    def residual(self, theta):
        return np.array([sum(p * x for p, x, _ in self.deltas(theta, s)) for s in range(self.n)])

    @cached_property
    def projection(self):
        root = np.sqrt(self.d)
        return self.features @ np.linalg.pinv(root[:, None] * self.features, 1e-10) * root

    @cached_property
    def determined(self):
        """States whose features are in the span of those with positive weight."""
        seen = self.features[self.d > 0]
        rank = np.linalg.matrix_rank(seen, 1e-9)
        return [np.linalg.matrix_rank(np.vstack([seen, x]), 1e-9) == rank for x in self.features]

    def msve(self, theta):
        return self.d @ (self.features @ theta - self.value()) ** 2

    def msbe(self, theta):
        return self.d @ self.residual(theta) ** 2

    def mspbe(self, theta):
        return self.d @ (self.projection @ self.residual(theta)) ** 2

    def mstde(self, theta):
        return sum(d * p * x**2 for s, d in enumerate(self.d) for p, x, _ in self.deltas(theta, s))

    def variances(self, theta):
        means = enumerate(self.residual(theta))
        return np.array(
            [sum(p * (x - m) ** 2 for p, x, _ in self.deltas(theta, s)) for s, m in means]
        )

    def td_variance(self, theta):
        return self.d @ self.variances(theta)

    def gradient(self, objective, theta):
        f = getattr(self, objective)
        return np.array([(f(theta + step) - f(theta - step)) / 2 for step in np.eye(len(theta))])

    def one_successor(self, theta):
        """By state."""
        return np.array(
            [sum(2 * p * x * g for p, x, g in self.deltas(theta, s)) for s in range(self.n)]
        )

    def two_successors(self, theta):
        """By state, over all pairs of outcomes."""
        pairs = [itertools.product(self.deltas(theta, s), repeat=2) for s in range(self.n)]
        return np.array([sum(2 * a[0] * b[0] * a[1] * b[2] for a, b in each) for each in pairs])

    def td_update(self, theta):
        return self.features.T @ (self.d * self.residual(theta))


def affine(function, size):
    """(M, c) with function(x) = M x − c."""
    origin = function(np.zeros(size))
    return np.array([function(unit) - origin for unit in np.eye(size)]).T, -origin
