"""What each letter means where the document has not said."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from symbell.derivations.meaning import (
    algebra,
    chance,
    definitions,
    distributions,
    dynamics,
    elements,
    marks,
    values,
)
from symbell.derivations.meaning.context import OBJECTIVES
from symbell.derivations.meaning.scripts import (
    COUNTERS,
    Cursor,
    Scripts,
    integer,
    with_scripts,
)
from symbell.derivations.meaning.tree import (
    ACTION,
    FEATURE,
    FEATURES,
    GAMMA,
    IDENTITY,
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
    draw,
    given,
    later,
    standard,
)
from symbell.derivations.obstacles import NewName, Unread
from symbell.derivations.text.syntax import Item, Name, lone, spell, terms_of
from symbell.model.symbols import name_of

if TYPE_CHECKING:
    from symbell.derivations.meaning.reader import Reader

Meaning = Callable[["Reader", Scripts, Cursor], Node]


def read(reader: Reader, item: Item, cursor: Cursor) -> Node:
    scripts = Scripts(definitions.n_step(item))
    has_arguments = cursor.group("([") is not None
    node = _of_model(reader, scripts) or _meaning(reader, item, cursor)(reader, scripts, cursor)
    reader.spelled((item.letter, node, has_arguments), _look(item))
    return with_scripts(reader, node, scripts.left)


def _look(item: Item) -> str:
    """A letter with its accent and font. Bold comes and goes without meaning anything."""
    letter = spell(Item(item.base))
    return f"{item.style} {letter}" if item.style in ("script", "underlined") else letter


def _meaning(reader: Reader, item: Item, cursor: Cursor) -> Meaning:
    letter, group = item.letter, cursor.group("([")
    count = len(group.clauses + group.given) if group else 0
    if letter in ("b", "μ", "β") and group and count > 1 and item.is_plain:
        return distributions.policy
    if letter == "T" and (count > 2 or (group and group.given)):
        return dynamics.kernel
    if letter == "J" and item.style == "script":
        return _operator
    is_overlined = letter in OBJECTIVES and item.accent == "bar" and not item.primes
    takes_marks = letter in "VvQqUuWYxyzfghπθwωφrRdsaδ" or is_overlined
    if letter not in _MEANINGS or (item.is_decorated and not takes_marks):
        raise NewName(spell(item))
    is_bare = letter in "AbC" and item.is_plain and not count
    reader.guessed = reader.guessed or is_bare or letter in "xXyzYWcdνξρηJαβλD"
    if is_bare and not (
        reader.survey.has_features or reader.survey.weights or "x" in reader.survey.letters
    ):
        reader.hunches.append(f"{letter} was taken for that of linear TD")
    if letter in "dνρη" and reader.is_defined(item) and not reader.expanding:
        reader.doubts.append(f"the text defines {letter} in another form")
    return _MEANINGS[letter]


def _of_model(reader: Reader, scripts: Scripts) -> Node | None:
    """A symbol of the model that was given, or one of its weights."""
    model, item = reader.notation.model, scripts.item
    if model is None or item.is_decorated:
        return None
    if item.style == "text" and (element := elements.named_element(reader, item)):
        return element
    letter, sub = name_of(item.letter), "".join(map(spell, item.subs))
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


def _advantage(reader: Reader, scripts: Scripts, cursor: Cursor) -> Node:
    """A is the advantage, an action of the trajectory, or the matrix of linear TD."""
    if elements.time_of(reader, scripts.item):
        return _element(reader, scripts, cursor)
    policy, group = marks.policy_of(reader, scripts), cursor.group()
    if policy is None and not (group and group.clauses[1:]):
        return standard("td_matrix", ("F", "F"), TARGET)
    policy = policy or marks.default_policy(reader)
    spread = Node("spread", PAIRS, values.true_value(policy, False))
    return algebra.subtract(values.true_value(policy, True), spread)


def _element(reader: Reader, scripts: Scripts, cursor: Cursor) -> Node:
    node = elements.named_element(reader, scripts.item)
    if node is None:
        raise NewName(spell(scripts.item))
    scripts.subs, scripts.sups = [], []
    return node


def _features(reader: Reader, scripts: Scripts, cursor: Cursor) -> Node:
    """φ or x: the features of a state, or of the state now or next."""
    item, group = scripts.item, cursor.group()
    is_feature = item.letter == "φ" or item.is_bold or reader.survey.weights or reader.frame
    if item.accent or (item.letter == "x" and reader.choose("x", "", "") == bool(is_feature)):
        if item.letter == "φ":
            raise NewName(spell(item))
        return values.vector(reader, scripts, cursor)
    reader.anchored = reader.anchored or item.letter == "φ"
    found = group and not group.given and elements.elements(reader, elements.listed(group), [STATE])
    if found and all(node.type in (STATE, ACTION) for node in found) and not item.primes:
        node = algebra.index(values.PAIR_FEATURES if len(found) == 2 else FEATURES, found)
        node = with_scripts(reader, node, scripts.left)
        scripts.subs, scripts.sups = [], []
        return with_scripts(reader, node, cursor.take())
    if group and (inside := lone(group)) and inside.letter in "xyz" and not item.subs:
        raise Unread(f"{spell(inside)} is not known to be a state")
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
        return values.vector(reader, scripts, cursor)
    return FEATURES


def _operator(reader: Reader, scripts: Scripts, cursor: Cursor) -> Node:
    """T^π and T*. A bare T is T*, but beside features it is often T^π."""
    policy = marks.policy_of(reader, scripts)
    actions = scripts.take(lambda group: elements.script_elements(reader, group))
    if actions and [node.type for node in actions] == [ACTION] and not policy:
        policy = Node("always", POLICY, actions[0])
    elif actions or scripts.subs:
        raise NewName(spell(scripts.item))
    if policy is None:
        wording = f"{scripts.item.letter} is the policy's operator"
        if reader.survey.has_features:
            is_linear = not reader.choose("operator beside features", wording, "")
        else:
            is_linear = bool(reader.choose("operator", "", assuming=[wording]))
        policy = marks.default_policy(reader) if is_linear else OPTIMAL
    elif policy == OPTIMAL and any(
        spell(g)[0] == "π" for g in scripts.item.subs + scripts.item.sups
    ):
        return Node("bellman", OPERATOR, OPTIMAL)
    reader.anchored = True
    return Node("bellman", OPERATOR, *([] if policy == OPTIMAL else [policy]))


def _objective(reader: Reader, scripts: Scripts, cursor: Cursor) -> Node:
    reader.anchored = True
    scripts.word("D", "d", "μ")
    weights = scripts.take(lambda group: marks.weights_in(reader, group))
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
    node = standard(name, SCALAR, TARGET, weights or marks.default_weights(reader))
    return with_scripts(reader, node, after) if after else node


def _performance(reader: Reader, scripts: Scripts, cursor: Cursor) -> Node:
    """J(π) or J(θ), the value of the start."""
    policy, group = marks.policy_of(reader, scripts), cursor.group()
    if policy is None and group and spell(group) == "(θ)" and not reader.survey.has_features:
        policy = TARGET
    elif policy is None and group:
        policy = marks.policy_in(reader, group)
    elif policy is not None:
        group = None
    if policy is None or scripts.has_label:
        raise NewName(spell(scripts.item))
    reader.doubts.append(f"{scripts.item.letter} was taken for the discounted value of the start")
    node = algebra.inner(START, values.true_value(policy, False))
    return with_scripts(reader, node, cursor.take()) if group else node


def _weighted_by(reader: Reader, scripts: Scripts) -> None:
    """Take a script that names the weighting. A policy's weighting is its stationary law."""
    if scripts.word("π", "d^π", "d_π", "μ_π", "μ^π"):
        reader.needs.add("stationary")
    if letter := scripts.word("d", "μ", "ξ", where="_"):
        reader.spelled(WEIGHTING, letter)
    scripts.word("D", "Φ", "Ξ", where="_")


