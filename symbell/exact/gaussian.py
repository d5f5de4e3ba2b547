"""Gaussian expectations of polynomials, as signed weights on a lattice."""

from __future__ import annotations

import math
from functools import cache, cached_property
from itertools import combinations_with_replacement

from symbell.exact.linear import solve
from symbell.exact.matrices import Matrix, Vector, apply, product, sparse
from symbell.exact.scalar import ONE, Rational, Scalar, dot, integer_power


class Lattice:
    """The points with whole coordinates that sum to at most `degree`.

    A polynomial of that degree is fixed by its values on them.
    """

    def __init__(self, dimensions: int, degree: int) -> None:
        choices = combinations_with_replacement(range(dimensions + 1), degree)
        self.powers = [tuple(map(choice.count, range(dimensions))) for choice in choices]
        self.points: list[Vector] = [list(map(Rational, powers)) for powers in self.powers]

    def _monomials(self, x: Vector) -> Vector:
        return [math.prod(map(integer_power, x, powers), start=ONE) for powers in self.powers]

    @cached_property
    def _inverse(self) -> Matrix:
        """From values at the points to coefficients of the monomials."""
        identity: Matrix = [{i: ONE} for i in range(len(self.points))]
        solutions = solve([sparse(self._monomials(x)) for x in self.points], identity)
        assert solutions is not None
        return solutions.particular

    def interpolate(self, values: Vector, points: list[Vector]) -> Vector:
        terms = apply(self._inverse, values)
        return [dot(terms, self._monomials(x)) for x in points]

    def weights(self, means: list[Vector], covariance: list[Vector]) -> Matrix:
        """For each mean, w with Σ w_j f(point j) = E f(x) for x ~ N(mean, covariance)."""
        return product([sparse(self._moments(mean, covariance)) for mean in means], self._inverse)

    def _moments(self, mean: Vector, covariance: list[Vector]) -> Vector:
        @cache
        def moment(powers: tuple[int, ...]) -> Scalar:
            """Stein's lemma: E[x_i f] = μ_i E[f] + Σ_j Σ_ij E[∂_j f]."""
            if not any(powers):
                return ONE
            i = next(i for i, power in enumerate(powers) if power)
            rest = _lowered(powers, i)
            inner = [j for j, power in enumerate(rest) if power]
            factors = [mean[i], *(rest[j] * covariance[i][j] for j in inner)]
            return dot(factors, [moment(rest), *(moment(_lowered(rest, j)) for j in inner)])

        return list(map(moment, self.powers))


def _lowered(powers: tuple[int, ...], i: int) -> tuple[int, ...]:
    return (*powers[:i], powers[i] - 1, *powers[i + 1 :])
