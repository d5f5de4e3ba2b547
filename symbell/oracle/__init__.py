"""Tests other people's reinforcement-learning code against exact answers.

>>> from symbell import oracle
>>> def loss(predictions, targets):
...     return ((predictions - targets) ** 2).mean() / 2
>>> try:
...     oracle.check(loss, "value_loss")
... except oracle.Mismatch as mismatch:
...     print(mismatch.diagnosis)
It is the exact answer times a constant factor of ½.
If that is deliberate, pass convention='half'.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from symbell.oracle.checking import check, compare
from symbell.oracle.estimators import check_estimator
from symbell.oracle.expectations import expectation
from symbell.oracle.reports import Finding, Mismatch, Report

# These load Hypothesis or Gymnasium, so they wait until they are used.
_STRATEGIES = ("mdps", "policies", "problems", "samples", "trajectories", "transitions")
_ENVIRONMENTS = ("environment", "scripted_environment")

__all__ = ["Finding", "Mismatch", "Report", "check", "check_estimator", "compare", "expectation"]

if TYPE_CHECKING:
    from symbell.oracle.environments import environment as environment
    from symbell.oracle.environments import scripted_environment as scripted_environment
    from symbell.search.strategies import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        if name in _STRATEGIES:
            return getattr(import_module("symbell.search.strategies"), name)
        if name in _ENVIRONMENTS:
            return getattr(import_module("symbell.oracle.environments"), name)
        raise AttributeError(f"module 'symbell.oracle' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, *_STRATEGIES, *_ENVIRONMENTS]
