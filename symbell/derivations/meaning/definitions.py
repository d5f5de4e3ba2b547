"""Names that a document defines: recognising a definition, and using one."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from symbell.derivations.meaning import elements, marks
from symbell.derivations.meaning.context import WEIGHT_LETTERS, Definition
from symbell.derivations.meaning.scripts import (
    Cursor,
    integer,
    is_integer,
    is_operation,
    with_scripts,
)
from symbell.derivations.meaning.tree import (
    ACTION,
    PAIRS,
    POLICY,
    SCALAR,
    STATE,
    VALUES,
    Node,
    combined,
)
from symbell.derivations.obstacles import Unread
from symbell.derivations.text.syntax import (
    Clause,
    Group,
    Item,
    Name,
    Terms,
    lone,
    script,
    spell,
    terms_of,
)
from symbell.derivations.text.tokens import OPERATORS

if TYPE_CHECKING:
    from symbell.derivations.meaning.reader import Reader

_SAMPLE_LETTERS = frozenset(["s", "a", "r", "s'", "a'"])


def head_of(side: Terms) -> tuple[Item, tuple[Group, ...]] | None:
    """The name and parameter lists of a side that could be defined: f, f(s, a) or (Hv)(s)."""
    run = side.run
    if len(run) == 2 and isinstance(run[0].base, Group) and run[0].is_plain and run[0].base.only:
        run = run[0].base.only.run + run[1:]
    if len(run) > 1 and run[0].letter == "Δ" and run[0].is_plain:
        return None
    if len(run) > 1 and run[1].letter in ("V", "v", "Q", "q", "U", "u") and run[1].is_plain:
        operand = Item(replace(script(terms_of(run[1])), bracket="("))
        run = (run[0], operand, *run[2:]) if run[0].letter in "TBHLFJMO" else ()
    if not run or not isinstance(run[0].base, Name) or run[0].letter in (*OPERATORS, "E", "…"):
        return None
    if any(is_operation(sup) or run[0].letter == "γ" for sup in run[0].sups):
        return None
    groups = [item.base for item in run[1:] if isinstance(item.base, Group) and item.is_plain]
    names = [lone(script(c.sides[0])) for g in groups for c in g.clauses + g.given]
    plain = all(not c.relations and g.bracket in "([" for g in groups for c in g.clauses + g.given)
    if len(groups) < len(run) - 1 or not plain or not all(map(_is_parameter, names)):
        return None
    return run[0], tuple(groups)


def _is_parameter(item: Item | None) -> bool:
    return item is not None and len(item.letter) == 1 and not item.sups and not item.accent


def candidates(reader: Reader, item: Item) -> list[tuple[int, Definition]]:
    def same(head: Item) -> bool:
        fancy = head.letter in "SARDG" and (head.style == "script") != (item.style == "script")
        return (head.letter, head.accent, head.primes) == mine and not fancy

    mine = item.letter, item.accent, item.primes
    if reader.is_update and item.letter in "VvQqθwπ":
        return []
    numbered = enumerate(reader.notation.definitions)
    found = [(at, d) for at, d in numbered if same(d.head) and at not in reader.expanding][::-1]
    # Inside a definition, names mean what they meant when it was made.
    return sorted(found, key=lambda pair: bool(reader.expanding) and pair[0] > reader.expanding[-1])


def use(reader: Reader, item: Item, cursor: Cursor) -> Node | None:
    """What the latest definition that fits makes of a name and its arguments."""
    for at, definition in candidates(reader, item):
        matched = _match_scripts(reader, definition.head, item)
        if matched is None or not _fits(definition, cursor):
            continue
        name = spell(definition.head)
        if definition.soft and reader.choose(f"defined {name}", "", ""):
            return None
        if definition.body is None:
            raise Unread(f"the definition of {name} on line {definition.line} was not read")
        reader.used_definitions = True
        if definition.soft or definition.unusual:
            reader.doubts.append(f"line {definition.line} gives {name} a value that may not last")
        bindings, leftover = matched
        missing: list[Item] = []
        for parameters in definition.parameters:
            after = _bind(reader, parameters, cursor, bindings)
            missing += [] if after else _names(parameters)
            leftover = replace(leftover, sups=leftover.sups + (after.sups if after else ()))
        frame = reader.frame and reader.frame._replace(hidden=reader.frame.hidden | _SAMPLE_LETTERS)
        scope = {k: v for k, v in reader.scope.items() if not (frame and k in _SAMPLE_LETTERS)}
        with reader.inside(scope=scope | bindings, frame=frame, expanding=(*reader.expanding, at)):
            node = _tabulated(reader, definition.body, missing)
        return with_scripts(reader, node, leftover)
    return None


def _names(parameters: Group) -> list[Item]:
    return [clause.sides[0].run[0] for clause in parameters.clauses + parameters.given]


def _fits(definition: Definition, cursor: Cursor) -> bool:
    """Whether the brackets after a name suit a definition, as in d(u, v) and not in d(s)."""
    group = cursor.group("([")
    if not definition.parameters:
        is_baseline = group is not None and definition.head.letter == "b" and "s" in spell(group)
        return group is None or not (group.given or group.clauses[1:] or is_baseline)
    first = definition.parameters[0]
    if group is None:
        return len(first.clauses) == 1 or all(p.letter in "sa" for p in _names(first))
    same_form = len(group.clauses) == len(first.clauses) and len(group.given) == len(first.given)
    is_state = spell(group.clauses[0])[0] in "sS" and lone(group) is not None
    return same_form and not (is_state and _names(first)[0].letter in "θwVv")


def _match_scripts(reader: Reader, head: Item, item: Item) -> tuple[dict[str, Node], Item] | None:
    """The values of the parameters in a head's scripts, and the scripts that are left over."""
    head, item = n_step(head), n_step(item)
    subs, sups = list(item.subs), list(item.sups)
    wanted: dict[str, Group | None] = {}
    for patterns, written in ((head.subs, subs), (head.sups, sups)):
        for pattern in patterns:
            name = spell(pattern).strip("()")
            if written and _stands_for(reader, written[0], pattern, is_sup=written is sups):
                wanted[name] = written.pop(0)
            elif written and spell(written[0]) == spell(pattern):
                del written[0]
            elif name == "t" and reader.frame:
                wanted[name] = None
            elif name not in ("θ", "w"):
                return None
    if subs or any(spell(sup)[0] in "π*(λ" for sup in sups):
        return None
    values = {name: _value(reader, name, group) for name, group in wanted.items()}
    return values, Item(item.base, sups=tuple(sups))