def _weighting(reader: Reader, scripts: Scripts, cursor: Cursor) -> Node:
    if scripts.item.style == "script":
        raise NewName(spell(scripts.item))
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
        raise NewName(spell(scripts.item))
    reader.doubts.append(f"it depends on what the text says of {scripts.item.letter}")
    return integer(reader, terms_of(Item(Name(scripts.item.letter))))


def _discount(reader: Reader, scripts: Scripts, cursor: Cursor) -> Node:
    reader.anchored = True
    return GAMMA


_MEANINGS: dict[str, Meaning] = {
    **dict.fromkeys("VvQq", values.value),
    **dict.fromkeys("UuWYyzfgh", values.vector),
    **dict.fromkeys(["P", "p", "Pr"], dynamics.kernel),
    **dict.fromkeys("Rr", dynamics.reward),
    **dict.fromkeys("dμνξ", distributions.distribution),
    **dict.fromkeys("θwω", lambda reader, scripts, _: marks.weights_named(reader, scripts)),
    **dict.fromkeys("φx", _features),
    **dict.fromkeys("ΦX", _feature_matrix),
    **dict.fromkeys("saS", _element),
    **dict.fromkeys("TB", _operator),
    **dict.fromkeys("DΞ", _weighting),
    **dict.fromkeys("cαβλε", _constant),
    **dict.fromkeys("Jη", _performance),
    **dict.fromkeys(COUNTERS, _count),
    **dict.fromkeys(OBJECTIVES, _objective),
    "π": distributions.policy,
    "ρ": distributions.ratio,
    "A": _advantage,
    "b": _b,
    "C": lambda reader, scripts, cursor: standard("gram_matrix", ("F", "F")),
    "G": values.discounted_return,
    "I": _identity,
    "Π": _projection,
    "γ": _discount,
    "δ": values.td_error,
}
