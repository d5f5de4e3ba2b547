"""The arguments of the oracle's commands."""

from __future__ import annotations

from symbell.cli.options import AddCommand


def add_commands(command: AddCommand) -> None:
    command("specifications", "oracle:specifications", "list what the oracle can test")

    vectors = command("vectors", "oracle:vectors", "write test cases with exact answers, as JSON")
    vectors.add_argument(
        "spec", metavar="SPEC", help="gae, value, ... (see `symbell specifications`)"
    )
    vectors.add_argument("--examples", type=int, default=200, metavar="N", help="default: 200")
    vectors.add_argument("--seed", type=int, default=0, metavar="N", help="default: 0")
    vectors.add_argument(
        "--dtype",
        choices=("float64", "float32"),
        default="float64",
        help="the type that your code computes in, which sets the tolerances; default: float64",
    )
    vectors.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="hold an input fixed, as in truncated=false; mask=... lets the mask vary",
    )
    vectors.add_argument("--json", action="store_true", help="the output is JSON either way")

    judge = command("judge", "oracle:judge", "judge the answers that your code gave to those cases")
    judge.add_argument("cases", metavar="CASES", help="the file that `symbell vectors` wrote")
    judge.add_argument("answers", metavar="ANSWERS", help="a JSON list with one answer a case")
    judge.add_argument("--atol", type=float, default=0.0, metavar="X", help="add to each tolerance")
    judge.add_argument(
        "--convention", action="append", default=[], metavar="NAME", help="declare a convention"
    )
    judge.add_argument("--json", action="store_true", help="print JSON")
