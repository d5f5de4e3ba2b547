"""Finding mathematics in files, and what a document's earlier lines do to its later ones."""

import json

import pytest

import symbell as sb
from symbell.derivations import check_files, check_text
from symbell.errors import InvalidInput
from tests.support import cli

TRUE = r"V^\pi = r^\pi + \gamma P^\pi V^\pi"
FALSE = r"V^\pi = r^\pi + P^\pi V^\pi"
OPTIMAL = r"V^\pi(s) = \max_a Q^\pi(s,a)"


def verdicts(text, language="markdown", **options):
    return [step.verdict for step in check_text(text, language, **options).steps]


@pytest.mark.parametrize(
    ("language", "text", "line"),
    [
        ("markdown", "text\n$$\nF\n$$", 3),
        ("markdown", "It costs $5 or $6.\n\n$F$.", 3),
        ("markdown", "```{math}\n:label: one\nF\n```", 3),
        ("markdown", "````{note}\n$$F$$ (label)\n````\n", 2),
        ("markdown", "```math\nF\n```", 2),
        ("markdown", "$$F$$ {#eq-one}", 1),
        ("markdown", "> $$\n> F\n> $$", 2),
        ("markdown", "\\\\[ F \\\\]", 1),
        ("markdown", "```python\n'$$ 1 = 2 $$'\n```\n<!-- $$ 1 = 2 $$ -->\n`$$`\n\\[F\\]", 6),
        ("tex", "% $$ 1 = 2 $$\n\\begin{equation}\\label{a}\nF % why\n\\end{equation}", 3),
        ("tex", "\\url{a%20b} \\iffalse $$1=2$$ \\fi\n\\[ F \\]", 2),
        ("tex", "\\def\\be{\\begin{equation}}\\def\\ee{\\end{equation}}\n\\be F \\ee", 2),
        ("rst", "Text\n\n.. math::\n   :label: one\n\n   F\n\nMore", 6),
    ],
)
def test_a_slip_is_found_on_its_line(language, text, line):
    (step,) = check_text(text.replace("F", FALSE), language).steps
    assert (step.verdict, step.line, step.latex) == ("refuted", line, FALSE)


def test_escapes_for_markdown_are_undone():
    text = r"$$\begin{aligned} v\_\*(s) &= \max\_a q\_\*(s,a) \\\\ &\ge v\_\pi(s) \end{aligned}$$"
    assert verdicts(text) == ["holds", "holds"]


def test_each_link_is_judged_even_if_the_ends_agree():
    rows = r"V^\pi &= r^\pi + P^\pi V^\pi \\", r"&= r^\pi \\", r"&\quad + \gamma P^\pi V^\pi"
    report = check_text("\\begin{align}\n" + "\n".join(rows) + "\n\\end{align}", "tex")
    assert [(step.line, step.verdict) for step in report.steps] == [(2, "refuted"), (3, "refuted")]


def test_a_chain_goes_on_in_the_next_display():
    text = "$$ V^\\pi $$\n$$ = T^\\pi V^\\pi $$\nand so\n$$ = r^\\pi + P^\\pi V^\\pi $$"
    report = check_text(text)
    assert [(step.line, step.verdict) for step in report.steps] == [(2, "holds"), (4, "refuted")]
    assert report.files[0].displays == 3


def test_a_chain_resumed_after_an_aside_is_not_accused():
    text = r"$$ V^\pi(s) $$ \begin{align*} = & \Phi^\top D r^\pi \end{align*}"
    assert verdicts(text, "tex") == ["unread"]


def test_inline_mathematics_is_confirmed_but_never_accused():
    assert verdicts(f"We have ${TRUE}$, and some write ${FALSE}$ instead.") == ["holds"]
    assert verdicts(f"For a policy $$\\pi$$, some write $${FALSE}$$ instead.") == []


def test_nothing_is_dropped_silently():
    assert verdicts("$$ f(x) $$\n\n$$ a = ") == ["unread", "unread"]
    assert check_text("Only words.").notes == ("the text: no equations found",)


