"""What each letter means where the document has not said."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from symbell.derivations.meaning import algebra, chance, definitions, dynamics, elements
from symbell.derivations.meaning.context import OBJECTIVES
from symbell.derivations.meaning.scripts import (
    COUNTERS,
    Cursor,
    Scripts,
    integer,
    is_integer,
    with_scripts,
)
from symbell.derivations.meaning.tree import (
    ACTION,
    FEATURE,
    FEATURES,
    GAMMA,
    IDENTITY,
    INFINITY,
    OPERATOR,
    OPTIMAL,
    PAIRS,
    POLICY,
    SCALAR,
    START,
    STATE,
    TARGET,
    VALUES,
    WEIGHTING,
    WEIGHTS,
    Node,
    affine,
    combined,
    draw,
    given,
    later,
    number,
    standard,
)
from symbell.derivations.obstacles import Unread
from symbell.derivations.text.syntax import Group, Item, Name, lone, spell, terms_of
from symbell.model.symbols import name_of

if TYPE_CHECKING:
    from symbell.derivations.meaning.reader import Reader

Meaning = Callable[["Reader", Scripts, Cursor], Node]
_PAIR_FEATURES = given("φ(s,a)", ("X", "F"))


class NewName(Unread):
    """A symbol that has no meaning yet."""

    def __init__(self, item: Item) -> None:
        super().__init__(f"{spell(item)} has no known meaning, and was not defined")


def read(reader: Reader, item: Item, cursor: Cursor) -> Node:
    scripts = Scripts(definitions.n_step(item))
    node = _of_model(reader, scripts) or _meaning(reader, item, cursor)(reader, scripts, cursor)
    return with_scripts(reader, node, scripts.left)


def _meaning(reader: Reader, item: Item, cursor: Cursor) -> Meaning:
    letter, group = item.letter, cursor.group("([")
    count = len(group.clauses + group.given) if group else 0
    if letter in ("b", "μ", "β") and group and count > 1 and item.is_plain:
        return dynamics.policy
    if letter == "T" and (count > 2 or (group and group.given)):
        return dynamics.kernel
    if letter == "J" and item.style == "script":
        return _operator
    takes_marks = letter in "VvQqUuWYxyzfghπθwωφrRdsaδ" or letter in OBJECTIVES
    if letter not in _MEANINGS or (not takes_marks and (item.accent or item.primes)):
        raise NewName(item)
    is_bare = letter in "AbC" and item.is_plain and not count
    reader.guessed = reader.guessed or is_bare or letter in "xXyzYWcdνξρηJαβλD"
    if is_bare and not (
        reader.survey.has_features or reader.survey.weights or "x" in reader.survey.letters
    ):
        reader.doubts.append(f"{letter} was taken for that of linear TD")
    if letter in "dνρη" and definitions.is_defined(reader, item) and not reader.expanding:
        reader.doubts.append(f"the text defines {letter} in another form")
    return _MEANINGS[letter]


def _of_model(reader: Reader, scripts: Scripts) -> Node | None:
    """A symbol of the model that was given, or one of its weights."""
    model, item = reader.notation.model, scripts.item
    if model is None or item.accent or item.primes:
        return None
    if item.style == "text" and (element := elements.named_element(reader, item)):
        return element
    letter = item.letter
    if len(letter) == 1 and "GREEK" in unicodedata.name(letter, ""):
        letter = unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
    sub = "".join(map(spell, item.subs))
    if item.letter in "θw" and model.width == 1 and not sub and reader.choose("one weight", "", ""):
        sub = "1"
    if item.letter in "θw" and sub.isdigit() and 1 <= int(sub[:6]) <= model.width:
        reader.about_model, scripts.subs = True, []
        return algebra.index(given("θ", WEIGHTS), [Node("element", FEATURE, data=int(sub) - 1)])
    for symbol in model.symbols:
        if name_of(symbol) in (letter + sub, f"{letter}_{sub}") and item.letter != "γ":
            if item.letter in "pr" and "s" in reader.survey.letters:
                continue
            reader.about_model, scripts.subs = True, []
            return Node("symbol", SCALAR, data=symbol)
    return None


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
    weights = elements.weights_in(reader, Group("", clauses[-1:]))
    if weights is not None and spell(clauses[0]) == "·":
        cursor.take()
    elif weights is not None:
        cursor.items[0] = replace(cursor.peek(), base=Group("(", clauses[:-1]))
    return weights


def _value(reader: Reader, scripts: Scripts, cursor: Cursor) -> Node:
    item = scripts.item
    of_pairs = item.letter in "Qq"
    weights = scripts.take(lambda group: elements.weights_in(reader, group))
    if weights := weights or _trailing_weights(reader, cursor):
        reader.anchored = True
        scripts.word("π")
        return algebra.multiply(_PAIR_FEATURES if of_pairs else FEATURES, weights)
    if reader.is_update:
        scripts.label()
        return given("Q" if of_pairs else "V", PAIRS if of_pairs else VALUES)
    policy = None if item.accent or item.primes else elements.policy_of(reader, scripts)
    scripts.word("γ")
    if policy is None or _has_name(reader, scripts):
        return _vector(reader, scripts, cursor)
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


def _vector(reader: Reader, scripts: Scripts, cursor: Cursor) -> Node:
    """An arbitrary vector. A bare V or Q may also be the value of the policy, or the best value."""
    item, group = scripts.item, cursor.group()
    of_pairs = item.letter in "Qq" or (item.letter in "fgh" and bool(group and group.clauses[1:]))
    name = scripts.label() if _has_name(reader, scripts) else spell(item.bare())
    if name in ("V", "v", "Q", "q"):
        reader.anchored = reader.anchored or group is not None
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
        return true_value(OPTIMAL if taken == 2 else elements.default_policy(reader), of_pairs)
    return given(name.upper() if reader.is_update else name, PAIRS if of_pairs else VALUES)


def _advantage(reader: Reader, scripts: Scripts, cursor: Cursor) -> Node:
    """A is the advantage, an action of the trajectory, or the matrix of linear TD."""
    if elements.time_of(reader, scripts.item):
        return _element(reader, scripts, cursor)
    policy, group = elements.policy_of(reader, scripts), cursor.group()
    if policy is None and not (group and group.clauses[1:]):
        return standard("td_matrix", ("F", "F"), TARGET)
    policy = policy or elements.default_policy(reader)
    spread = Node("spread", PAIRS, true_value(policy, False))
    return algebra.subtract(true_value(policy, True), spread)


def _element(reader: Reader, scripts: Scripts, cursor: Cursor) -> Node:
    node = elements.named_element(reader, scripts.item)
    if node is None:
        raise NewName(scripts.item)
    scripts.subs, scripts.sups = [], []
    return node


def _features(reader: Reader, scripts: Scripts, cursor: Cursor) -> Node:
    """φ or x: the features of a state, or of the state now or next."""
    item, group = scripts.item, cursor.group()
    is_feature = item.letter == "φ" or item.style == "bold" or reader.survey.weights or reader.frame
    if item.accent or (item.letter == "x" and reader.choose("x", "", "") == bool(is_feature)):
        if item.letter == "φ":
            raise NewName(item)
        return _vector(reader, scripts, cursor)
    reader.anchored = reader.anchored or item.letter == "φ"
    found = group and not group.given and elements.elements(reader, elements.listed(group), [STATE])
    if found and all(node.type in (STATE, ACTION) for node in found) and not item.primes:
        node = algebra.index(_PAIR_FEATURES if len(found) == 2 else FEATURES, found)
        node = with_scripts(reader, node, scripts.left)
        scripts.subs, scripts.sups = [], []
        return with_scripts(reader, node, cursor.take())
    if time := elements.time_of(reader, item):
        scripts.subs = []
        return algebra.index(FEATURES, [draw("S", later(time, item.primes))])
    found = scripts.take(lambda sub: elements.script_elements(reader, sub), "_")
    return algebra.index(FEATURES, found or [elements.sample(reader, "s", item.primes)])


def _feature_matrix(reader: Reader, scripts: Scripts, cursor: Cursor) -> Node:
    if scripts.item.letter == "Φ":
        reader.anchored = True
    elif elements.time_of(reader, scripts.item):
        return _element(reader, scripts, cursor)
    elif reader.choose("X", "", "") != ("Y" in reader.survey.letters):
        return _vector(reader, scripts, cursor)
    return FEATURES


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
        return true_value(elements.default_policy(reader), False)
    return algebra.multiply(FEATURES, weights or elements.default_weights(reader))


def _td_error(reader: Reader, scripts: Scripts, cursor: Cursor) -> Node:
    item = scripts.item
    if item.primes or item.accent not in ("", "bar"):
        raise NewName(item)
    weights = scripts.take(lambda group: elements.weights_in(reader, group))
    if (group := cursor.group()) and (found := elements.weights_in(reader, group)):
        weights = found
        cursor.take()
    policy = elements.policy_of(reader, scripts)
    values = true_value(policy, False) if policy else _estimate(reader, weights)
    time = scripts.take(
        lambda g: integer(reader, g.only) if is_integer(reader, g.only) else None, "_"
    )
    if time is None and (
        item.accent or (weights and (item.style == "bold") == (not reader.choose("δ", "", "")))
    ):
        return algebra.subtract(Node("backup", VALUES, values, TARGET), values)
    if time is None:
        step = [elements.sample(reader, *name) for name in (("r", 0), ("s", 1), ("s", 0))]
    else:
        step = [draw("R", time), draw("S", later(time, 1)), draw("S", time)]
    target = algebra.add(step[0], algebra.multiply(GAMMA, algebra.index(values, step[1:2])))
    return algebra.subtract(target, algebra.index(values, step[2:]))


def _return(reader: Reader, scripts: Scripts, cursor: Cursor) -> Node:
    """G_t, the n-step return G_t^{(n)} or G_{t:t+n}, and the λ-return."""
    time = elements.time_of(reader, scripts.item)
    if (time is None and (not reader.frame or scripts.has_label)) or scripts.item.style == "script":
        raise NewName(scripts.item)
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


def _operator(reader: Reader, scripts: Scripts, cursor: Cursor) -> Node:
    """T^π and T*. A bare T is T*, but beside features it is often T^π."""
    policy = elements.policy_of(reader, scripts)
    actions = scripts.take(lambda group: elements.script_elements(reader, group))
    if actions and [node.type for node in actions] == [ACTION] and not policy:
        policy = Node("always", POLICY, actions[0])
    elif actions or scripts.subs:
        raise NewName(scripts.item)
    if policy is None:
        wording = f"{scripts.item.letter} is the policy's operator"
        if reader.survey.has_features:
            is_linear = not reader.choose("operator beside features", wording, "")
        else:
            is_linear = bool(reader.choose("operator", "", assuming=[wording]))
        policy = elements.default_policy(reader) if is_linear else OPTIMAL
    elif policy == OPTIMAL and any(
        spell(g)[0] == "π" for g in scripts.item.subs + scripts.item.sups
    ):
        return Node("bellman", OPERATOR, OPTIMAL)
    reader.anchored = True
    return Node("bellman", OPERATOR, *([] if policy == OPTIMAL else [policy]))


def _objective(reader: Reader, scripts: Scripts, cursor: Cursor) -> Node:
    reader.anchored = True
    scripts.word("D", "d", "μ")
    weights = scripts.take(lambda group: elements.weights_in(reader, group))
    after, group = None, cursor.group()
    if weights is None and group and group.only:
        argument = reader.expression(group.only)
        weights, after = argument, cursor.take()
        if argument.op == "dot" and argument.args[0] == FEATURES:
            weights = argument.args[1]
        elif argument.op == "index" and argument.args[1].op == "element":
            weights = argument.args[0]
        if weights.type != WEIGHTS:
            raise Unread(f"{scripts.item.letter} is given something other than weights")
    name = OBJECTIVES[scripts.item.letter]
    node = standard(name, SCALAR, TARGET, weights or elements.default_weights(reader))
    return with_scripts(reader, node, after) if after else node


def _performance(reader: Reader, scripts: Scripts, cursor: Cursor) -> Node:
    """J(π) or J(θ), the value of the start."""
    policy, group = elements.policy_of(reader, scripts), cursor.group()
    if policy is None and group and spell(group) == "(θ)" and not reader.survey.has_features:
        policy = TARGET
    elif policy is None and group:
        policy = elements.policy_in(reader, group)
    elif policy is not None:
        group = None
    if policy is None or scripts.has_label:
        raise NewName(scripts.item)
    reader.doubts.append(f"{scripts.item.letter} was taken for the discounted value of the start")
    node = algebra.inner(START, true_value(policy, False))
    return with_scripts(reader, node, cursor.take()) if group else node


def _weighted_by(reader: Reader, scripts: Scripts) -> None:
    """Take a script that names the weighting. A policy's weighting is its stationary law."""
    if scripts.word("π", "d^π", "d_π", "μ_π", "μ^π"):
        reader.needs.add("stationary")
    scripts.word("D", "d", "μ", "ξ", "Φ", "Ξ", where="_")


