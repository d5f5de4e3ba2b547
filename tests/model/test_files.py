"""Model files as people write them, and as symbell writes them."""

import json
import tomllib

import pytest
import sympy
from sympy import Rational

import symbell as sb

CLEAN = """\
discount = "gamma"
terminal = ["end"]
start = { A = 1 }
weighting = "visitation"
transitions = [
  { from = "A", action = "go", to = "A", p = "1 - p", reward = -1 },
  { from = "A", action = "go", to = "B", p = "p", reward = "1/2" },
  { from = "A", action = "quit", to = "end", p = 1 },
  { from = "B", action = "go", to = "end", p = 1, reward = 0.1 },
]
[policy]
A = { go = 1 }
[features]
A = [1, "1/sqrt(2)"]
B = [0, 1]
[ranges]
p = [0, 1]
"""


@pytest.fixture
def load(tmp_path):
    def write_and_load(text, name="my model.toml"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return sb.load(tmp_path / name)

    return write_and_load


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("discount", "\ufeffdiscount"),
        ("\n", "\r\n"),
        ("\n", "\r"),
        (" ", "\u00a0"),
        ('"gamma"', '"γ"'),
        ('"gamma"', "γ"),
        ('"gamma"', "“gamma”"),
        ("1 - p", "1 − p"),
        ("= -1", "= −1"),
        ('"1/2"', '"½"'),
        ('"1/2"', "½"),
        ("0.1", '"0.1"'),
        ("0.1", "1e-1"),
        ("0.1", "0.10000000000000001"),
        ('to = "B"', 'to = " B "'),
        ("A = { go = 1 }", 'A = "go"'),
        ("A = { go = 1 }", "A = { go = 1.0, quit = 0 }\nB = { go = 1 }"),
        ("B = [0, 1]", "B = [0, 1]\nend = [0, 0]"),
        ("start = { A = 1 }", 'start = "A"'),
    ],
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(load, old, new):
    assert old in CLEAN
    assert load(CLEAN.replace(old, new)) == load(CLEAN)


def test_json_has_the_same_keys(load):
    assert load(json.dumps(tomllib.loads(CLEAN)), "model.JSON") == load(CLEAN)


def test_names_in_other_scripts_need_no_quotes_as_keys(load):
    assert list(sb.value(load(CLEAN.replace("B", "状態−２")))) == ["A", "状態−２"]


def test_unquoted_decimals(load):
    def reward(text):
        return sb.value(load(CLEAN.replace("0.1", text)))["B"]

    assert reward("0.3333333333333333") == Rational(1, 3)
    assert reward("0.33333333333333333333333") == Rational("0.33333333333333333333333")
    assert reward("1e-400") == Rational(1, 10**400)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("p = 1 }", "p = 0.9 }", r"state 'A', action 'quit': .* sum to 9/10.* missing 1/10"),
        ('"1 - p"', '"q"', r'sum to p \+ q.* write "1 - p"'),
        ('"1 - p"', '"p - 1"', "negative throughout"),
        ("p = 1 }", "p = -1 }", r"row 3 \(state 'A', action 'quit'\), p: -1 is negative"),
        ("discount", "discont", "Did you mean 'discount'"),
        ("[policy]", "[behaviour]", "Did you mean 'behavior'"),
        ("reward = -1", "rewards = -1", "row 1: unknown key 'rewards'. Did you mean 'reward'"),
        ('to = "end", p = 1 }', 'to = "End", p = 1 }', "unknown state 'End'. Did you mean 'end'"),
        (", p = 1 }", " }", "'p' is missing"),
        ('action = "quit", ', "", "there is no action"),
        ("{ go = 1 }", "{ goo = 1 }", "no action 'goo' here. Did you mean 'go'"),
        ("A = { go = 1 }", "", "nothing is given for 'A'"),
        ("B = [0, 1]", "B = [0, 0,5]", "there are 3, where other states have 2"),
        ("B = [0, 1]", "", "nothing is given for 'B'"),
        ("B = [0, 1]", "B = [0, 1]\nend = [1, 0]", "terminal state has only 0"),
        ('["end"]', '["end", "B"]', "'B' is terminal, so nothing follows"),
        ("start = { A = 1 }", "", "Give `start`"),
        ('"visitation"', '"on-policy"', '"stationary", "visitation"'),
        ('"visitation"', "{ A = 0 }", "sum to 0"),
        ('"gamma"', "1.5", "from 0 to 1"),
        ('"gamma"', '"theta2"', "Rename it, say to eta2"),
        ("0.1", "nan", "NaN"),
        ("0.1", "true", "truth value"),
        ("0.1", "2024-01-02", "neither a real number"),
        ("0.1", '"0,1"', "decimal point"),
        ("0.1", "0,1", r"(?s)line 9.*decimal comma"),
        ('"1/2"', "1/2", r"(?s)line 7.*in quotes"),
        ('"gamma"', "gamma", r"(?s)line 1.*in quotes"),
        ("p = [0, 1]", "q = [0, 1]", "ranges: unknown symbol 'q'"),
        ("p = [0, 1]", "p = [1, 0]", "lower end first"),
        ('from = "B"', "from = 0.5", "is not a name"),
    ],
)
def test_a_fault_is_named_with_its_place_and_remedy(load, old, new, message):
    assert old in CLEAN
    with pytest.raises(sb.InvalidModel, match=message) as caught:
        load(CLEAN.replace(old, new))
    assert "my model.toml" in str(caught.value)


