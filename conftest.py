import sys

import pytest

import symbell


@pytest.fixture(autouse=True)
def _examples_in_doctests(doctest_namespace):
    doctest_namespace["examples"] = symbell.examples


@pytest.fixture(autouse=True)
def _figures_off_screen(monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "agg")
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")
