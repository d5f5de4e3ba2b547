"""General linear systems: one solution, a family of them, or none."""

from __future__ import annotations

from dataclasses import dataclass

from flint import fmpq

from symbell.exact.elimination import eliminate
from symbell.exact.matrices import Matrix, Row, Vector, entries, sparse, to_flint
from symbell.exact.ring import Ring
from symbell.exact.scalar import (
    ONE,
    ZERO,
    Scalar,
    all_rational,
    dot,
    integers_over_one_denominator,
    over_one_denominator,
    ratio,
    ring_for,
)


@dataclass(frozen=True)
class Solutions:
    """All X with AX = B: `particular`, plus in each column any combination of the `kernel`.

    The kernel has one vector for each free unknown, which is 1 there and 0 at the other free ones.
    Those are the last that can be chosen, and are 0 in `particular`.
    """

    particular: Matrix
    kernel: dict[int, Row]

    def vector(self, free: Vector | None = None) -> Vector:
        """The first column, with each free unknown taken from its place in `free`."""
        column = [row.get(0, ZERO) for row in self.particular]
        if free is None:
            return column
        chosen = [free[j] for j in self.kernel]
        return [
            x + dot([direction.get(i, ZERO) for direction in self.kernel.values()], chosen)
            for i, x in enumerate(column)
        ]


def solve(matrix: Matrix, right: Matrix, *, regular: bool = False) -> Solutions | None:
    """Solve a square system for every column of `right`; None if some column has no solution.

    With symbols, the answer holds where the recorded conditions do. `regular` promises that the
    matrix is invertible, which frees the order of elimination.
    """
    n = len(matrix)
    if all_rational(entries(matrix)) and not all_rational(entries(right)):
        return _solve_by_monomials(matrix, right)
    rows = [a | {n + j: x for j, x in b.items()} for a, b in zip(matrix, right, strict=True)]
    if all_rational(entries(matrix)):
        reduced = _reduce_rational(rows, n)
    else:
        reduced = eliminate(rows, n, in_order=not regular)
    if reduced is None:
        return None
    particular = [{j - n: x for j, x in reduced.get(i, {}).items() if j >= n} for i in range(n)]
    kernel: dict[int, Row] = {
        j: {i: -row[j] for i, row in reduced.items() if j in row} | {j: ONE}
        for j in range(n)
        if j not in reduced
    }
    return Solutions(particular, kernel)


def solve_vector(matrix: Matrix, right: Vector, *, regular: bool = False) -> Solutions | None:
    return solve(matrix, [sparse([x]) for x in right], regular=regular)


def _reduce_rational(rows: Matrix, n: int) -> dict[int, Row] | None:
    """Reduced row echelon form, by pivot column."""
    echelon, rank = to_flint(rows, 1 + max((j for row in rows for j in row), default=0)).rref()
    reduced = {min(row): row for row in map(sparse, echelon.tolist()[:rank])}
    return None if any(pivot >= n for pivot in reduced) else reduced


def _solve_by_monomials(matrix: Matrix, right: Matrix) -> Solutions | None:
    """A rational matrix acts on each monomial of the right side separately."""
    split = Monomials(right)
    solutions = solve(matrix, split.coefficients)
    if solutions is None:
        n = len(matrix)  # The symbols may yet make it solvable: elimination records when.
        rows = [a | {n + j: x for j, x in b.items()} for a, b in zip(matrix, right, strict=True)]
        if eliminate(rows, n, in_order=True) is not None:
            raise AssertionError("independent monomials cannot cancel")
        return None
    return Solutions([split.gather(row) for row in solutions.particular], solutions.kernel)


class Monomials:
    """A matrix of scalars as a rational matrix, with a column for each monomial of each column."""

    def __init__(self, matrix: Matrix) -> None:
        self._ring: Ring = ring_for(entries(matrix))
        nums, self._den = over_one_denominator(entries(matrix), self._ring)
        numerators = iter(nums)
        columns: dict[tuple[int, tuple[int, ...]], int] = {}
        self.coefficients: Matrix = [
            {
                columns.setdefault((j, tuple(map(int, powers))), len(columns)): fmpq(coefficient)
                for j in row
                for powers, coefficient in next(numerators).terms()
            }
            for row in matrix
        ]
        self._columns = list(columns)
        self.width = len(columns)

    def gather(self, row: Row) -> Row:
        """The scalars whose coefficients stand in `row`."""
        terms: dict[int, dict[tuple[int, ...], Scalar]] = {}
        for column, x in row.items():
            j, powers = self._columns[column]
            terms.setdefault(j, {})[powers] = x
        result = {}
        for j, coefficients in terms.items():
            nums, den = integers_over_one_denominator(list(coefficients.values()))
            poly = self._ring.context.from_dict(dict(zip(coefficients, nums, strict=True)))
            result[j] = ratio(self._ring, poly, self._den * den)
        return result