def test_defined_names_are_used_afterwards():
    text = r"""Let $e = T^\pi V_\theta - V_\theta$ and define
    $$ L(\theta) = \tfrac12 e^\top D e $$
    $$ \nabla L(\theta) = \Phi^\top (\gamma P^\pi - I)^\top D e $$
    $$ \nabla L(\theta) = \Phi^\top (\gamma P^\pi - I) D e $$"""
    assert verdicts(text) == ["definition", "holds", "refuted"]


def test_a_defined_greedy_policy_is_used_afterwards():
    text = r"$$ \pi'(s) = \arg\max_a q_\pi(s,a) $$ $$ v_{\pi'} \ge v_\pi $$"
    assert verdicts(text) == ["definition", "holds"]


def test_passing_remarks_do_not_capture_standard_symbols():
    text = rf"Here we have $P = (P_a(s))_{{s,a}}$ and $k = 0$ and $\pi = (\pi_t)_t$. $$ {TRUE} $$"
    assert verdicts(text + r" $$ \gamma^k = \gamma^{2k} $$") == ["holds", "refuted"]


def test_one_faulty_definition_is_one_finding():
    faulty = r"We now take the matrix $$ A = \Phi^\top D (I + \gamma P^\pi) \Phi $$"
    assert verdicts(faulty + r"$$ A \theta_{TD} = b $$") == ["nonstandard", "holds"]


def test_a_tabular_td_error_does_not_spoil_the_linear_one():
    tabular = r"$$ \delta_t = R_{t+1} + \gamma V(S_{t+1}) - V(S_t) $$"
    assert verdicts(tabular + r"$$ E[\delta_t \phi_t] = b - A\theta $$") == ["holds", "holds"]


def test_the_return_settles_when_rewards_come():
    later = r"$$ G_t = R_t + \gamma G_{t+1} $$"
    assert verdicts(later) == ["holds"]
    assert verdicts(r"$$ G_t = \sum_{k=0}^\infty \gamma^k R_{t+k+1} $$" + later)[1] == "refuted"


@pytest.mark.parametrize(
    ("before", "formula", "verdict"),
    [
        ("Recall the next equation.", OPTIMAL, "conditional"),
        (r"Suppose that $\pi$ is optimal. Then", OPTIMAL, "holds"),
        (r"Suppose that $\pi$ is not optimal. Then", OPTIMAL, "conditional"),
        ("Pick any policy such that", OPTIMAL, "unread"),
        ("If we expand the value, we get", FALSE, "refuted"),
        ("In the undiscounted case we have", FALSE, "unread"),
        ("In the gridworld we have", r"G_1 = \frac{7}{1-\gamma}", "unread"),
        ("In the gridworld we have", r"v^*(s) = \sum_{t=0}^\infty \gamma^t", "unread"),
        ("The policy is good enough:", r"v^\pi \ge v^* - \delta \mathbf{1}", "unread"),
        ("From the start we have", r"\mu v^\pi \le \mu v^*", "unread"),
        (
            "We then improve it by",
            r"\pi(s) \gets \arg\max_a (r(s,a) + \gamma P(s,a) V)",
            "definition",
        ),
        ("Here is the ratio.", r"\rho_t = b(A_t|S_t) / \pi(A_t|S_t)", "nonstandard"),
        ("Here is the error.", r"\delta_t = R_{t+1} + \gamma V(S_t) - V(S_{t+1})", "nonstandard"),
        ("Here is the error.", r"\delta_t = V(S_t) - R_{t+1} - \gamma V(S_{t+1})", "definition"),
        (
            "Here is the error.",
            r"\delta_t = R_{t+1} + \gamma v_\pi(S_{t+1}) - v_\pi(S_t)",
            "definition",
        ),
        ("Here is the operator.", r"T V = r^\pi + \gamma P^\pi V", "holds"),
        ("", r"T V = r^\pi + \gamma P^\pi V", "conditional"),
        ("<!-- symbell: assume optimal -->", OPTIMAL, "holds"),
        ("<!-- symbell: assume optimal -->\n# Next", OPTIMAL, "conditional"),
        (r"<!-- symbell: assume u \le v -->", r"T u \le T v", "holds"),
        (r"<!-- symbell: let \beta = \gamma -->", TRUE.replace("gamma", "beta"), "holds"),
        (r"<!-- symbell: let M = I - \gamma P^\pi -->", r"M V^\pi = r^\pi", "holds"),
    ],
)
def test_what_stands_before_a_formula(before, formula, verdict):
    assert verdicts(f"{before}\n\n$$ {formula} $$") == [verdict]