def test_all_faults_come_together(load):
    text = CLEAN.replace("p = 1 }", "p = 0.9 }").replace("0.1", "nan").replace("B = [0", "C = [0")
    with pytest.raises(sb.InvalidModel) as caught:
        load(text.replace("weighting", "weighing"))
    for part in ("9/10", "NaN", "unknown state 'C'", "nothing is given for 'B'", "'weighing'"):
        assert part in str(caught.value)


def test_rounded_thirds_get_a_hint():
    with pytest.raises(sb.InvalidModel, match='"1/3"'):
        sb.MDP([("A", None, "A", 0.333, r) for r in range(3)], discount=0.9)


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        (CLEAN.encode("utf-16"), "m.toml", "UTF-8"),
        ("", "m.toml", "discount: it is missing"),
        ("[]", "m.json", "a model is an object"),
        ('{"discount": 1, "discount": 0}', "m.json", "given twice"),
        ('{"discount": NaN}', "m.json", "NaN"),
        ('{"discount": 0.5}', "m.txt", r"end the file's name in \.json"),
        ("[" * 100_000, "m.json", "too deeply"),
        ("a = " + "[" * 100_000, "m.toml", "too deeply"),
        ("discount = " + "9" * 5000, "m.toml", "too long"),
        ("discount = 1e999999999", "m.toml", "digits"),
    ],
    ids=lambda _: "",
)
def test_files_that_are_not_models(load, content, name, message):
    with pytest.raises(sb.SymbellError, match=message):
        load(content, name)


@pytest.mark.parametrize("key", tomllib.loads(CLEAN))
@pytest.mark.parametrize(
    "wrong", [[[], {}], {"A": {"go": []}}, -3.5, "?", [{"from": {}, "to": [[]]}]]
)
def test_a_part_of_the_wrong_type_is_explained(load, key, wrong):
    with pytest.raises(sb.InvalidModel):
        load(json.dumps(tomllib.loads(CLEAN) | {key: wrong}), "m.json")


@pytest.mark.parametrize("suffix", ["toml", "json"])
@pytest.mark.parametrize("name", sb.examples.names())
def test_saving_loses_nothing(tmp_path, name, suffix):
    sb.save(sb.examples.load(name), tmp_path / f"m.{suffix}")
    assert sb.load(tmp_path / f"m.{suffix}") == sb.examples.load(name)


@pytest.mark.parametrize("suffix", ["toml", "json"])
@pytest.mark.parametrize(
    "names", [(0, 1), ((0, 0), (0, "x")), ('a "b" \\ \x1b\x7f', "é.\u00a0“状”😀"), ("1", "nan")]
)
def test_saving_keeps_names_and_awkward_entries(tmp_path, names, suffix):
    a, b = names
    rows = [
        (a, b, b, "exp(h)/(1 + exp(h))", "10^999*10^999*sqrt(h/(1 + h))"),
        (a, b, a, "1/(1 + exp(h))", "exp(1)"),
    ]
    rows += [(a, a, b, 1, -(2**70)), (b, None, a, 1, "2^(1/3)/exp(h)")]
    mdp = sb.MDP(rows, discount="lambda", start={b: 1}, ranges={"h": (0, None)})
    problem = sb.Problem(
        mdp, policy={a: b}, behavior="uniform", features="tabular", weighting=[1, 3]
    )
    sb.save(problem, tmp_path / f"m.{suffix}")
    assert sb.load(tmp_path / f"m.{suffix}") == problem


@pytest.mark.parametrize(
    "entry", [sympy.pi, sympy.atan(2), sympy.Symbol("a + b"), sympy.Symbol("2")]
)
def test_what_a_file_cannot_hold_leaves_the_old_file_alone(tmp_path, entry):
    file = tmp_path / "m.toml"
    file.write_text("kept")
    with pytest.raises(sb.InvalidInput, match="cannot hold"):
        sb.save(sb.MDP([(0, None, 0, 1, entry)], discount=0), file)
    assert file.read_text() == "kept"
