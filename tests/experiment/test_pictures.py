import math
import warnings

import numpy as np
import pytest

import symbell as sb
from symbell import experiment
from tests.support import cli


def test_the_geometry_has_true_lengths():
    problem, theta = sb.examples.load("sutton2009_walk_dependent"), [1, -1, 0.5]
    ax = experiment.geometry(problem, theta)
    drawn = {line.get_label().split()[0]: math.dist(*line.get_xydata()) for line in ax.lines[1:4]}
    expected = {
        f"R{name.upper()}": float(getattr(sb, name)(problem, theta)) ** 0.5
        for name in ("msbe", "mspbe", "msve")
    }
    assert drawn == pytest.approx(expected)
    assert ax.get_aspect() == 1
    assert "weighting: visitation" in ax.get_title()


def test_contours_mark_the_minimisers():
    ax = experiment.contours(sb.examples.load("a_split"), ["1/2", "theta2", "theta3"])
    marks = {line.get_label().split(":")[0]: line.get_xydata().tolist() for line in ax.lines}
    assert (marks["MSBE"], marks["E[δ²]"]) == ([[1, 0]], [[0.75, 0.25]])


def test_curves_show_limits_spread_and_what_was_used():
    found = experiment.run(sb.examples.load("a_split"), "rg", steps=50, alpha=0.2, runs=10)
    axes = experiment.plot(found)
    mstde = np.ravel(axes)[3]
    assert [1 / 16] * 2 in [list(line.get_ydata()) for line in mstde.lines]
    assert mstde.collections
    assert "weighting: visitation" in mstde.figure.get_suptitle()


def test_names_stay_text(tmp_path):
    name = r"$\oops{_$"
    mdp = sb.MDP([(name, "_" + name, name, 1, 1), (name, "b", name, 1, 0)], discount=0.5)
    problem = sb.Problem(mdp, policy={name: "_" + name}, features=[1], weighting="uniform")
    for ax in (
        experiment.transition_graph(problem),
        experiment.contours(problem),
        experiment.geometry(problem, [0]),
    ):
        experiment.save(ax, tmp_path / "p.svg")
        assert "oops" in (tmp_path / "p.svg").read_text(encoding="utf-8")


def test_a_name_in_another_script_finds_a_font(tmp_path):
    """Matplotlib's default font lacks this letter, and warns, while its STIX fonts have it."""
    name = "\N{MATHEMATICAL SCRIPT CAPITAL A}"
    mdp = sb.MDP([(name, name, name, 1, 1), (name, "b", name, 1, 0)], discount=0.5)
    problem = sb.Problem(mdp, policy=[name], features=[1], weighting="uniform")
    curves = experiment.plot(experiment.run(problem, "td", steps=5, alpha=0.1))
    with warnings.catch_warnings(record=True, action="always") as caught:
        for axes in (experiment.transition_graph(problem), experiment.contours(problem), curves):
            experiment.save(axes, tmp_path / "p.png")
    assert [x for x in caught if "Glyph" in str(x.message)] == []


def test_the_transition_graph_takes_no_weights(tmp_path):
    status, _, err = cli("plot", "baird", "transition-graph", tmp_path / "p.svg", "--theta", 1)
    assert (status, list(tmp_path.iterdir())) == (2, [])
    assert "does not depend on --theta" in err


@pytest.mark.parametrize(
    ("arguments", "start"),
    [
        ("recycling_robot transition-graph p.svg", b"<?xml"),
        ("emphatic_two_state contours p.pdf", b"%PDF"),
        ("baird geometry p.png --theta 1,1,1,1,1,1,10,1", b"\x89PNG"),
    ],
)
def test_the_command_line_writes_each_format(tmp_path, monkeypatch, arguments, start):
    monkeypatch.chdir(tmp_path)
    assert cli("plot", *arguments.split()) == (0, "", "")
    assert next(tmp_path.iterdir()).read_bytes().startswith(start)