def test_skipped_displays_are_counted():
    report = check_text(f"% symbell: skip\n$$ {FALSE} $$\n$$ {TRUE} $$", "tex")
    assert report.summary() == "2 displays (1 skipped), 1 step: 1 holds (1 proof)"
    with pytest.raises(InvalidInput, match="Did you mean 'skip'"):
        check_text("<!-- symbell: skpi -->")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("m.tex", r"\newcommand{\val}[1][\pi]{V^{#1}} \def\op#1{T^#1}"),
        ("conf.py", r'mathjax = {"macros": {"val": r"V^\pi", "op": ["T^{#1}", 1]}}'),
        ("_config.yml", 'macros:\n  "val": "V^\\\\pi"\n  op: ["T^{#1}", 1]\n'),
    ],
)
def test_macros_from_a_file(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert verdicts(r"$$ \val = \op{\pi} \val $$", macros=tmp_path / name) == ["holds"]


def test_includes_bring_macros_and_steps_once(tmp_path):
    (tmp_path / "main.tex").write_text(r"\input{defs} \include{part} \input{lost}")
    (tmp_path / "defs.tex").write_text(r"\newcommand\val{V^\pi}")
    (tmp_path / "part.tex").write_text("\n" + r"\[ \val = T^\pi \val \]")
    report = check_files(tmp_path)
    assert [(s.file, s.line, s.verdict) for s in report.steps] == [
        (str(tmp_path / "part.tex"), 2, "holds")
    ]
    assert "'lost' is included" in report.notes[0]
    assert cli("check", tmp_path)[0] == 0
    assert cli("check", tmp_path, "--strict")[0] == 1


def test_a_notebook_gives_cell_and_line(tmp_path):
    cells = [
        ("markdown", ["# Title"]),
        ("code", ["'$$1=2$$'"]),
        ("markdown", ["a\n", f"$${FALSE}$$"]),
    ]
    path = tmp_path / "n.ipynb"
    path.write_text(json.dumps({"cells": [{"cell_type": k, "source": s} for k, s in cells]}))
    (step,) = check_files(path).steps
    assert (step.cell, step.line) == ((3, 2), 4)


def test_the_command_on_a_file_as_windows_saves_it(tmp_path):
    path = tmp_path / "my notes ü.md"
    path.write_bytes(f"\ufeffText\r\n\r\n$$\r\n{FALSE}\r\n$$\r\n".encode())
    status, out, _ = cli("check", path, "--json", "--save", tmp_path / "out")
    (step,) = json.loads(out)["steps"]
    assert (status, step["line"], step["verdict"], step["latex"]) == (1, 4, "refuted", FALSE)
    assert len(sb.load(tmp_path / "out" / "my notes ü-4.toml").mdp.states) == 2


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.md", "text".encode("utf-16"), "not UTF-8"),
        ("a.ipynb", b"[1", "not a Jupyter notebook"),
        ("a.tex", rb"\input{a}", "includes itself"),
        ("missing.md", None, "Cannot read"),
    ],
)
def test_bad_input_gets_one_message(tmp_path, name, content, words):
    if content:
        (tmp_path / name).write_bytes(content)
    status, out, err = cli("check", tmp_path / name)
    assert (status, out) == (2, "")
    assert words in err


def test_the_new_name_may_stand_on_the_right():
    text = r"$$ I - \gamma P^\pi \doteq M $$ $$ M V^\pi = r^\pi $$ $$ M r^\pi = V^\pi $$"
    assert verdicts(text) == ["definition", "holds", "refuted"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"$$ V \gets (1, 2) $$", ["definition"]),
        (r"<!-- symbell: assume u \le (1, 2) --> $$ \max_s u(s) \le 2 $$", ["unread"]),
    ],
)
def test_a_models_own_vectors_are_not_tried_on_other_problems(text, expected):
    assert verdicts(text, model=sb.examples.load("w_to_2w")) == expected
