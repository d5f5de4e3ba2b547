"""States, actions and rewards as arguments, and the policies and weights that mark a symbol."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from symbell.derivations.meaning import definitions
from symbell.derivations.meaning.context import WEIGHT_LETTERS
from symbell.derivations.meaning.scripts import Cursor, Scripts, integer, is_integer
from symbell.derivations.meaning.tree import (
    ACTION,
    BEHAVIOR,
    FEATURE,
    OPTIMAL,
    POLICY,
    REWARD,
    SCALAR,
    STATE,
    TARGET,
    WEIGHTS,
    Node,
    affine,
    draw,
    given,
    later,
    standard,
)
from symbell.derivations.obstacles import Unread
from symbell.derivations.text.syntax import Group, Item, Name, Terms, lone, script, spell, terms_of
from symbell.model.labels import key

if TYPE_CHECKING:
    from symbell.derivations.meaning.reader import Reader

# The letters that always name an element, and those that do where one is expected.
DOMAINS = {"s": STATE, "a": ACTION, "r": REWARD}
BORROWED = {**dict.fromkeys("xyzij", STATE), **dict.fromkeys("ub", ACTION)}
DRAWN = {"s": "S", "S": "S", "X": "S", "a": "A", "A": "A", "r": "R", "R": "R"}


def now(reader: Reader) -> Node:
    """The step that a symbol without a time belongs to."""
    if reader.frame:
        return reader.frame.now
    return integer(reader, terms_of(Item(Name("t")))) if "t" in reader.survey.letters else affine(0)


def time_of(reader: Reader, item: Item) -> Node | None:
    """The time in the subscript of S_t or r_{t+1}."""
    if len(item.subs) != 1 or not is_integer(reader, item.subs[0].only) or item.style == "script":
        return None
    return integer(reader, item.subs[0].only)


def reward_at(reader: Reader, letter: str, time: Node) -> Node:
    after, during = f"{letter}_{{t+1}} follows step t", f"{letter}_t follows step t"
    options = ("", during) if letter == "R" else ("", after)
    is_later = reader.choose(f"timing of {letter}", *options) == (letter == "r")
    return draw("R", later(time, -is_later))


def place(reader: Reader, item: Item) -> Node | None:
    """The draw that a name stands for inside an expectation."""
    kind = DRAWN.get(item.letter)
    sample = len(item.sups) == 1 and spell(item.sups[0]) in ("i", "(i)", "j", "(j)")
    if kind is None or item.accent or item.style == "script" or (item.sups and not sample):
        return None
    if item.sups:
        reader.doubts.append(f"{spell(item)} is one of several samples")
    if not item.subs:
        return None if item.letter == "X" else draw(kind, later(now(reader), item.primes))
    time = time_of(reader, item)
    if time is None:
        return None
    time = later(time, item.primes)
    return reward_at(reader, item.letter, time) if kind == "R" else draw(kind, time)


def sample(reader: Reader, letter: str, primes: int = 0) -> Node:
    """The s, a, r or s′ that δ and φ refer to without writing it."""
    if reader.frame:
        return draw(DRAWN[letter], later(reader.frame.now, primes))
    name = letter + "'" * primes
    return reader.known(name) or reader.free(name, DOMAINS[letter])


def named_element(reader: Reader, item: Item, expected: str = "") -> Node | None:
    name = spell(item)
    if name in reader.scope:
        bound = reader.scope[name]
        is_reward = item.letter in "rR" and bound.type == SCALAR
        return bound if is_reward or bound.type in (STATE, ACTION, FEATURE) else None
    if constant := _of_model(reader, item, expected):
        return constant
    is_timed = bool(item.subs)
    if not is_timed and (known := reader.known(name)) is not None:
        return known if known.type in (STATE, ACTION) or known.data[1] == REWARD else None
    if (is_timed or reader.frame) and (drawn := place(reader, item)):
        if not reader.frame and drawn.data != "R":
            reader.outside.setdefault(name, drawn)
        return drawn
    if item.sups or item.style == "script" or (item.subs and item.letter not in "sa"):
        return None
    domain = DOMAINS.get(item.letter)
    if domain is None and item.letter in ("S", "A", "R") and expected:
        domain = DOMAINS[item.letter.lower()]
        reader.doubts += [f"{name} may be a particular state or action"] * (not reader.is_update)
    if domain is None and expected and BORROWED.get(item.letter) == expected:
        domain = expected
        reader.doubts += [f"{name} may be drawn by the expectation"] * bool(reader.frame)
    if domain and item.subs:
        reader.doubts.append(f"{name} may be a particular {domain}")
    return reader.free(name, domain) if domain else None


def _of_model(reader: Reader, item: Item, expected: str) -> Node | None:
    """A state or action of the model that was given, by its name."""
    model = reader.notation.model
    if model is None or spell(item) in ("s", "a", "s'", "a'", "r"):
        return None
    names = {_squeezed(label) for label in (spell(item), spell(item).replace("_", ""))}
    tables = {STATE: model.mdp.table.labels, ACTION: model.mdp.table.actions}
    for kind in sorted(tables, key=lambda kind: kind != expected):
        for at, label in enumerate(tables[kind]):
            if _squeezed(key(label)) in names and (expected or item.style == "text"):
                reader.about_model = True
                return Node("element", kind, data=at)
    return None


def _squeezed(name: str) -> str:
    return "".join(c for c in name if c not in " {}\\")


def element(reader: Reader, terms: Terms, expected: str = "") -> Node | None:
    """A state, an action or a reward, if that is what the expression is."""
    run = terms.run
    if not run:
        return None
    if len(run) == 1 and (found := named_element(reader, run[0], expected)):
        return found
    if len(run) > 1 and (found := _of_model(reader, Item(Name(spell(terms))), expected)):
        return found
    cursor = Cursor(run[1:])
    if run[0].letter in ("argmax", "argmin") or (
        (cursor.group() or len(run) == 1) and _may_act(reader, run[0])
    ):
        node = reader.expression(terms)
        return node if node.type in (STATE, ACTION) else None
    return None


def _may_act(reader: Reader, item: Item) -> bool:
    return item.letter in ("π", "μ") or definitions.is_defined(reader, item)


def elements(
    reader: Reader, parts: Sequence[Terms], expected: Sequence[str] = ()
) -> list[Node] | None:
    kinds = [*expected, *[""] * len(parts)]
    found = []
    for part, kind in zip(parts, kinds, strict=False):
        if (node := element(reader, part, kind)) is None:
            return None
        found.append(node)
    return found


def listed(group: Group) -> list[Terms]:
    """The expressions before the bar."""
    return [] if any(c.relations for c in group.clauses) else [c.sides[0] for c in group.clauses]


def elements_after(reader: Reader, expected: Sequence[str], cursor: Cursor) -> list[Node] | None:
    """The states and actions in the brackets that come next. The brackets are not taken."""
    group = cursor.group("([")
    if not expected or group is None or group.given:
        return None
    parts = listed(group)
    borrowing = len(parts) == len(expected)
    found = elements(reader, parts, expected if borrowing else ())
    return None if found and any(node.type == SCALAR for node in found) else found


def script_elements(reader: Reader, group: Group) -> list[Node] | None:
    """The states and actions of a script such as ss′ or s,a."""
    items = [item for part in listed(group) for item in part.run]
    usual = all(
        item.letter in ("s", "a", "S", "A") or spell(item) in reader.scope for item in items
    )
    if not items or group.given or not usual or spell(group) in ("S", "A"):
        return None
    return elements(reader, [terms_of(item) for item in items])


def policy_named(reader: Reader, scripts: Scripts) -> Node:
    """The policy that π or b names, with the scripts that tell it from others."""
    item = scripts.item
    name = spell(replace(scripts.left, sups=()))
    if name in reader.scope and reader.scope[name].type == POLICY and not scripts.word("*"):
        scripts.subs = []
        return reader.scope[name]
    reader.anchored = True
    if item.letter != "π" or scripts.word("b", "β"):
        if item.letter != "π" and not reader.expanding:
            reader.spellings["policies"].add(item.letter)
        return BEHAVIOR
    if scripts.word("*", "opt"):
        scripts.word("D")
        return OPTIMAL
    scripts.word(*WEIGHT_LETTERS, "θ_t", "θ_k")
    if not scripts.has_label and not item.primes and not item.accent:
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
    if definitions.is_defined(reader, item) and item.letter in "πμσGΓ":
        node = definitions.use(reader, item, cursor := Cursor(run[1:]))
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
    if scripts.word("TD", "PBE", "LSTD", "MSPBE"):
        scripts.word("*")
        reader.anchored = True
        return standard("td_fixed_point", WEIGHTS, TARGET)
    if scripts.word("*", "∞"):
        reader.doubts.append(f"{spell(item)} was taken for the TD fixed point")
        return standard("td_fixed_point", WEIGHTS, TARGET)
    scripts.take(lambda g: g if spell(g) in "tkn" and spell(g) not in reader.scope else None, "_")
    is_entry = any(getattr(reader.scope.get(spell(g)), "type", "") == FEATURE for g in scripts.subs)
    if (is_entry or not scripts.has_label) and not item.primes and not item.accent:
        return reader.scope.get(item.letter) or given(item.letter, WEIGHTS)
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
    return reader.expression(terms_of(Item(Name(letter))))