def _weighting(reader: Reader, scripts: Scripts, cursor: Cursor) -> Node:
    if scripts.item.style == "script":
        raise NewName(scripts.item)
    _weighted_by(reader, scripts)
    return algebra.diagonal(WEIGHTING)


def _projection(reader: Reader, scripts: Scripts, cursor: Cursor) -> Node:
    reader.anchored = True
    _weighted_by(reader, scripts)
    return standard("projection", ("S", "S"))


def _identity(reader: Reader, scripts: Scripts, cursor: Cursor) -> Node:
    if (event := chance.indicator(reader, scripts, cursor)) is not None:
        return event
    scripts.word("n", "m", "d", "k", "S", "|S|", "N", where="_")
    return IDENTITY


def _b(reader: Reader, scripts: Scripts, cursor: Cursor) -> Node:
    """b(s) is a baseline. Alone, b is the vector of linear TD, or a constant baseline."""
    if elements.elements_after(reader, [STATE], cursor):
        return given("b(s)", VALUES)
    if (
        "π" in reader.survey.letters
        and not reader.survey.has_features
        and reader.choose("b", "", "")
    ):
        return given("b", SCALAR)
    return standard("td_vector", WEIGHTS, TARGET)


def _constant(reader: Reader, scripts: Scripts, cursor: Cursor) -> Node:
    item = scripts.item
    if item.letter == "α" and reader.is_update:
        scripts.label()
        if elements.elements_after(reader, [STATE, ACTION], cursor):
            cursor.take()
        return given("α", SCALAR)
    name = spell(replace(item, sups=()))
    scripts.subs = []
    if name not in ("c", "α", "λ", "α_t"):
        reader.doubts.append(f"it depends on what the text says of {name}")
    return given(name, SCALAR)


