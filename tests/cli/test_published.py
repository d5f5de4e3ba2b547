"""Published examples. Their results were computed apart from symbell, with SymPy and NumPy."""

import json
from pathlib import Path

import pytest

from symbell import examples
from tests.support import cli_json, same

PUBLISHED = json.loads((Path(__file__).parents[1] / "data" / "published.json").read_text())


def assert_matches(found, expected):
    if isinstance(expected, dict):
        assert list(found) == list(expected)
        for label in expected:
            assert_matches(found[label], expected[label])
    elif isinstance(expected, list):
        for x, y in zip(found, expected, strict=True):
            assert_matches(x, y)
    else:
        assert same(found, expected), (found, expected)


@pytest.mark.parametrize("name", PUBLISHED)
def test_the_command_line_reproduces_every_result(name):
    assert_matches(cli_json("derive", name, *PUBLISHED[name])["results"], PUBLISHED[name])


def test_every_published_model_is_an_example():
    assert set(PUBLISHED) <= set(examples.names())
