"""The arguments of each command, and how the process ends."""

from __future__ import annotations

import argparse
import io
import re
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from symbell import limits
from symbell.errors import SymbellError

BAD_INPUT = 2


def run() -> NoReturn:
    # Python's own handler would wait for FLINT to return.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    sys.exit(main(sys.argv[1:]))


def main(arguments: Sequence[str]) -> int:
    parser, commands = _parsers()
    if not arguments or arguments[0] not in commands:
        if parser.parse_args(arguments).version:
            print(import_module("symbell").__version__)
        else:
            parser.print_help()
        return 0
    # Subparsers cannot take positional arguments after an option, so the command's is run alone.
    options = commands[arguments[0]].parse_intermixed_args(_glued(arguments[1:]))
    module, function = options.handler.split(":")
    try:
        status: int = getattr(import_module(f"symbell.cli.{module}"), function)(options)
    except SymbellError as error:
        print(f"symbell: {error}", file=sys.stderr)
        return BAD_INPUT
    return status


def _glued(arguments: Sequence[str]) -> list[str]:
    """Join `--theta -1,2` into one word, which argparse would otherwise take for two options."""
    words: list[str] = []
    for word in arguments:
        if words and words[-1] in ("--theta", "--values") and re.match(r"-[^-]", word):
            words[-1] += f"={word}"
        else:
            words.append(word)
    return words


def _digits(text: str) -> int:
    if not (text.isascii() and text.isdigit() and 1 <= int(text[:9]) <= limits.DIGITS):
        raise argparse.ArgumentTypeError(f"give a whole number from 1 to {limits.DIGITS}")
    return int(text)


def _parsers() -> tuple[argparse.ArgumentParser, dict[str, argparse.ArgumentParser]]:
    parser = argparse.ArgumentParser(
        prog="symbell",
        description="Exact values, Bellman errors and fixed points of Markov decision processes.",
        epilog="Try: symbell derive baird",
    )
    parser.add_argument("--version", action="store_true", help="print the version")
    commands = parser.add_subparsers(metavar="COMMAND")

    def command(name: str, handler: str, summary: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=summary, description=summary.capitalize() + ".")
        added.set_defaults(handler=handler)
        return added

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
    return parser, dict(commands.choices)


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
