"""Parts of a display that are easy to overlook, and that decide whether it is true."""

import pytest

from symbell.derivations import check, check_text

MEAN = r"V^\pi(s) = \sum_a \pi(a|s) Q^\pi(s,a)"
BELLMAN = r"V^\pi = r^\pi + \gamma P^\pi V^\pi"
WRONG = r"V^*(s) = \min_a Q^*(s,a)"


def verdicts(latex, before=""):
    return [step.verdict for step in check_text(f"{before}\n\n$$ {latex} $$").steps]


@pytest.mark.parametrize(
    "remark",
    [
        r"\quad \forall s",
        r", \quad \forall s \in \mathcal{S}, a \in \mathcal{A}",
        r"\quad \text{for all } s",
        r", \; s \in \mathcal S",
        r"&& \text{(by definition of } G_t)",
        r"&& \text{definition of } Q^\pi \text{ and } V^\pi",
        r"&& \text{linearity of } \sum",
        r"&& \text{Bellman equation for } V^\pi",
        r"&& \text{(the reward does not depend on } s')",
        r"&& \text{since } \sum_a \pi(a|s) = 1",
        r"&& \because \sum_a \pi(a|s) = 1",
        r"&& \text{by } (3)",
        r"&& \triangleright \text{ Bellman}",
        r"&& \leftarrow \text{Bellman}",
        r"\qquad (*)",
        r"\qquad (a)",
    ],
)
def test_a_remark_ends_with_its_row(remark):
    rows = [f"{MEAN} {remark}", rf"&= r^\pi(s) {remark}", r"&= \sum_a \pi(a|s) r(s,a)"]
    steps = check_text("$$" + " \\\\\n".join(rows) + "$$").steps
    links = [(step.line, step.verdict) for step in steps if not step.latex.endswith("= 1")]
    assert links == [(1, "holds"), (2, "refuted"), (3, "holds")]


@pytest.mark.parametrize(
    "joint",
    [
        r"\quad \text{for all } s \text{ and }",
        r"\text{ by Bellman, hence }",
        r"\\ \forall s \quad",
    ],
)
def test_a_second_equation_is_judged(joint):
    assert verdicts(f"{MEAN} {joint} {WRONG}") == ["holds", "refuted"]


@pytest.mark.parametrize(
    "latex",
    [
        MEAN + r" \text{ + bias}",
        BELLMAN + r" \text{ is false}",
        r"\text{not } V^\pi(s) \le V^*(s)",
        r"V^\pi(s) \le V^*(s) \quad \text{only if } \pi = \pi^*",
        r"\sum_{k=0}^\infty \gamma^k = \frac{1}{1-\gamma} \quad \text{for all } \gamma > 0",
        r"\sum_{s \in \mathcal{N}(s')} d(s) = 1",
        r"\sum_{(s,a) \in \mathcal{D}} d(s) \pi(a|s) = 1",
        r"\|v\|_\mu = \|v\|_\nu",
        r"V^\mu(s) - V^b(s) = 0",
        r"d_\pi(s) - d_b(s) = 0",
        r"\mathbb{E}_P[V(s')|s,a] = \mathbb{E}_{\hat P}[V(s')|s,a]",
        r"\sum_{k=0}^\infty (2\gamma)^k = \frac{1}{1-2\gamma}",
        r"\lim_{k \to \infty} (\Pi T^\pi)^k v = \Phi\theta_{TD}",
        r"\sum_{k=0}^\infty (\gamma \Pi P^\pi)^k = (I - \gamma\Pi P^\pi)^{-1}",
        r"\sum_{k=0}^{n} \gamma^k \le 5",
        r"\gamma^t \ge \gamma^2",
        r"\|u\|_\infty > 0",
        r"\|V^\pi - \Pi V^\pi\|_D > 0",
        r"\mathrm{MSPBE}(\theta) < \mathrm{MSBE}(\theta)",
        r"V = r^\pi + \gamma P^\pi V \quad \forall V",
        r"2 \times 5 = 10{,}5",
    ],
)
def test_a_false_step_does_not_hold(latex):
    assert verdicts(latex) in (["unread"], ["refuted"], ["conditional"])


@pytest.mark.parametrize(
    "latex",
    [
        r"\exists a: Q^*(s,a) = V^*(s)",
        r"Q^*(s,a) = V^*(s) \quad \text{where } a = \pi^*(s)",
        r"Q^*(s,a) = V^*(s), \quad a = \arg\max_{a'} Q^*(s,a')",
        r"\Pi v = v \quad \forall v \in \mathrm{span}(\Phi)",
        r"V^\pi(s) = 0 \quad \forall s \in \mathcal{S}_{term}",
        r"V^\pi = r^\pi, \quad \gamma = 0",
        r"3 / 2 = 1,5",
    ],
)
def test_a_restricted_step_is_not_accused(latex):
    assert set(verdicts(latex)) - {"definition"} == {"unread"}


@pytest.mark.parametrize(
    "latex",
    [
        r"1 + \gamma + \gamma^2 + \dots = {1 \over 1-\gamma}",
        r"\bold{V}^\pi = r^\pi + \green{\gamma P^\pi \bold{V}^\pi}",
        BELLMAN + r" \quad \forall \gamma \in [0, 1)",
        r"\gamma^2 < \gamma",
        r"\lim_{k \to \infty} (T^\pi)^k v = V^\pi",
    ],
)
def test_a_true_step_holds(latex):
    assert check(latex).verdict == "holds"


def test_projected_backups_converge_under_the_stationary_distribution():
    latex = r"\lim_{k \to \infty} (\Pi T^\pi)^k v = \Phi\theta_{TD}"
    assert verdicts(latex, "States are weighted by the stationary distribution.") == ["holds"]


def test_an_unread_step_does_not_excuse_a_wrong_td_error():
    before = r"$$ V(s) = \mystery + V(s) $$" + "\n\nThe TD error is then given by"
    latex = r"\delta_t = R_{t+1} + \gamma V(S_t) - V(S_{t+1})"
    assert verdicts(latex, before) == ["unread", "nonstandard"]


def test_a_chain_after_where_goes_on_in_the_next_row():
    rows = [
        r"V^\pi &= M^{-1} r^\pi",
        r"\text{where } M &= I - \gamma P^\pi",
        r"&= -\gamma P^\pi + I",
    ]
    assert verdicts(r" \\ ".join(rows)) == ["holds", "definition", "holds"]
