"""The budget of work for one decision."""

from __future__ import annotations

from symbell import limits
from symbell.derivations.obstacles import Unread


class Meter:
    """Counts operations, so that a runaway formula is stopped at the same point on any machine."""

    def __init__(self, limit: int = limits.STEP_WORK) -> None:
        self.work, self.limit = 0, limit

    @property
    def is_spent(self) -> bool:
        return self.work > self.limit

    def spend(self, work: int) -> None:
        self.work += work
        if self.is_spent:
            raise Unread("it takes too much work to evaluate")
