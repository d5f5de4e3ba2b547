"""The rows of a transition table, read into states, actions and outcomes."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

from symbell import limits
from symbell.errors import TooLarge
from symbell.exact.floats import Entry, FloatLiteral
from symbell.exact.scalar import ZERO, Ratio, Scalar
from symbell.model.labels import Label, key, plain_label, quoted, suggestion
from symbell.model.reader import Reader, as_list

ROW_KEYS = ("from", "action", "to", "p", "reward")


class Outcome(NamedTuple):
    """One thing that can happen. `successor` counts through the states, then the terminal ones."""

    probability: Scalar
    successor: int
    reward: Scalar


@dataclass(frozen=True)
class Transitions:
    """`outcomes[s]` maps each action of state s to its outcomes, impossible ones included."""

    states: tuple[Label, ...]
    terminal: tuple[Label, ...]
    outcomes: tuple[dict[Label, tuple[Outcome, ...]], ...]

    @cached_property
    def labels(self) -> tuple[Label, ...]:
        return self.states + self.terminal

    @cached_property
    def index(self) -> dict[str, int]:
        return {key(label): i for i, label in enumerate(self.labels)}

    @cached_property
    def irrational(self) -> list[Scalar]:
        rows = [row for choices in self.outcomes for row in choices.values()]
        return [x for row in rows for p, _, r in row for x in (p, r) if type(x) is Ratio]

    @cached_property
    def actions(self) -> tuple[Label, ...]:
        return _ordered(dict.fromkeys(a for choices in self.outcomes for a in choices))


class _Row(NamedTuple):
    number: int
    successor: Label
    probability: Entry | None
    reward: Scalar | None


def _ordered(labels: Iterable[Any]) -> tuple[Label, ...]:
    """In order of appearance, unless all are integers."""
    labels = tuple(labels)
    return tuple(sorted(labels)) if all(type(label) is int for label in labels) else labels


def place_of(state: Label, action: Label) -> str:
    return f"state {quoted(state)}" + ("" if action is None else f", action {quoted(action)}")


class _Names:
    """The first spelling of each name."""

    def __init__(self, reader: Reader) -> None:
        self.reader = reader
        self.by_key: dict[str, Label] = {}
        self.seen: dict[str | int, Label] = {}

    def __call__(self, given: Any, place: str) -> Label:
        if type(given) in (str, int) and given in self.seen:
            return self.seen[given]
        label = given.strip() if self.reader.source and type(given) is str else plain_label(given)
        inside = label if isinstance(label, tuple) else (label,)
        if label is None or any(isinstance(x, FloatLiteral) or not _hashable(x) for x in inside):
            self.reader.fault(place, f"{quoted(given)} is not a name. Use text or a whole number.")
            label = quoted(given)
        first = self.by_key.setdefault(key(label), label)
        if first != label and not (isinstance(first, str) and isinstance(label, str)):
            self.reader.fault(
                place, f"{quoted(label)} and {quoted(first)} look alike. Use only one of them."
            )
        if type(given) in (str, int):
            self.seen[given] = first
        return first


def _hashable(x: object) -> bool:
    return all(map(_hashable, x)) if isinstance(x, tuple) else isinstance(x, Hashable)


def read_transitions(reader: Reader, rows: Any, terminal: Any) -> Transitions:
    state_name, action_name = _Names(reader), _Names(reader)
    table: dict[Label, dict[Label, list[_Row]]] = {}
    if isinstance(rows, str | Mapping) or not isinstance(rows, Iterable):
        reader.fault("transitions", f"found {quoted(rows)}. Give a list with one row an outcome.")
        reader.finish()
    for number, row in enumerate(rows, 1):
        if number > limits.OUTCOMES or len(table) > limits.STATES:
            raise TooLarge(
                f"A model may have at most {limits.STATES:,} states "
                f"and {limits.OUTCOMES:,} outcomes."
            )
        place = f"transitions, row {number}"
        fields = _fields(reader, row, place)
        if fields is None:
            continue
        state, successor = state_name(fields[0], place), state_name(fields[2], place)
        action = None if fields[1] is None else action_name(fields[1], place)
        where = partial(_place_of_field, place, state, action)
        probability = (
            None if fields[3] is _ABSENT else reader.weight(fields[3], partial(where, "p"))
        )
        reward = reader.scalar(fields[4], partial(where, "reward"))
        table.setdefault(state, {}).setdefault(action, []).append(
            _Row(number, successor, probability, reward)
        )

    ends = sorted(terminal, key=str) if isinstance(terminal, set | frozenset) else as_list(terminal)
    if ends is None:
        reader.fault("terminal", f"found {quoted(terminal)}. Give a list: [{quoted(terminal)}].")
        ends = [terminal] if isinstance(terminal, str | int) else []
    terminals = tuple(dict.fromkeys(state_name(end, "terminal") for end in ends))
    for end in terminals:
        _check_terminal(reader, end, table.pop(end, {}))
    if not table:
        reader.fault("transitions", "there is no state with an outcome. Add at least one row.")
        reader.finish()

    states = _ordered(table)
    index = {label: i for i, label in enumerate(states + terminals)}
    outcomes = tuple(_choices(reader, state, table[state], index) for state in states)
    return Transitions(states, terminals, outcomes)


_ABSENT = object()


def _place_of_field(row: str, state: Label, action: Label, field: str) -> str:
    return f"{row} ({place_of(state, action)}), {field}"


def _fields(reader: Reader, row: Any, place: str) -> list[Any] | None:
    if not isinstance(row, Mapping):
        fields = list(row) if type(row) is tuple else as_list(row)
        if fields is None or len(fields) != len(ROW_KEYS):
            reader.fault(
                place,
                f"found {quoted(row)}. A row is (from, action, to, p, reward), "
                "with None for the action in a reward process.",
            )
            return None
        return fields
    for name in row:
        if name not in ROW_KEYS:
            reader.fault(place, f"unknown key {quoted(name)}. {suggestion(name, ROW_KEYS)}")
    for name in ("from", "to", "p"):
        if name not in row:
            reader.fault(place, f"{name!r} is missing. Every row needs 'from', 'to' and 'p'.")
    if "from" not in row or "to" not in row:
        return None
    return [row["from"], row.get("action"), row["to"], row.get("p", _ABSENT), row.get("reward", 0)]


def _check_terminal(reader: Reader, end: Label, choices: dict[Label, list[_Row]]) -> None:
    for row in (row for rows in choices.values() for row in rows):
        if row.successor != end or row.reward:
            reader.fault(
                f"transitions, row {row.number}",
                f"{quoted(end)} is terminal, so nothing follows it. "
                "Remove the row, or take the state out of 'terminal'.",
            )


def _choices(
    reader: Reader, state: Label, choices: dict[Label, list[_Row]], index: dict[Label, int]
) -> dict[Label, tuple[Outcome, ...]]:
    if None in choices and len(choices) > 1:
        reader.fault(
            f"transitions, row {choices[None][0].number}",
            f"there is no action, but other rows of state {quoted(state)} have one. Name it.",
        )
    result = {}
    for action, rows in choices.items():
        for row in rows:
            if row.successor not in index:
                reader.fault(
                    f"transitions, row {row.number}",
                    f"unknown state {quoted(row.successor)}. {suggestion(row.successor, index)} "
                    "A new state needs rows of its own or a place in 'terminal'.",
                )
        probabilities = reader.distribution(
            [row.probability for row in rows], partial(place_of, state, action)
        )
        result[action] = tuple(
            Outcome(p, index.get(row.successor, 0), row.reward or ZERO)
            for p, row in zip(probabilities or [ZERO] * len(rows), rows, strict=True)
        )
    return result
