"""Sparse matrices of scalars: a list of rows, each a dict from column to non-zero entry."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from flint import fmpq_mat

from symbell import limits
from symbell.exact.ring import too_large
from symbell.exact.scalar import ZERO, Scalar, all_rational, dot

Row: TypeAlias = dict[int, Scalar]
Matrix: TypeAlias = list[Row]
Vector: TypeAlias = list[Scalar]


def sparse(vector: Iterable[Scalar]) -> Row:
    return {j: x for j, x in enumerate(vector) if x}


def dense(row: Row, width: int) -> Vector:
    return [row.get(j, ZERO) for j in range(width)]


def entries(matrix: Matrix) -> Iterator[Scalar]:
    return (x for row in matrix for x in row.values())


def check_shape(rows: int, columns: int) -> None:
    if rows * columns > limits.MATRIX_ENTRIES:
        raise too_large(f"it needs a full {rows:,} by {columns:,} matrix")


def to_flint(matrix: Matrix, width: int) -> fmpq_mat:
    """A matrix whose entries are all rational."""
    check_shape(len(matrix), width)
    result: Any = fmpq_mat(len(matrix), width)
    for i, row in enumerate(matrix):
        for j, x in row.items():
            result[i, j] = x
    return result  # type: ignore[no-any-return]


def transpose(matrix: Matrix, width: int) -> Matrix:
    columns: Matrix = [{} for _ in range(width)]
    for i, row in enumerate(matrix):
        for j, x in row.items():
            columns[j][i] = x
    return columns


def apply(matrix: Matrix, vector: Sequence[Scalar]) -> Vector:
    return [dot(row.values(), [vector[j] for j in row]) for row in matrix]


def combine(terms: Iterable[tuple[Scalar, Mapping[int, Scalar]]]) -> Row:
    """Σ weight · row."""
    columns: dict[int, tuple[Vector, Vector]] = defaultdict(lambda: ([], []))
    for weight, row in terms:
        for j, x in row.items():
            weights, values = columns[j]
            weights.append(weight)
            values.append(x)
    return {j: x for j, column in columns.items() if (x := dot(*column))}


def product(left: Matrix, right: Matrix) -> Matrix:
    width = 1 + max((j for row in right for j in row), default=0)
    work = sum(len(right[j]) for row in left for j in row)
    cells = len(left) * len(right) + (len(left) + len(right)) * width
    if work > cells and all_rational(entries(left)) and all_rational(entries(right)):
        check_shape(len(left), width)
        result = to_flint(left, len(right)) * to_flint(right, width)
        return [sparse(row) for row in result.tolist()]
    return [combine((x, right[j]) for j, x in row.items()) for row in left]
