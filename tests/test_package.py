"""The layers, the public interface and progress."""

import ast
import io
import sys
from pathlib import Path

import symbell as sb
from symbell import progress
from symbell.theory.catalog import QUANTITIES

ROOT = Path(sb.__file__).parent
LAYERS = [
    {"errors", "limits", "progress"},
    {"exact"},
    {"model"},
    {"theory"},
    {"examples", "search"},
    {"oracle", "derivations", "experiment"},
    {"api"},
    {"__init__", "cli"},
    {"__main__"},
]
RANK = {name: rank for rank, names in enumerate(LAYERS) for name in names}


def imports():
    """Each part of the package, with every module that it imports."""
    for file in ROOT.rglob("*.py"):
        part = file.relative_to(ROOT).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                assert not node.level
                yield from ((part, [*node.module.split("."), x.name]) for x in node.names)
            elif isinstance(node, ast.Import):
                yield from ((part, x.name.split(".")) for x in node.names)


def test_imports_point_one_way():
    pairs = {(part, path[1]) for part, path in imports() if path[0] == "symbell"}
    assert [(a, b) for a, b in pairs if a != b and RANK[b] >= RANK[a]] == []


def test_only_the_exact_layer_imports_flint():
    assert {part for part, path in imports() if path[0] == "flint"} == {"exact"}


def test_every_quantity_is_public_and_has_an_example():
    for name, quantity in QUANTITIES.items():
        assert getattr(sb, name) is quantity
        assert ">>>" in quantity.__doc__


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_long_work_shows_progress_in_a_terminal_only(monkeypatch):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    for stream, shown in [(Terminal(), True), (io.StringIO(), False)]:
        monkeypatch.setattr(sys, "stderr", stream)
        assert list(progress.progress(range(5), "solving")) == [0, 1, 2, 3, 4]
        assert ("solving" in stream.getvalue()) == shown