def _stands_for(reader: Reader, actual: Group, pattern: Group, *, is_sup: bool) -> bool:
    """Whether a script is an argument for the parameter in a head's script."""
    name, inside = spell(pattern).strip("()"), lone(actual)
    if name in ("t", "n", "k", "m"):
        is_power = is_sup and spell(pattern)[0] == "(" and spell(actual)[0] != "("
        return is_integer(reader, actual.only) and not is_power
    return name in ("π", "θ", "w") and inside is not None and inside.letter == name


def _value(reader: Reader, name: str, group: Group | None) -> Node:
    if group is None:
        return elements.now(reader)
    if name in WEIGHT_LETTERS or name == "π":
        read = marks.policy_in if name == "π" else marks.weights_in
        if (node := read(reader, group)) is None:
            raise Unread(f"{spell(group)} cannot stand for {name}")
        return node
    return combined((1, integer(reader, group.only)))


def n_step(item: Item) -> Item:
    """G_{t:t+n} as G_t^{(n)}."""
    clause = item.subs[0].clauses[0] if len(item.subs) == 1 else None
    if clause is None or clause.relations != (":",) or item.letter != "G":
        return item
    first, last = clause.sides
    count = len(first.terms)
    if last.terms[:count] == first.terms and last.terms[count:]:
        steps = Terms(last.terms[count:])
    else:
        steps = Terms(last.terms + tuple((-sign, run) for sign, run in first.terms))
    length = script(terms_of(Item(Group("(", (Clause((steps,)),)))))
    return replace(item, subs=(script(first),), sups=(length, *item.sups))


def _bind(
    reader: Reader, parameters: Group, cursor: Cursor, bindings: dict[str, Node]
) -> Item | None:
    """Give each parameter its argument. Returns the brackets, or None if there are none."""
    names, group = _names(parameters), cursor.group("([")
    if group is None and cursor and len(names) == 1 and names[0].letter in "VvQqUu":
        operand = cursor.take()  # an operator, written without brackets
        bindings[spell(names[0])] = reader.expression(terms_of(operand))
        return operand.bare()
    if group is None:
        return None
    clauses = group.clauses + group.given
    if len(clauses) != len(names) or any(clause.relations for clause in clauses):
        raise Unread(f"{spell(group)} does not match the parameters {spell(parameters)}")
    for name, clause in zip(names, clauses, strict=True):
        argument, domain = clause.sides[0], elements.DOMAINS.get(name.letter.lower())
        if name.letter == "τ" and spell(argument) == "τ":
            continue
        if domain:
            node = elements.element(reader, argument, domain)
        elif name.letter == "π":
            node = marks.policy_in(reader, script(argument))
        else:
            node = elements.element(reader, argument) or reader.expression(argument)
        if node is None or (domain in (STATE, ACTION) and node.type != domain):
            raise Unread(f"{spell(argument)} cannot stand for {spell(name)}")
        bindings[spell(name)] = node
    return cursor.take()


def _tabulated(reader: Reader, body: Terms, missing: list[Item]) -> Node:
    """The body, as a vector or a policy over the state and action that were left out."""
    missing = [name for name in missing if name.letter not in (*WEIGHT_LETTERS, "π", "τ")]
    letters = "".join(name.letter for name in missing).lower()
    if not missing:
        return reader.expression(body)
    if letters not in ("s", "sa"):
        raise Unread("a defined function is used without its arguments")
    with reader.binding(spell(missing[0]), STATE) as state:
        if letters == "s":
            node = reader.expression(body)
            if node.type not in (SCALAR, ACTION):
                raise Unread("a defined function is used without its arguments")
            return Node("tabulate", VALUES if node.type == SCALAR else POLICY, state, node)
        with reader.binding(spell(missing[1]), ACTION) as action:
            node = reader.expression(body)
    if node.type != SCALAR:
        raise Unread("a defined function is used without its arguments")
    return Node("tabulate", PAIRS, state, Node("tabulate", ("A", "1"), action, node))
