"""A rational matrix acts on each monomial of a vector separately."""

from __future__ import annotations

from collections.abc import Iterable

from flint import fmpq

from symbell.exact.matrices import Row, Vector, dense
from symbell.exact.ring import terms_of
from symbell.exact.scalar import (
    Scalar,
    integers_over_one_denominator,
    over_one_denominator,
    ratio,
    ring_for,
)


class Monomials:
    """A vector of scalars as rational `columns`, one for each monomial."""

    def __init__(self, vector: Vector) -> None:
        self._ring = ring_for(vector)
        numerators, self._den = over_one_denominator(vector, self._ring)
        columns: dict[tuple[int, ...], Row] = {}
        for i, poly in enumerate(numerators):
            for powers, coefficient in terms_of(poly).items():
                columns.setdefault(powers, {})[i] = fmpq(coefficient)
        self._powers = list(columns)
        self.columns = [dense(column, len(vector)) for column in columns.values()]

    def gather(self, coefficients: Iterable[Scalar]) -> Scalar:
        """The scalar with one coefficient for each column."""
        integers, den = integers_over_one_denominator(coefficients)
        poly = self._ring.context.from_dict(dict(zip(self._powers, integers, strict=True)))
        return ratio(self._ring, poly, self._den * den)
