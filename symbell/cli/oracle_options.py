"""The arguments of the oracle's commands."""

from __future__ import annotations

from symbell.cli.options import AddCommand


def add_commands(command: AddCommand) -> None:
    pass
