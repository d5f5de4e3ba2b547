"""Returns, advantages and targets computed from sampled steps.

Step t has a reward, the value of its state and the value of its true successor. `terminated`
stops the bootstrap and wins over `truncated`, which keeps the bootstrap but stops the trace. The
last step acts as truncated. ρ = π(a | s)/b(a | s). Any numbers serve: exact ones or floats.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

Number: TypeAlias = Any
Numbers: TypeAlias = Sequence[Any]
Flags: TypeAlias = Sequence[bool]


def _traced(terms: Numbers, decays: Numbers, terminated: Flags, truncated: Flags) -> list[Number]:
    """x_t = term_t + decay_t·x_{t+1}, within each episode."""
    sums = list(terms)
    for t in reversed(range(len(sums) - 1)):
        if not (terminated[t] or truncated[t]):
            sums[t] = sums[t] + decays[t] * sums[t + 1]
    return sums


def one_step_target(
    rewards: Numbers, next_values: Numbers, terminated: Flags, gamma: Number
) -> list[Number]:
    """r + γV(s′), or r alone where the step terminates.

    >>> one_step_target([1, 1], [4, 4], [False, True], 0.5)
    [3.0, 1]
    """
    steps = zip(rewards, next_values, terminated, strict=True)
    return [reward if ends else reward + gamma * later for reward, later, ends in steps]


def discounted_return(
    rewards: Numbers, terminated: Flags, truncated: Flags, gamma: Number
) -> list[Number]:
    """Σ γᵏ r_{t+k} to the end of the episode, with no bootstrap.

    >>> discounted_return([1, 2, 4], [False, True, False], [False] * 3, 0.5)
    [2.0, 2, 4]
    """
    return _traced(rewards, [gamma] * len(rewards), terminated, truncated)


def n_step_return(
    rewards: Numbers,
    next_values: Numbers,
    terminated: Flags,
    truncated: Flags,
    gamma: Number,
    n: int,
) -> list[Number]:
    """Up to n rewards, then the value of the state reached. Sutton & Barto (2018), §7.1.

    >>> n_step_return([1, 1, 1], [0, 4, 8], [False] * 3, [False] * 3, 0.5, 2)
    [2.5, 3.5, 5.0]
    """
    targets = one_step_target(rewards, next_values, terminated, gamma)
    returns, end = [], len(rewards) - 1
    for t in reversed(range(len(rewards))):
        end = t if terminated[t] or truncated[t] else end
        last = min(end, t + n - 1)
        total = targets[last]
        for k in reversed(range(t, last)):
            total = rewards[k] + gamma * total
        returns.append(total)
    return returns[::-1]


def lambda_return(
    rewards: Numbers,
    next_values: Numbers,
    terminated: Flags,
    truncated: Flags,
    gamma: Number,
    lam: Number,
) -> list[Number]:
    """G_t = r_t + γ((1 − λ)V(s′) + λG_{t+1}). Sutton & Barto (2018), §12.8.

    >>> lambda_return([0, 4], [2, 0], [False, True], [False] * 2, 0.5, 0.5)
    [1.5, 4]
    """
    returns = one_step_target(rewards, next_values, terminated, gamma)
    decay = gamma * lam
    for t in reversed(range(len(returns) - 1)):
        if not (terminated[t] or truncated[t]):
            returns[t] = returns[t] + decay * (returns[t + 1] - next_values[t])
    return returns


def _td_errors(
    rewards: Numbers, values: Numbers, next_values: Numbers, terminated: Flags, gamma: Number
) -> list[Number]:
    targets = one_step_target(rewards, next_values, terminated, gamma)
    return [target - value for target, value in zip(targets, values, strict=True)]


def gae(
    rewards: Numbers,
    values: Numbers,
    next_values: Numbers,
    terminated: Flags,
    truncated: Flags,
    gamma: Number,
    lam: Number,
) -> list[Number]:
    """The generalised advantage estimate Σ (γλ)ᵏ δ_{t+k}. Schulman et al. (2016).

    >>> gae([0, 4], [1, 2], [2, 0], [False, True], [False] * 2, 0.5, 0.5)
    [0.5, 2]
    """
    errors = _td_errors(rewards, values, next_values, terminated, gamma)
    return _traced(errors, [gamma * lam] * len(errors), terminated, truncated)


def vtrace_target(
    rewards: Numbers,
    values: Numbers,
    next_values: Numbers,
    terminated: Flags,
    truncated: Flags,
    rho: Numbers,
    gamma: Number,
    lam: Number,
    rho_bar: Number,
    c_bar: Number,
) -> list[Number]:
    """v_t = V_t + min(ρ̄, ρ_t)δ_t + γλ·min(c̄, ρ_t)(v_{t+1} − V_{t+1}). Espeholt et al. (2018).

    >>> vtrace_target([4], [1], [0], [True], [False], [0.5], 0.5, 1, 1, 1)
    [2.5]
    """
    errors = _td_errors(rewards, values, next_values, terminated, gamma)
    terms = [min(rho_bar, ratio) * error for ratio, error in zip(rho, errors, strict=True)]
    decays = [gamma * lam * min(c_bar, ratio) for ratio in rho]
    corrections = _traced(terms, decays, terminated, truncated)
    return [value + correction for value, correction in zip(values, corrections, strict=True)]


def vtrace_advantage(
    rewards: Numbers,
    values: Numbers,
    next_values: Numbers,
    terminated: Flags,
    truncated: Flags,
    rho: Numbers,
    gamma: Number,
    lam: Number,
    rho_bar: Number,
    c_bar: Number,
) -> list[Number]:
    """min(ρ̄, ρ_t)(r_t + γv_{t+1} − V_t), with V(s′) for v_{t+1} where the trace stops.

    >>> vtrace_advantage([4], [1], [2], [False], [True], [0.5], 0.5, 1, 1, 1)
    [2.0]
    """
    targets = vtrace_target(
        rewards, values, next_values, terminated, truncated, rho, gamma, lam, rho_bar, c_bar
    )
    later = [
        next_values[t] if truncated[t] or t + 1 == len(targets) else targets[t + 1]
        for t in range(len(targets))
    ]
    errors = _td_errors(rewards, values, later, terminated, gamma)
    return [min(rho_bar, ratio) * error for ratio, error in zip(rho, errors, strict=True)]


def retrace(
    rewards: Numbers,
    q_values: Numbers,
    next_values: Numbers,
    terminated: Flags,
    truncated: Flags,
    rho: Numbers,
    gamma: Number,
    lam: Number,
) -> list[Number]:
    """G_t = r_t + γV(s′) + γλ·min(1, ρ_{t+1})(G_{t+1} − Q_{t+1}). Munos et al. (2016).

    Q_t = Q(s_t, a_t), and V(s′) is the mean of Q(s′, ·) under the target policy.

    >>> retrace([0, 4], [0, 2], [2, 0], [False, True], [False] * 2, [1, 0.5], 0.5, 1)
    [1.5, 4]
    """
    errors = _td_errors(rewards, q_values, next_values, terminated, gamma)
    decays = [gamma * lam * min(1, ratio) for ratio in rho[1:]]
    corrections = _traced(errors, decays, terminated, truncated)
    return [q + correction for q, correction in zip(q_values, corrections, strict=True)]


def q_learning_target(
    rewards: Numbers, next_q: Sequence[Numbers], terminated: Flags, gamma: Number
) -> list[Number]:
    """r + γ·max_a Q(s′, a).

    >>> q_learning_target([1], [[2, 4]], [False], 0.5)
    [3.0]
    """
    return one_step_target(rewards, list(map(max, next_q)), terminated, gamma)


def double_q_target(
    rewards: Numbers,
    next_q: Sequence[Numbers],
    next_q_online: Sequence[Numbers],
    terminated: Flags,
    gamma: Number,
) -> list[Number]:
    """r + γQ(s′, a*), where a* is best under the online values. Van Hasselt et al. (2016).

    >>> double_q_target([1], [[2, 4]], [[1, 0]], [False], 0.5)
    [2.0]
    """
    rows = zip(next_q, next_q_online, strict=True)
    chosen = [row[online.index(max(online))] for row, online in rows]
    return one_step_target(rewards, chosen, terminated, gamma)


def expected_sarsa_target(
    rewards: Numbers,
    next_q: Sequence[Numbers],
    next_policy: Sequence[Numbers],
    terminated: Flags,
    gamma: Number,
) -> list[Number]:
    """r + γ Σ_a π(a | s′) Q(s′, a).

    >>> expected_sarsa_target([1], [[2, 4]], [[0.5, 0.5]], [False], 0.5)
    [2.5]
    """
    rows = zip(next_q, next_policy, strict=True)
    means = [sum(p * q for p, q in zip(policy, row, strict=True)) for row, policy in rows]
    return one_step_target(rewards, means, terminated, gamma)


def value_loss(predictions: Numbers, targets: Numbers) -> Number:
    """The mean squared difference, with no factor ½.

    >>> value_loss([1, 0], [0, 2])
    2.5
    """
    errors = [x - y for x, y in zip(predictions, targets, strict=True)]
    return sum(error * error for error in errors) / len(errors)
