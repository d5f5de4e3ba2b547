"""Transition rows from Gymnasium's toy-text environments."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from symbell.errors import InvalidModel

# Gymnasium ends an episode on a transition, not in a state, so such transitions lead here.
SINK = "terminated"

# These only watch, or cut an episode short. Any other wrapper may change what `P` describes.
_HARMLESS_WRAPPERS = {
    "HumanRendering",
    "OrderEnforcing",
    "PassiveEnvChecker",
    "RecordEpisodeStatistics",
    "RecordVideo",
    "RenderCollection",
    "TimeLimit",
}


def environment_parts(env: Any) -> dict[str, Any]:
    """The `transitions`, `terminal` and `start` of an MDP."""
    while hasattr(env, "env"):
        if type(env).__name__ not in _HARMLESS_WRAPPERS:
            raise InvalidModel(
                f"The wrapper {type(env).__name__} may change the task, and its table would not "
                "show that. Pass env.unwrapped to take the task without it."
            )
        env = env.env
    table = getattr(env, "P", None)
    if not isinstance(table, Mapping):
        raise InvalidModel(
            f"{type(env).__name__} has no transition table P. "
            "Pass an environment such as gymnasium.make('FrozenLake-v1')."
        )
    if getattr(env, "fickle_passenger", False):
        raise InvalidModel(
            "Taxi's table leaves out the fickle passenger. Make it with fickle_passenger=False."
        )
    rows = [
        (state, action, SINK if terminated else successor, p, reward)
        for state, choices in table.items()
        for action, outcomes in choices.items()
        for p, successor, reward, terminated in outcomes
    ]
    start = getattr(env, "initial_state_distrib", None)
    return {"transitions": rows, "terminal": [SINK], "start": start}
