"""The symbols of the model itself: the kernel and the reward."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from symbell.derivations.meaning import algebra, chance, elements, marks, means
from symbell.derivations.meaning.algebra import probability_of
from symbell.derivations.meaning.elements import arguments, of_type
from symbell.derivations.meaning.laws import flattened
from symbell.derivations.meaning.scripts import Cursor, Scripts, integer, with_scripts
from symbell.derivations.meaning.tree import (
    ACTION,
    PAIRS,
    SCALAR,
    START,
    STATE,
    VALUES,
    WEIGHTING,
    Node,
    affine,
    draw,
    given,
    later,
    standard,
    variable,
)
from symbell.derivations.obstacles import NewName, Unread
from symbell.derivations.text.syntax import Group, spell

if TYPE_CHECKING:
    from symbell.derivations.meaning.reader import Reader

_KERNEL = standard("kernel", ("X", "S"))
_MEAN_REWARD = standard("mean_reward", PAIRS)


def _marked(reader: Reader, scripts: Scripts) -> list[Node]:
    """The states and actions in the scripts, as in P^a_{ss′}."""
    found: list[Node] = []
    while more := scripts.take(lambda group: elements.script_elements(reader, group)):
        found += more
    return found


def kernel(reader: Reader, scripts: Scripts, cursor: Cursor) -> Node:
    """P or p, with its arguments in any of the usual places."""
    group = cursor.group("([{")
    if group and group.clauses[0].relations == ("→",):
        return with_scripts(reader, _reaching(reader, group), cursor.take())
    if group and any(item.relations for item in flattened(group.clauses + group.given)):
        reader.anchored = True
        return with_scripts(reader, chance.probability(reader, scripts, group), cursor.take())
    if group and not group.given and scripts.word("0", where="_"):
        return START
    scripts.word("R", where="_")
    policy, known = marks.policy_of(reader, scripts), _marked(reader, scripts)
    if group and (group.given or "·" in map(spell, group.clauses)):
        policies = [c for c in group.given if spell(c)[0] == "π" and c.sides[0].item]
        policy = policy or (
            marks.policy_in(reader, Group("", (policies[0],))) if policies else None
        )
        sources = [c.sides[0] for c in group.given if c not in policies]
        targets = [part for part in elements.listed(group) if spell(part) != "·"]
        before = elements.elements(reader, sources, (STATE, ACTION))
        after = elements.elements(reader, targets, (STATE,))
        if before is None or after is None:
            raise Unread(f"the arguments {spell(group)} are not understood")
        known, after = (known + before, after) if group.given else (known + after, [])
    else:
        written = arguments(reader, cursor, STATE, ACTION, STATE)
        group = group if written else None
        everything = known + written
        states = of_type(STATE, everything)
        if [node.type for node in written] == [STATE, STATE, ACTION]:
            states = states[:: -1 if reader.choose("order", "", "the successor is first") else 1]
        known, after = (
            states[:1] + of_type(ACTION, everything),
            states[1:] + of_type(SCALAR, everything),
        )
    reader.anchored = reader.anchored or bool(of_type(ACTION, known))
    node = _transition(reader, scripts, policy, known, after)
    return with_scripts(reader, node, cursor.take()) if group is not None else node


def _reaching(reader: Reader, group: Group) -> Node:
    """Pr(s → x, k, π): from s to x in k steps."""
    ends = elements.elements(reader, group.clauses[0].sides, (STATE, STATE))
    followed = marks.policy_in(reader, Group("", group.clauses[2:]))
    if ends is None or followed is None or group.given:
        raise Unread(f"the event {spell(group)} is not understood")
    steps = integer(reader, Group("", group.clauses[1:2]).only)
    return algebra.index(algebra.power(standard("transition", ("S", "S"), followed), steps), ends)


def _transition(
    reader: Reader, scripts: Scripts, policy: Node | None, known: list[Node], after: list[Node]
) -> Node:
    """The probability of `after` given `known`, or the row or matrix of all of them."""
    states, actions = of_type(STATE, known), of_type(ACTION, known)
    followed = policy or marks.default_policy(reader)
    if len(states) > 1 or len(actions) > 1 or of_type(SCALAR, known) or (after and not states):
        raise Unread("the arguments of the transition probability are not understood")
    if [node.type for node in after] == [ACTION] and not actions:
        return probability_of(followed, after[0], states[0])
    if not states:
        if actions:
            followed = Node("always", "policy", actions[0])
        elif reader.choose(f"P of {'policy' if policy else 'model'}", "", ""):
            return standard("pair_transition", ("X", "X"), policy) if policy else _KERNEL
        return standard("transition", ("S", "S"), followed)
    successors, rewards = of_type(STATE, after), of_type(SCALAR, after)
    if len(successors) > 1 or len(rewards) > 1 or (of_type(ACTION, after) and not successors):
        raise Unread("the arguments of the transition probability are not understood")
    if rewards:
        action = actions[0] if actions else variable("", ACTION, reader.level + 1)
        node = Node("law", SCALAR, states[0], action, rewards[0], *successors)
        if not actions:
            weighted = algebra.multiply(probability_of(followed, action, states[0]), node)
            node = Node("sum", SCALAR, action, weighted)
    elif actions and successors:
        node = Node("chance", SCALAR, states[0], actions[0], successors[0])
    else:
        matrix = _KERNEL if actions else standard("transition", ("S", "S"), followed)
        if scripts.sups and not actions:
            matrix = with_scripts(reader, matrix, replace(scripts.left, subs=()))
            scripts.sups = []
        if not successors and not actions and not policy:
            raise Unread("P of one state is not understood")
        node = algebra.index(matrix, states + actions + successors)
        if not successors and not reader.choose("row", "", ""):
            node = algebra.transpose(node)
    for action in of_type(ACTION, after):
        node = algebra.multiply(node, probability_of(followed, action, successors[0]))
    return node


def reward(reader: Reader, scripts: Scripts, cursor: Cursor) -> Node:
    """R or r: a sampled reward, a mean reward, the vector of them, or a bound."""
    item, group = scripts.item, cursor.group()
    if not item.is_decorated and scripts.word("max"):
        return standard("reward_bound", SCALAR)
    if group and spell(group) == "(τ)" and not scripts.subs:
        return with_scripts(reader, draw("G", affine(0)), cursor.take())
    if item.accent == "bar" and not group and not (item.subs or item.sups):
        raise Unread("the average reward is not modelled")
    if item.accent not in ("", "bar") or (item.accent and elements.time_of(reader, item)):
        raise Unread(f"{spell(item)} is not understood")
    has_arguments = bool(arguments(reader, cursor, STATE, ACTION, STATE))
    if not (has_arguments and scripts.word("T", where="_")) and (
        time := elements.time_of(reader, item)
    ):
        if has_arguments:
            raise Unread("a reward that depends on the time is not modelled")
        scripts.subs = []
        reader.anchored = True
        as_return = item.letter == "R" and "G" not in reader.survey.letters
        if as_return and reader.choose("R_t", "", assuming=["R_t is the return"]):
            return draw("G", time)
        return elements.reward_at(reader, item.letter, later(time, item.primes))
    policy = marks.policy_of(reader, scripts)
    known = _marked(reader, scripts) + arguments(reader, cursor, STATE, ACTION, STATE)
    states, actions = of_type(STATE, known), of_type(ACTION, known)
    if not states:
        return _bare_reward(reader, scripts, policy, actions)
    if item.primes:
        raise NewName(spell(item))
    reader.anchored = True
    if len(states) > 2 or len(actions) > 1 or len(known) > len(states) + len(actions):
        raise Unread("the arguments of the reward are not understood")
    followed = policy or marks.default_policy(reader)
    if len(states) == 2:
        if [node.type for node in known] == [STATE, STATE, ACTION] and has_arguments:
            states = states[:: -1 if reader.choose("order", "", "the successor is first") else 1]
        places = [draw("S", affine(0)), draw("S", affine(1)), draw("A", affine(0))]
        conditions = [
            Node("condition", SCALAR, *pair) for pair in zip(places, states + actions, strict=False)
        ]
        setting = [followed, affine(0), WEIGHTING, *conditions]
        node = means.expectation(draw("R", affine(0)), setting)
    elif actions:
        node = algebra.index(_MEAN_REWARD, states + actions)
    elif policy or item.accent:
        node = algebra.index(standard("expected_reward", VALUES, followed), states)
    else:
        on_arrival = reader.choose("R(s)", "", "the reward is paid on arrival")
        reader.needs.add("arrival-rewards" if on_arrival else "state-rewards")
        node = algebra.index(given("R", VALUES), states)
    return with_scripts(reader, node, cursor.take()) if has_arguments else node


def _bare_reward(
    reader: Reader, scripts: Scripts, policy: Node | None, actions: list[Node]
) -> Node:
    item = scripts.item
    if policy or actions:
        return standard("expected_reward", VALUES, policy or Node("always", "policy", actions[0]))
    meanings = ["vector", "table"]
    if item.style != "script" and not item.is_bold:
        is_sampled = (
            reader.frame or reader.known(spell(item.bare())) or "s" in reader.survey.letters
        )
        meanings.insert(0 if is_sampled else 2, "sample")
    meaning = meanings[reader.choose(f"{item.letter} {meanings[0]}", *[""] * len(meanings))]
    if meaning == "sample":
        return reader.known(spell(item.bare())) or elements.sample(reader, "r", item.primes)
    if item.primes:
        raise Unread(f"{spell(item)} is not understood")
    if meaning == "table":
        return _MEAN_REWARD
    return standard("expected_reward", VALUES, marks.default_policy(reader))
