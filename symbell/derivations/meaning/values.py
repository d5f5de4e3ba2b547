"""The letters for values, and what is built from them: TD errors and returns."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from symbell.derivations.meaning import algebra, elements, marks
from symbell.derivations.meaning.scripts import (
    Cursor,
    Scripts,
    integer,
    is_integer,
    with_scripts,
)
from symbell.derivations.meaning.tree import (
    FEATURES,
    GAMMA,
    INFINITY,
    OPTIMAL,
    PAIRS,
    SCALAR,
    TARGET,
    VALUES,
    Node,
    affine,
    combined,
    draw,
    given,
    later,
    number,
    standard,
)
from symbell.derivations.obstacles import NewName
from symbell.derivations.text.syntax import Group, lone, spell, terms_of

if TYPE_CHECKING:
    from symbell.derivations.meaning.reader import Reader

PAIR_FEATURES = given("φ(s,a)", ("X", "F"))


def true_value(policy: Node, of_pairs: bool) -> Node:
    name, shape = ("q", PAIRS) if of_pairs else ("value", VALUES)
    return (
        standard(f"optimal_{name}", shape) if policy == OPTIMAL else standard(name, shape, policy)
    )


def _trailing_weights(reader: Reader, cursor: Cursor) -> Node | None:
    """Take the weights out of v̂(s, w)."""
    group = cursor.group()
    clauses = group.clauses + group.given if group else ()
    if group is None or len(clauses) < 2:
        return None
    weights = marks.weights_in(reader, Group("", clauses[-1:]))
    if weights is not None and spell(clauses[0]) == "·":
        cursor.take()
    elif weights is not None:
        cursor.items[0] = replace(cursor.peek(), base=Group("(", clauses[:-1]))
    return weights


def value(reader: Reader, scripts: Scripts, cursor: Cursor) -> Node:
    item = scripts.item
    of_pairs = item.letter in "Qq"
    weights = scripts.take(lambda group: marks.weights_in(reader, group))
    if weights := weights or _trailing_weights(reader, cursor):
        if item.primes:
            raise NewName(spell(item))
        reader.anchored = True
        scripts.word("π")
        return algebra.multiply(PAIR_FEATURES if of_pairs else FEATURES, weights)
    if reader.is_update:
        scripts.label()
        return given("Q" if of_pairs else "V", PAIRS if of_pairs else VALUES)
    policy = None if item.is_decorated else marks.policy_of(reader, scripts)
    scripts.word("γ")
    if policy is None or _has_name(reader, scripts):
        return vector(reader, scripts, cursor)
    node, group = true_value(policy, of_pairs), cursor.group()
    if group and not of_pairs and (law := lone(group)) and law.letter in ("μ", "ρ", "ν", "d"):
        return with_scripts(
            reader, algebra.inner(reader.expression(terms_of(law)), node), cursor.take()
        )
    return node


def _has_name(reader: Reader, scripts: Scripts) -> bool:
    """Whether scripts remain that make it another vector, and not an entry of this one."""
    entries = [g for g in scripts.subs if spell(g) == "s" or spell(g) in reader.scope]
    entries = [g for g in entries if not is_integer(reader, g.only)]
    return scripts.has_label and (not entries or len(entries) < len(scripts.subs))


def vector(reader: Reader, scripts: Scripts, cursor: Cursor) -> Node:
    """An arbitrary vector. A bare V or Q may also be the value of the policy, or the best value."""
    item, group = scripts.item, cursor.group()
    of_pairs = item.letter in "Qq" or (item.letter in "fgh" and bool(group and group.clauses[1:]))
    name = scripts.label() if _has_name(reader, scripts) else spell(item.bare())
    reader.anchored = reader.anchored or (item.letter in "VvQq" and group is not None)
    if name in ("V", "v", "Q", "q"):
        return _bare_value(reader, name)
    reader.guessed = True
    if name[1:] not in ("", "'", "_1", "_2") or item.letter in "fghz":
        reader.doubts.append(f"it depends on what the text says of {name}")
    if item.letter == "U" and name != "U" and group is None and not reader.survey.has_operator:
        return given(name, SCALAR)
    return given(name, PAIRS if of_pairs else VALUES)


def _bare_value(reader: Reader, name: str) -> Node:
    survey, of_pairs = reader.survey, name in "Qq"
    options = ["V and Q are the policy's values", "V and Q are the optimal values"]
    if (
        reader.is_update
        or survey.has_norm
        or survey.letters & {"U", "u"}
        or (survey.has_true_value and (survey.has_operator or not reader.is_equation))
    ):
        taken = 0
    elif (
        survey.has_true_value
        or survey.has_operator
        or survey.has_features
        or not reader.is_equation
    ):
        taken = reader.choose("solution", "", assuming=options)
    else:
        taken = reader.choose("bare value", "", *options)
    if taken:
        return true_value(OPTIMAL if taken == 2 else marks.default_policy(reader), of_pairs)
    return given(name.upper() if reader.is_update else name, PAIRS if of_pairs else VALUES)


def _estimate(reader: Reader, weights: Node | None) -> Node:
    """The values that δ and n-step returns bootstrap from."""
    survey = reader.survey
    if weights is None and survey.has_bare_value and not survey.has_features:
        letter = next(
            i.letter for i in survey.items if i.letter in "VvQq" and i.is_plain and i.letter
        )
        return _bare_value(reader, {"Q": "V", "q": "v"}.get(letter, letter))
    wording = "δ is formed from the policy's value"
    is_open = weights is None and not survey.has_features and not survey.weights
    if is_open and reader.choose("estimate", "", assuming=[wording]):
        return true_value(marks.default_policy(reader), False)
    return algebra.multiply(FEATURES, weights or marks.default_weights(reader))


def td_error(reader: Reader, scripts: Scripts, cursor: Cursor) -> Node:
    item = scripts.item
    if item.primes or item.accent not in ("", "bar"):
        raise NewName(spell(item))
    reader.anchored = reader.anchored or reader.frame is not None
    is_sampled = (
        reader.frame or reader.survey.weights or reader.survey.letters & {"r", "R", "φ", "∇"}
    )
    if item.is_plain and not is_sampled:
        reader.doubts.append("δ may be a tolerance or a gap, and not the TD error")
    weights = scripts.take(lambda group: marks.weights_in(reader, group))
    if (group := cursor.group()) and (found := marks.weights_in(reader, group)):
        weights = found
        cursor.take()
    policy = marks.policy_of(reader, scripts)
    values = true_value(policy, False) if policy else _estimate(reader, weights)
    time = scripts.take(
        lambda g: integer(reader, g.only) if is_integer(reader, g.only) else None, "_"
    )
    if time is None and (
        item.accent or (weights and item.is_bold == (not reader.choose("δ", "", "")))
    ):
        return algebra.subtract(Node("backup", VALUES, values, TARGET), values)
    if time is None:
        step = [elements.sample(reader, *name) for name in (("r", 0), ("s", 1), ("s", 0))]
    else:
        step = [draw("R", time), draw("S", later(time, 1)), draw("S", time)]
    target = algebra.add(step[0], algebra.multiply(GAMMA, algebra.index(values, step[1:2])))
    return algebra.subtract(target, algebra.index(values, step[2:]))


def discounted_return(reader: Reader, scripts: Scripts, cursor: Cursor) -> Node:
    """G_t, the n-step return G_t^{(n)} or G_{t:t+n}, and the λ-return."""
    time = elements.time_of(reader, scripts.item)
    if (time is None and (not reader.frame or scripts.has_label)) or scripts.item.style == "script":
        raise NewName(spell(scripts.item))
    scripts.subs, time, reader.anchored = [], time or elements.now(reader), True
    steps = scripts.take(lambda g: integer(reader, g.only) if spell(g)[0] == "(" else None, "^")
    if steps is not None:
        return _n_step(reader, time, steps)
    if scripts.word("λ", where="^"):
        count, decay = algebra.counter(reader.level + 1), given("λ", SCALAR)
        term = _n_step(reader, time, combined((1, count)))
        weighted = algebra.multiply(algebra.power(decay, later(count, -1)), term)
        total = algebra.series(count, affine(1), INFINITY, weighted)
        return algebra.multiply(algebra.subtract(number(1), decay), total)
    return draw("G", time)


def _n_step(reader: Reader, time: Node, steps: Node) -> Node:
    k = algebra.counter(reader.level + 2)
    term = algebra.multiply(
        algebra.power(GAMMA, later(k, 0)), draw("R", combined((1, time), (1, k)))
    )
    last = algebra.index(_estimate(reader, None), [draw("S", combined((1, time), (1, steps)))])
    rewards = algebra.series(k, affine(0), later(steps, -1), term)
    return algebra.add(rewards, algebra.multiply(algebra.power(GAMMA, steps), last))
