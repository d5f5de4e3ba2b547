"""Files as each release wrote them. They must keep opening, so they are never edited."""

import json
from pathlib import Path

import numpy as np
import pytest

import symbell as sb
from tests.oracle.correct import gae_loop
from tests.support import all_same, cli

STORED = Path(__file__).parent / "data" / "stored"


@pytest.mark.parametrize("name", ["model-0.1.toml", "model-0.1.json"])
def test_a_stored_model_opens_whole(name):
    problem = sb.load(STORED / name)
    values = ["(p/2 + gamma*p*sqrt(2))/(1 - gamma*(1 - p))", "sqrt(2)"]
    assert all_same(sb.value(problem).values(), values)
    assert all_same(sb.approximate_value(problem).values(), ["theta1", "2*theta2"])
    assert all_same(sb.weighting(problem).values(), ["1/4", "3/4"])
    assert all_same(problem.behavior["A"].values(), ["1/2", "1/2"])
    assert (problem.mdp.start, problem.mdp.terminal) == ({"A": 1}, ("end",))
    with pytest.raises(sb.InvalidInput, match=r"outside its range \[0, 1\]"):
        problem.subs(p=2)


@pytest.mark.parametrize(("error", "status"), [(0, 0), (0.01, 1)])
def test_stored_vectors_are_judged(tmp_path, error, status):
    cases = json.loads((STORED / "vectors-0.1.json").read_text(encoding="utf-8"))["cases"]
    inputs = [{name: np.array(x) for name, x in case["inputs"].items()} for case in cases]
    answers = tmp_path / "answers.json"
    answers.write_text(json.dumps([(gae_loop(**x) + error).tolist() for x in inputs]))
    assert cli("judge", STORED / "vectors-0.1.json", answers)[0] == status
