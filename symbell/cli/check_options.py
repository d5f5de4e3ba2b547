"""The arguments of symbell check."""

from __future__ import annotations

from symbell.cli.options import AddCommand


def add_commands(command: AddCommand) -> None:
    check = command("check", "check:check", "check the derivations in lecture notes")
    check.add_argument(
        "files",
        nargs="+",
        metavar="FILE",
        help="Markdown, LaTeX, reStructuredText, a notebook, or a folder of them",
    )
    check.add_argument(
        "--macros",
        action="append",
        default=[],
        metavar="FILE",
        help="a file that defines macros: TeX, conf.py, _config.yml or a page template",
    )
    check.add_argument("--model", help="the model file or example that worked examples are about")
    check.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="put a value for a symbol of the model, or for its discount",
    )
    check.add_argument("--strict", action="store_true", help="fail on steps that were not read")
    check.add_argument("--all", action="store_true", help="print every step, not only findings")
    check.add_argument("--json", action="store_true", help="print every step as JSON")
    check.add_argument("--save", metavar="FOLDER", help="write each counterexample as a model file")
    check.set_defaults(weighting=None)
