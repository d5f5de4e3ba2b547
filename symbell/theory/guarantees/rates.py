"""The largest stable constant step size, and the rate of convergence, in mpmath.

Under z += α(c − Mz) the error along an eigenvalue λ shrinks by |1 − αλ| a step. These are digits of
certified roots; whether the update is stable is decided exactly before any is computed.
"""

from __future__ import annotations

from dataclasses import dataclass

import mpmath

from symbell.exact.linear import solve_vector
from symbell.exact.matrices import Matrix, Vector
from symbell.exact.scalar import Scalar
from symbell.exact.signs import approximate, sign
from symbell.exact.stability import Spectrum


@dataclass(frozen=True)
class Rates:
    """Every constant α below `largest_step` converges. The error shrinks by `rate` at `step`."""

    largest_step: mpmath.mpf
    step: mpmath.mpf
    rate: mpmath.mpf


def rates(matrix: Matrix, right: Vector, step: Scalar | None, digits: int) -> Rates | None:
    """At the given step size, or else at the best one. None if no step size converges."""
    solutions, spectrum = solve_vector(matrix, right), Spectrum.of(matrix)
    if solutions is None or spectrum.zeros > len(solutions.kernel):
        return None
    if any(sign(x) != 1 for x in spectrum.right_half_plane()):
        return None
    context = mpmath.mp.clone()
    context.dps = 2 * digits + 20
    eigenvalues = [context.mpc(x) for x in spectrum.eigenvalues(digits)]
    if not eigenvalues:  # the update is always zero
        return Rates(context.inf, context.one, context.zero)
    # |1 − αλ|² = 1 − α(2·Re λ − α|λ|²)
    lines = [(2 * x.real, abs(x) ** 2) for x in eigenvalues if x.imag >= 0]
    largest = min(a / b for a, b in lines)

    def gain(alpha: mpmath.mpf) -> tuple[mpmath.mpf, mpmath.mpf]:
        """The least of the concave α(a − αb), and its slope."""
        return min((alpha * (a - alpha * b), a - 2 * alpha * b) for a, b in lines)

    if step is None:
        low, high = context.zero, largest
        for _ in range(context.prec):
            middle = (low + high) / 2
            low, high = (middle, high) if gain(middle)[1] > 0 else (low, middle)
    alpha = high if step is None else context.mpf(approximate(step, context.dps))
    rate = max(abs(1 - alpha * x) for x in eigenvalues)
    return Rates(largest, alpha, context.chop(rate, context.mpf(10) ** (-digits - 10)))
