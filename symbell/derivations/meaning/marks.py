"""The policies and the weights that a symbol names, or is marked with."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from typing import TYPE_CHECKING

from symbell.derivations.meaning.context import WEIGHT_LETTERS
from symbell.derivations.meaning.scripts import Cursor, Scripts
from symbell.derivations.meaning.tree import (
    BEHAVIOR,
    FEATURE,
    OPTIMAL,
    POLICY,
    TARGET,
    WEIGHTS,
    Node,
    given,
    standard,
)
from symbell.derivations.obstacles import Unread
from symbell.derivations.text.syntax import Group, Item, Name, lone, script, spell, terms_of

if TYPE_CHECKING:
    from symbell.derivations.meaning.reader import Reader


def policy_named(reader: Reader, scripts: Scripts) -> Node:
    """The policy that π or b names, with the scripts that tell it from others."""
    item = scripts.item
    name = spell(replace(scripts.left, sups=()))
    if name in reader.scope and reader.scope[name].type == POLICY and not scripts.word("*"):
        scripts.subs = []
        return reader.scope[name]
    reader.anchored = True
    if not item.is_decorated:
        if item.letter != "π":
            reader.spelled(BEHAVIOR, item.letter)
        if item.letter != "π" or scripts.word("b", "β"):
            return BEHAVIOR
        if scripts.word("*", "opt"):
            scripts.word("D")
            return OPTIMAL
    parameters = scripts.word(*WEIGHT_LETTERS, "θ_t", "θ_k")
    if not scripts.has_label and not item.is_decorated:
        if parameters:
            reader.spelled(TARGET, f"π_{parameters}")
        return reader.scope.get("π", TARGET)
    name = scripts.label()
    if name not in ("π'", "π''", "π_1", "π_2", "π̃", "π_{old}", "π_{θ_{old}}", "π_{θ'}"):
        reader.doubts.append(f"it depends on what the text says of the policy {name}")
    return given(name, POLICY)


def policy_in(reader: Reader, group: Group) -> Node | None:
    """The policy that a script or an argument names, if it names one."""
    run = group.only.run if group.only else ()
    if not run:
        return None
    item = run[0]
    if reader.is_defined(item) and item.letter in "πμσGΓ":
        node = reader.defined(item, cursor := Cursor(run[1:]))
        if node is not None and node.type == POLICY and not cursor:
            return node
    if [spell(rest) for rest in run[1:]] in (["*"], ["(θ)"]) and item.letter == "π":
        return OPTIMAL if run[1].letter else TARGET
    is_policy = item.letter in ("π", "b", "β") or (item.letter == "μ" and item.is_plain)
    if len(run) > 1 or not is_policy:
        return None
    scripts = Scripts(item)
    policy = policy_named(reader, scripts)
    if scripts.subs or scripts.sups:
        raise Unread(f"the policy {spell(item)} is not understood")
    return policy


def policy_of(reader: Reader, scripts: Scripts) -> Node | None:
    """Take the script that names a policy. A star names an optimal one."""
    if scripts.word("*", "opt"):
        reader.anchored = True
        return OPTIMAL
    return scripts.take(lambda group: policy_in(reader, group))


def default_policy(reader: Reader) -> Node:
    """π, or the one other policy that the step names."""
    named = {spell(item): item for item in reader.survey.items if item.letter == "π"}
    if len(named) == 1 and "π" not in reader.scope:
        (item,) = named.values()
        if item.primes and not (item.subs or item.sups):
            return policy_in(reader, script(terms_of(item))) or TARGET
    return reader.scope.get("π", TARGET)


def weights_named(reader: Reader, scripts: Scripts) -> Node:
    """θ or w. At time t they are the current weights."""
    item = scripts.item
    if not item.is_decorated and scripts.word("TD", "PBE", "LSTD", "MSPBE"):
        scripts.word("*")
        reader.anchored = True
        return standard("td_fixed_point", WEIGHTS, TARGET)
    if not item.is_decorated and (mark := scripts.word("*", "∞")):
        name = item.letter + ("*" if mark == "*" else "_∞")
        reader.choose(name, f"{name} is the TD fixed point")
        reader.doubts.append(f"{spell(item)} was taken for the TD fixed point")
        return standard("td_fixed_point", WEIGHTS, TARGET)
    time = scripts.word(*(index for index in "tkn" if index not in reader.scope), where="_")
    is_entry = any(getattr(reader.scope.get(spell(g)), "type", "") == FEATURE for g in scripts.subs)
    if (is_entry or not scripts.has_label) and not item.is_decorated:
        if item.letter in reader.scope and not time:  # a min over θ does not move θ_k
            return reader.scope[item.letter]
        weights = given(item.letter, WEIGHTS)
        # Around ∇_w f(w), w is the point at which it is taken, and may be w_t.
        if time or reader.differentiating or "∇" not in reader.survey.letters:
            spelling = f"{item.letter}_{time}" if time else item.letter
            reader.spelled((weights, reader.differentiating), spelling)
        return weights
    name = scripts.label()
    if name[1:] not in ("'", "_1", "_2"):
        reader.doubts.append(f"it depends on what the text says of {name}")
    return given(name, WEIGHTS)


def weights_in(reader: Reader, group: Group) -> Node | None:
    """The weights that a script names, if it names some."""
    item = lone(group)
    if item is None or item.letter not in WEIGHT_LETTERS:
        return None
    node = reader.expression(terms_of(item))
    return node if node.type == WEIGHTS else None


def default_weights(reader: Reader) -> Node:
    """The weights of δ, ∇ or MSBE where none are written."""
    letters = reader.survey.weights or ["θ"]
    notes = [f"the weights of the value function are {letter}" for letter in letters]
    letter = letters[reader.choose("weights", "", *notes[1:])]
    with reader.inside(spellings=defaultdict(set)):  # the step does not write these
        return reader.expression(terms_of(Item(Name(letter))))
