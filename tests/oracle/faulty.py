"""The faults of faults.json, in its order, each with a switch that gives its correct twin."""

from typing import NamedTuple

import numpy as np

from tests.oracle import correct


class Shipped(NamedTuple):
    build: object
    says: str
    options: dict


SHIPPED = []


def shipped(says, **options):
    return lambda build: SHIPPED.append(Shipped(build, says, options))


def _gae(rewards, values, later, terminated, done, gamma, lam):
    out, running = np.zeros(len(rewards)), 0.0
    for t in reversed(range(len(rewards))):
        delta = rewards[t] + gamma * later[t] * (1 - terminated[t]) - values[t]
        out[t] = running = delta + gamma * lam * (1 - done[t]) * running
    return out


@shipped("time limit drops the bootstrap")
def _(wrong):
    def gae(rewards, values, next_values, terminated, truncated, gamma, lam):
        done = terminated | truncated
        return _gae(rewards, values, next_values, done if wrong else terminated, done, gamma, lam)

    return gae


@shipped("end flag of step t + 1")
def _(wrong):
    def gae(rewards, values, next_values, terminated, truncated, gamma, lam):
        if wrong:
            terminated, truncated = (
                np.append(terminated[1:], False),
                np.append(truncated[1:], False),
            )
        return _gae(rewards, values, next_values, terminated, terminated | truncated, gamma, lam)

    return gae


@shipped("the step's own value")
def _(wrong):
    def gae(rewards, values, next_values, terminated, truncated, gamma, lam):
        later = np.where(truncated & wrong, values, next_values)
        return _gae(rewards, values, later, terminated, terminated | truncated, gamma, lam)

    return gae


@shipped("next episode's first state")
def _(wrong):
    def gae(rewards, values, next_values, terminated, truncated, gamma, lam):
        later = np.append(values[1:], next_values[-1]) if wrong else next_values
        return _gae(rewards, values, later, terminated, terminated | truncated, gamma, lam)

    return gae


@shipped("advantages that are still zero")
def _(wrong):
    def returns(rewards, values, next_values, terminated, truncated, gamma, lam):
        advantages = np.zeros(len(rewards))
        early = advantages + values
        advantages += _gae(
            rewards, values, next_values, terminated, terminated | truncated, gamma, lam
        )
        return early if wrong else advantages + values

    return returns


@shipped("integer dtype")
def _(wrong):
    def returns(rewards, values, next_values, terminated, truncated, gamma, lam):
        out = np.zeros_like(rewards if wrong else values)
        out[:] = correct.lambda_recursion(rewards, next_values, terminated, truncated, gamma, lam)
        return out

    return returns


@shipped("discounted by γ, not by γ^n")
def _(wrong):
    def returns(rewards, next_values, terminated, truncated, gamma, n):
        out = []
        for t in range(len(rewards)):
            last = t
            while last < min(t + n, len(rewards)) - 1 and not (terminated[last] or truncated[last]):
                last += 1
            total = sum(gamma ** (k - t) * rewards[k] for k in range(t, last + 1))
            power = 1 if wrong else last + 1 - t
            out.append(total + gamma**power * next_values[last] * (not terminated[last]))
        return out

    return returns


@shipped("runs through a truncation")
def _(wrong):
    def returns(rewards, next_values, terminated, truncated, gamma, n):
        stops = truncated & (not wrong)
        return correct.n_step_forwards(rewards, next_values, terminated, stops, gamma, n)

    return returns


@shipped("next_values is overwritten")
def _(wrong):
    def returns(rewards, next_values, terminated, truncated, gamma, n):
        out = correct.n_step_forwards(rewards, next_values, terminated, truncated, gamma, n)
        reached = next_values if wrong else next_values.copy()
        for t in range(len(rewards)):
            reached[t] = reached[min(t + n, len(rewards)) - 1]
        return out

    return returns


@shipped("reads the next episode's target")
def _(wrong):
    def advantage(rewards, values, next_values, terminated, truncated, rho, gamma):
        flags = terminated, truncated
        targets = correct.vtrace_loop(rewards, values, next_values, *flags, rho, gamma, 1, 1, 1)
        later = np.append(targets[1:], next_values[-1])
        later = later if wrong else np.where(truncated, next_values, later)
        return np.minimum(rho, 1) * (rewards + gamma * later * ~terminated - values)

    return advantage


@shipped("reshape stands where a transpose should", layout="TB", terminated=False, truncated=False)
def _(wrong):
    def returns(rewards, gamma):
        never = np.zeros(len(rewards), dtype=bool)
        rows = np.array([correct.returns_backwards(row, never, never, gamma) for row in rewards.T])
        return rows.reshape(rewards.shape) if wrong else rows.T

    return returns


@shipped("masked step inside a sequence resets", terminated=False, truncated=False)
def _(wrong):
    def returns(rewards, mask, gamma):
        out, running = np.zeros(len(rewards)), 0.0
        for t in reversed(range(len(rewards))):
            running = rewards[t] + gamma * running if mask[t] else 0.0 if wrong else running
            out[t] = running * mask[t]
        return out

    return returns


@shipped("compares every pair")
def _(wrong):
    def loss(predictions, targets):
        column = predictions[:, None]
        return (((column if wrong else column[:, 0]) - targets) ** 2).mean()

    return loss


@shipped("target is not held constant", rho=1)
def _(wrong):
    def gradient(phi, next_phi, reward, gamma, theta):
        delta = reward + gamma * next_phi @ theta - phi @ theta
        return delta * (gamma * next_phi * wrong - phi)

    return gradient


@shipped("Both correction terms", rho=1)
def _(wrong):
    def update(phi, next_phi, reward, gamma, theta, w):
        delta, fitted = reward + (gamma * next_phi - phi) @ theta, phi @ w * (-1 if wrong else 1)
        return delta * phi - gamma * next_phi * fitted, (delta - fitted) * phi

    return update


@shipped("stops early, on the span", atol=1e-6, examples=100)
def _(wrong):
    def value_iteration(P, R, gamma):
        values = np.zeros(len(P))
        while True:
            change = (R + gamma * P @ values).max(axis=1) - values
            values = values + change
            if np.ptp(change) <= 1e-7 * (1 - gamma):
                return values if wrong else values + change.mean() * gamma / (1 - gamma)

    return value_iteration
