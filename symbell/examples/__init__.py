"""Published models, shipped as model files. Each file's first line names its source."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from symbell.errors import InvalidInput
from symbell.model.labels import quoted, suggestion

if TYPE_CHECKING:
    from symbell.model.problem import Problem

_FOLDER = Path(__file__).parent


def names() -> list[str]:
    """The examples' names.

    >>> "baird" in names()
    True
    """
    return sorted(file.stem for file in _FOLDER.glob("*.toml"))


def path(name: str) -> Path:
    """An example's model file, to copy and change.

    >>> path("w-to-2w").name
    'w_to_2w.toml'
    """
    spelled = name.lower().replace("-", "_")
    if spelled not in names():
        raise InvalidInput(f"There is no example {quoted(name)}. {suggestion(name, names())}")
    return _FOLDER / f"{spelled}.toml"


def source(name: str) -> str:
    """Where an example comes from.

    >>> source("a_split")
    'Sutton & Barto 2018, 2nd ed., Example 11.2, A-split'
    """
    return path(name).read_text(encoding="utf-8").partition("\n")[0].removeprefix("# ")


def load(name: str) -> Problem:
    """An example as a problem.

    >>> load("baird")
    Problem(7 states, 2 actions, 8 features, discount 99/100, stationary weighting)
    """
    from symbell.model import files  # Listing the examples should not wait for SymPy.

    return files.load(path(name))
