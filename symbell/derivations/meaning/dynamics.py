"""The symbols of the model itself: the kernel, the reward, policies, and laws over states."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from symbell.derivations.meaning import algebra, chance, elements
from symbell.derivations.meaning.context import WEIGHT_LETTERS
from symbell.derivations.meaning.laws import flattened
from symbell.derivations.meaning.scripts import Cursor, Scripts, integer, is_integer, with_scripts
from symbell.derivations.meaning.tree import (
    ACTION,
    BEHAVIOR,
    GAMMA,
    INTEGER,
    PAIRS,
    SCALAR,
    START,
    STATE,
    TARGET,
    VALUES,
    WEIGHTING,
    Node,
    affine,
    combined,
    draw,
    given,
    later,
    number,
    standard,
    variable,
)
from symbell.derivations.obstacles import IllFormed, Unread
from symbell.derivations.text.syntax import Clause, Group, Terms, lone, spell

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


def _unweighted(clauses: tuple[Clause, ...]) -> list[Terms]:
    """The arguments, without a trailing θ."""
    return [c.sides[0] for c in clauses if spell(c) not in (*WEIGHT_LETTERS, "θ_t")]


def _of(kind: object, nodes: list[Node]) -> list[Node]:
    return [node for node in nodes if node.type == kind]


def _arguments(reader: Reader, cursor: Cursor, *kinds: str) -> list[Node]:
    group = cursor.group("([")
    parts = elements.listed(group) if group and not group.given else []
    return elements.elements(reader, parts, kinds if len(parts) > 1 else kinds[:1]) or []


def _after(reader: Reader, node: Node, cursor: Cursor, taken: bool) -> Node:
    return with_scripts(reader, node, cursor.take()) if taken else node


def kernel(reader: Reader, scripts: Scripts, cursor: Cursor) -> Node:
    """P or p, with its arguments in any of the usual places."""
    group = cursor.group("([{")
    if group and group.clauses[0].relations == ("→",):
        return _after(reader, _reaching(reader, group), cursor, True)
    if group and any(item.relations for item in flattened(group.clauses + group.given)):
        reader.anchored = True
        return _after(reader, chance.probability(reader, scripts, group), cursor, True)
    if group and not group.given and scripts.word("0", where="_"):
        return START
    scripts.word("R", where="_")
    policy, known = elements.policy_of(reader, scripts), _marked(reader, scripts)
    if group and (group.given or "·" in map(spell, group.clauses)):
        policies = [c for c in group.given if spell(c)[0] == "π" and c.sides[0].item]
        policy = policy or (
            elements.policy_in(reader, Group("", (policies[0],))) if policies else None
        )
        sources = [c.sides[0] for c in group.given if c not in policies]
        targets = [part for part in elements.listed(group) if spell(part) != "·"]
        before = elements.elements(reader, sources, (STATE, ACTION))
        after = elements.elements(reader, targets, (STATE,))
        if before is None or after is None:
            raise Unread(f"the arguments {spell(group)} are not understood")
        known, after = (known + before, after) if group.given else (known + after, [])
    else:
        arguments = _arguments(reader, cursor, STATE, ACTION, STATE)
        group = group if arguments else None
        everything = known + arguments
        states = _of(STATE, everything)
        if [node.type for node in arguments] == [STATE, STATE, ACTION]:
            states = states[:: -1 if reader.choose("order", "", "the successor is first") else 1]
        known, after = states[:1] + _of(ACTION, everything), states[1:] + _of(SCALAR, everything)
    reader.anchored = reader.anchored or bool(_of(ACTION, known))
    node = _transition(reader, scripts, policy, known, after)
    return _after(reader, node, cursor, group is not None)


def _reaching(reader: Reader, group: Group) -> Node:
    """Pr(s → x, k, π): from s to x in k steps."""
    ends = elements.elements(reader, group.clauses[0].sides, (STATE, STATE))
    followed = elements.policy_in(reader, Group("", group.clauses[2:]))
    if ends is None or followed is None or group.given:
        raise Unread(f"the event {spell(group)} is not understood")
    steps = integer(reader, Group("", group.clauses[1:2]).only)
    return algebra.index(algebra.power(standard("transition", ("S", "S"), followed), steps), ends)


def _transition(
    reader: Reader, scripts: Scripts, policy: Node | None, known: list[Node], after: list[Node]
) -> Node:
    """The probability of `after` given `known`, or the row or matrix of all of them."""
    states, actions = _of(STATE, known), _of(ACTION, known)
    followed = policy or elements.default_policy(reader)
    if len(states) > 1 or len(actions) > 1 or _of(SCALAR, known) or (after and not states):
        raise Unread("the arguments of the transition probability are not understood")
    if [node.type for node in after] == [ACTION] and not actions:
        return probability_of(followed, after[0], states[0])
    if not states:
        if actions:
            followed = Node("always", "policy", actions[0])
        elif reader.choose(f"P of {'policy' if policy else 'model'}", "", ""):
            return standard("pair_transition", ("X", "X"), policy) if policy else _KERNEL
        return standard("transition", ("S", "S"), followed)
    successors, rewards = _of(STATE, after), _of(SCALAR, after)
    if len(successors) > 1 or len(rewards) > 1 or (_of(ACTION, after) and not successors):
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
    for action in _of(ACTION, after):
        node = algebra.multiply(node, probability_of(followed, action, successors[0]))
    return node


def probability_of(policy: Node, action: Node, state: Node) -> Node:
    return algebra.index(Node("table", PAIRS, policy), [state, action])


def reward(reader: Reader, scripts: Scripts, cursor: Cursor) -> Node:
    """R or r: a sampled reward, a mean reward, the vector of them, or a bound."""
    item, group = scripts.item, cursor.group()
    if scripts.word("max"):
        return standard("reward_bound", SCALAR)
    if group and spell(group) == "(τ)" and not scripts.subs:
        return _after(reader, draw("G", affine(0)), cursor, True)
    if item.accent == "bar" and not group and not (item.subs or item.sups):
        raise Unread("the average reward is not modelled")
    if item.accent not in ("", "bar") or (item.accent and elements.time_of(reader, item)):
        raise Unread(f"{spell(item)} is not understood")
    has_arguments = bool(_arguments(reader, cursor, STATE, ACTION, STATE))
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
    policy = elements.policy_of(reader, scripts)
    known = _marked(reader, scripts) + _arguments(reader, cursor, STATE, ACTION, STATE)
    states, actions = _of(STATE, known), _of(ACTION, known)
    if not states:
        return _bare_reward(reader, scripts, policy, actions)
    reader.anchored = True
    if len(states) > 2 or len(actions) > 1 or len(known) > len(states) + len(actions):
        raise Unread("the arguments of the reward are not understood")
    followed = policy or elements.default_policy(reader)
    if len(states) == 2:
        if [node.type for node in known] == [STATE, STATE, ACTION] and has_arguments:
            states = states[:: -1 if reader.choose("order", "", "the successor is first") else 1]
        places = [draw("S", affine(0)), draw("S", affine(1)), draw("A", affine(0))]
        conditions = [
            Node("condition", SCALAR, *pair) for pair in zip(places, states + actions, strict=False)
        ]
        setting = [followed, affine(0), WEIGHTING, *conditions]
        node = algebra.expectation(draw("R", affine(0)), setting)
    elif actions:
        node = algebra.index(_MEAN_REWARD, states + actions)
    elif policy or item.accent:
        node = algebra.index(standard("expected_reward", VALUES, followed), states)
    else:
        on_arrival = reader.choose("R(s)", "", "the reward is paid on arrival")
        reader.needs.add("arrival-rewards" if on_arrival else "state-rewards")
        node = algebra.index(given("R", VALUES), states)
    return _after(reader, node, cursor, has_arguments)


def _bare_reward(
    reader: Reader, scripts: Scripts, policy: Node | None, actions: list[Node]
) -> Node:
    item = scripts.item
    if policy or actions:
        return standard("expected_reward", VALUES, policy or Node("always", "policy", actions[0]))
    meanings = ["vector", "table"]
    if item.style not in ("script", "bold"):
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
    return standard("expected_reward", VALUES, elements.default_policy(reader))


def policy(reader: Reader, scripts: Scripts, cursor: Cursor) -> Node:
    """π(a | s) is a probability, and π(s) the action of a deterministic policy."""
    group = cursor.group("([")
    node = elements.policy_named(reader, scripts)
    if group is None:
        return node
    first, second = _unweighted(group.clauses), _unweighted(group.given)
    kinds = (ACTION, STATE) if second else (STATE, ACTION)
    found = elements.elements(reader, first + second, kinds)
    types = [element.type for element in found or []]
    if found and types == [STATE] and not second:
        if node.op == "given":
            reader.needs.add(f"deterministic {node.data}")
        return _after(reader, Node("act", ACTION, node, found[0]), cursor, True)
    if not found or set(types) != {STATE, ACTION} or len(types) != 2:
        raise Unread(f"the arguments {spell(group)} of a policy are not understood")
    if second and types == [STATE, ACTION]:
        name = spell(scripts.item)
        raise IllFormed(
            f"{name}{spell(group)} has its arguments swapped: a policy is {name}(a|s)", certain=True
        )
    chance_ = probability_of(node, *_of(ACTION, found), *_of(STATE, found))
    return _after(reader, chance_, cursor, True)


def ratio(reader: Reader, scripts: Scripts, cursor: Cursor) -> Node:
    """ρ_t = π(A_t | S_t) / b(A_t | S_t), and its products. ρ(s) is a law over states instead."""

    def at(state: Node, action: Node) -> Node:
        return algebra.divide(*(probability_of(p, action, state) for p in (TARGET, BEHAVIOR)))

    def at_time(time: Node) -> Node:
        return at(draw("S", time), draw("A", time))

    found = _arguments(reader, cursor, STATE, ACTION)
    sub = scripts.subs[0] if scripts.subs else None
    reader.anchored = True
    if [node.type for node in found] == [STATE, ACTION] and not scripts.has_label:
        return _after(reader, at(*found), cursor, True)
    if not found and sub and sub.clauses[0].relations == (":",) and len(sub.clauses) == 1:
        low, high = (integer(reader, side) for side in scripts.subs.pop(0).clauses[0].sides)
        step = variable("", INTEGER, reader.level + 1)
        return Node("product", SCALAR, step, low, high, at_time(combined((1, step))))
    if not found and sub and is_integer(reader, sub.only) and (spell(sub) != "0" or reader.frame):
        return at_time(integer(reader, scripts.subs.pop(0).only))
    if not found and not scripts.has_label and not reader.choose("ρ", "", ""):
        return at(elements.sample(reader, "s"), elements.sample(reader, "a"))
    return distribution(reader, scripts, cursor)


def distribution(reader: Reader, scripts: Scripts, cursor: Cursor) -> Node:
    """d, μ or ρ: the weighting, the start, or one of the three laws that d^π may mean."""
    item, group = scripts.item, cursor.group()
    if item.primes or item.accent:
        raise Unread(f"{spell(item)} is not understood")
    if scripts.word("0", where="_"):
        return START
    origin = scripts.take(lambda sub: _origin(reader, sub), "_")
    followed = elements.policy_of(reader, scripts)
    scripts.word("γ")
    if group and len(group.clauses) == 1 and len(group.given) == 1 and followed:
        origin = _origin(reader, Group("", group.given))
        cursor.items[0] = replace(cursor.peek(), base=replace(group, given=()))
    if followed is None:
        if origin is not None:
            raise Unread(f"{spell(item)} is not understood")
        may_start = item.letter in "μρν" and reader.choose(
            item.letter, "", f"{item.letter} is the start"
        )
        if not (may_start or reader.expanding):
            reader.spellings["distributions"].add(item.letter)
        return START if may_start else WEIGHTING
    name = spell(item)
    meanings = {
        "stationary": f"{name} is the stationary distribution",
        "discounted": f"{name} is the discounted occupancy, which sums to 1",
        "visits": f"{name} counts discounted visits, without the factor 1 − γ",
    }
    if origin is not None:
        del meanings["stationary"]
    meaning = list(meanings)[reader.choose(f"occupancy {len(meanings)}", *meanings.values())]
    if meaning == "stationary":
        reader.needs.add("stationary" if followed != BEHAVIOR else "behavior-stationary")
        node = (
            WEIGHTING
            if followed in (TARGET, BEHAVIOR)
            else standard("stationary", VALUES, followed)
        )
    else:
        node = standard("visits", VALUES, followed, origin or START)
        if meaning == "discounted":
            node = algebra.multiply(algebra.subtract(number(1), GAMMA), node)
    found = _arguments(reader, cursor, STATE, ACTION)
    if [element.type for element in found] == [STATE, ACTION]:
        pair = algebra.multiply(
            algebra.index(node, found[:1]), probability_of(followed, *found[::-1])
        )
        return _after(reader, pair, cursor, True)
    return node


def _origin(reader: Reader, sub: Group) -> Node | None:
    """Where an occupancy starts: a law, or one state."""
    item = lone(sub)
    if item is None or item.letter not in ("μ", "ρ", "ν", "s"):
        return None
    if item.letter != "s":
        return reader.expression(sub.clauses[0].sides[0])
    state = elements.named_element(reader, item, STATE)
    return state and Node("unit", VALUES, state)
