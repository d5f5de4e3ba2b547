import pytest

import symbell


@pytest.fixture(autouse=True)
def _examples_in_doctests(doctest_namespace):
    doctest_namespace["examples"] = symbell.examples
