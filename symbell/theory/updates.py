"""Each learner's update from one sample: the direction, without the step size.

δ = r + γφ′ᵀθ − φᵀθ and ρ = π(a | s)/b(a | s). The arguments are NumPy arrays, of floats or of exact
numbers, with features along the first axis; any further axis runs over independent samples.
"""

from __future__ import annotations

from typing import Any, TypeAlias

Array: TypeAlias = Any


def _inner(x: Array, y: Array) -> Array:
    return (x * y).sum(axis=0)


def td_error(phi: Array, next_phi: Array, reward: Array, gamma: Array, theta: Array) -> Array:
    """δ."""
    return reward + _inner(gamma * next_phi - phi, theta)


def td_update(
    phi: Array, next_phi: Array, reward: Array, gamma: Array, rho: Array, theta: Array
) -> Array:
    """Semi-gradient TD(0): ρδφ."""
    return phi * (rho * td_error(phi, next_phi, reward, gamma, theta))


def residual_gradient_update(
    phi: Array, next_phi: Array, reward: Array, gamma: Array, rho: Array, theta: Array
) -> Array:
    """Residual gradient with one successor: ρδ(φ − γφ′)."""
    return (phi - gamma * next_phi) * (rho * td_error(phi, next_phi, reward, gamma, theta))


def two_successor_update(
    phi: Array,
    next_phi: Array,
    reward: Array,
    gamma: Array,
    rho: Array,
    theta: Array,
    second_phi: Array,
    second_rho: Array,
) -> Array:
    """Residual gradient with an independent second action and successor: ρδ·ρ₂(φ − γφ₂′)."""
    delta = td_error(phi, next_phi, reward, gamma, theta)
    return (phi - gamma * second_phi) * (rho * delta * second_rho)


def gtd2_update(
    phi: Array, next_phi: Array, reward: Array, gamma: Array, rho: Array, theta: Array, w: Array
) -> tuple[Array, Array]:
    """GTD2: ρ(φ − γφ′)φᵀw for θ, and (ρδ − φᵀw)φ for w."""
    delta, fitted = td_error(phi, next_phi, reward, gamma, theta), _inner(phi, w)
    return (phi - gamma * next_phi) * (rho * fitted), _auxiliary(phi, rho * delta, fitted)


def tdc_update(
    phi: Array, next_phi: Array, reward: Array, gamma: Array, rho: Array, theta: Array, w: Array
) -> tuple[Array, Array]:
    """TDC: ρ(δφ − γφ′φᵀw) for θ, and (ρδ − φᵀw)φ for w."""
    error, fitted = rho * td_error(phi, next_phi, reward, gamma, theta), _inner(phi, w)
    return phi * error - next_phi * (gamma * rho * fitted), _auxiliary(phi, error, fitted)


def _auxiliary(phi: Array, error: Array, fitted: Array) -> Array:
    return phi * (error - fitted)
