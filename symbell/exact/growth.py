"""An estimate, made before solving, of how large the solution of a linear system is."""

from __future__ import annotations

import math

from symbell.exact.matrices import Matrix, Vector, entries
from symbell.exact.ring import check_bytes, height
from symbell.exact.scalar import over_one_denominator, ring_for

# With more symbols a determinant is far sparser than its degrees allow, and it grows so fast
# that the checks inside the solvers stop it in time.
_DENSE_SYMBOLS = 3


def check_solution_size(system: Matrix, right: Vector) -> None:
    if len(system) < 30:
        return
    ring = ring_for(entries(system))
    degrees, bits = [0] * len(ring.generators), 0
    for row in system:
        polys, _ = over_one_denominator(row.values(), ring)
        bits += max(map(height, polys))
        for i, column in enumerate(zip(*(poly.degrees() for poly in polys), strict=True)):
            degrees[i] += int(max(column))
    growing = sorted(d + 1 for i, d in enumerate(degrees) if d > 0 and i not in ring.relations)
    terms = math.prod(growing[-_DENSE_SYMBOLS:]) / math.factorial(len(growing[-_DENSE_SYMBOLS:]))
    check_bytes(2 * len(right) * terms * (16 + bits / 8))
