"""The arguments of each command. A handler is named "module:function" and imported when it runs."""

from __future__ import annotations

import argparse
from collections.abc import Callable

from symbell import limits

# Adds a command, given its name, its handler and a summary.
AddCommand = Callable[[str, str, str], argparse.ArgumentParser]


def add_commands(command: AddCommand) -> None:
    derive = command("derive", "derive:derive", "print closed forms for a model")
    _add_model(derive)
    derive.add_argument(
        "quantities",
        nargs="*",
        default=[],
        metavar="QUANTITY",
        help="value, q, msbe, mspbe, td-fixed-point, ... (see `symbell quantities`); "
        "without any, a summary",
    )
    derive.add_argument("--theta", metavar="1,2", help="weights at which to evaluate")
    derive.add_argument("--values", metavar="1,2", help="the vector that an operator is applied to")
    form = derive.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print JSON, with nothing shortened")
    form.add_argument("--latex", action="store_true", help="print LaTeX, with nothing shortened")
    derive.add_argument("--full", action="store_true", help="do not shorten long results")
    derive.add_argument("--digits", type=_digits, metavar="N", help="round to N significant digits")

    command("quantities", "derive:quantities", "list what derive can compute")
    listing = command("examples", "examples:examples", "list the built-in models, or print one")
    listing.add_argument("name", nargs="?", help="print this example's model file")
    listing.add_argument("--json", action="store_true", help="list names and sources as JSON")


def _add_model(command: argparse.ArgumentParser) -> None:
    command.add_argument("model", metavar="MODEL", help="a TOML or JSON file, or an example's name")
    command.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="put a value for a symbol, or for the discount, before solving",
    )
    command.add_argument(
        "--weighting",
        metavar="NAME",
        help="use stationary, visitation, discounted or uniform in place of the model's weighting",
    )


def _digits(text: str) -> int:
    if not (text.isascii() and text.isdigit() and 1 <= int(text[:9]) <= limits.DIGITS):
        raise argparse.ArgumentTypeError(f"give a whole number from 1 to {limits.DIGITS}")
    return int(text)
