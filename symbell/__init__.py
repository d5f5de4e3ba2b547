"""Exact, symbolic work on Markov decision processes.

>>> import symbell as sb
>>> sb.msbe(sb.examples.load("w_to_2w"))
theta1**2*(2*gamma - 1)**2
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from symbell.api import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        """Load the interface on first use, so that the command line starts without SymPy."""
        if name in ("derivations", "errors", "examples", "experiment", "limits", "oracle"):
            return import_module(f"symbell.{name}")
        if name == "__version__":
            return import_module("importlib.metadata").version("symbell")
        if name == "__all__" or not name.startswith("_"):
            api = import_module("symbell.api")
            if name == "__all__" or name in api.__all__:
                return getattr(api, name)
        raise AttributeError(f"module 'symbell' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return list(import_module("symbell.api").__all__)
