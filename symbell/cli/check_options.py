"""The arguments of symbell check."""

from __future__ import annotations

from symbell.cli.options import AddCommand


def add_commands(command: AddCommand) -> None:
    pass
