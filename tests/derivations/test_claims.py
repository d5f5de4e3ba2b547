"""Model-labelled claims, true and false, in many spellings."""

import json
from pathlib import Path

import pytest

from symbell import derivations

LINES = Path(__file__).with_name("claims.jsonl").read_text(encoding="utf-8").splitlines()
CLAIMS = list(map(json.loads, LINES))


@pytest.mark.parametrize("claim", CLAIMS, ids=lambda claim: claim["latex"][:60])
def test_a_true_claim_holds_and_a_false_one_is_a_finding(claim):
    step = derivations.check(claim["latex"])
    assert step.verdict == "holds" if claim["truth"] else step.is_finding, step