def _count(reader: Reader, scripts: Scripts, cursor: Cursor) -> Node:
    if scripts.subs:
        raise NewName(scripts.item)
    reader.doubts.append(f"it depends on what the text says of {scripts.item.letter}")
    return integer(reader, terms_of(Item(Name(scripts.item.letter))))


def _discount(reader: Reader, scripts: Scripts, cursor: Cursor) -> Node:
    reader.anchored = True
    return GAMMA


_MEANINGS: dict[str, Meaning] = {
    **dict.fromkeys("VvQq", _value),
    **dict.fromkeys("UuWYyzfgh", _vector),
    **dict.fromkeys(["P", "p", "Pr"], dynamics.kernel),
    **dict.fromkeys("Rr", dynamics.reward),
    **dict.fromkeys("dμνξ", dynamics.distribution),
    **dict.fromkeys("θwω", lambda reader, scripts, _: elements.weights_named(reader, scripts)),
    **dict.fromkeys("φx", _features),
    **dict.fromkeys("ΦX", _feature_matrix),
    **dict.fromkeys("saS", _element),
    **dict.fromkeys("TB", _operator),
    **dict.fromkeys("DΞ", _weighting),
    **dict.fromkeys("cαβλε", _constant),
    **dict.fromkeys("Jη", _performance),
    **dict.fromkeys(COUNTERS, _count),
    **dict.fromkeys(OBJECTIVES, _objective),
    "π": dynamics.policy,
    "ρ": dynamics.ratio,
    "A": _advantage,
    "b": _b,
    "C": lambda reader, scripts, cursor: standard("gram_matrix", ("F", "F")),
    "G": _return,
    "I": _identity,
    "Π": _projection,
    "γ": _discount,
    "δ": _td_error,
}
