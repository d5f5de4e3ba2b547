"""Runs the examples in the README and the manual.

A `pycon` block is a doctest. In a `console` block, each `$ symbell` line is run and its output
compared. A block with `title="name"` is written to that file first.
"""

import doctest
import re
import shlex
from pathlib import Path

import pytest

from symbell import limits
from symbell.theory.catalog import QUANTITIES
from tests.support import cli

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
BLOCK = re.compile(r"^(`{3,})(\w*)([^\n]*)\n(.*?)^\1$", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_of_a_page(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for _, language, info, body in BLOCK.findall(page.read_text(encoding="utf-8")):
        if title := re.search(r'title="([^"]+)"', info):
            Path(title[1]).write_text(body, encoding="utf-8")
        if language == "pycon":
            test = doctest.DocTestParser().get_doctest(body, namespace, page.name, str(page), 0)
            assert not doctest.DocTestRunner(optionflags=FLAGS).run(test, clear_globs=False).failed
            namespace = test.globs
        elif language == "console":
            for line, expected in re.findall(
                r"^\$ symbell (.*)\n((?:(?!\$ ).*\n)*)", body, re.MULTILINE
            ):
                _, out, err = cli(*shlex.split(line))
                assert doctest.OutputChecker().check_output(expected, out + err, FLAGS), out + err


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", page.read_text(encoding="utf-8")))
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)[^)\s]*\)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_manual_names_every_quantity():
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    assert [name for name in QUANTITIES if f"`{name}" not in manual] == []


def test_the_manual_states_every_limit():
    page = "".join(x.read_text(encoding="utf-8") for x in PAGES if x.name.endswith("limits.md"))
    for name, value in vars(limits).items():
        if name.isupper():
            assert (f"{value // 2**20} MiB" if name.endswith("BYTES") else f"{value:,}") in page, (
                name
            )
