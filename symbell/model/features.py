"""How a problem approximates values: linearly, by state or by action, or by any expressions."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import sympy

from symbell import limits
from symbell.errors import TooLarge
from symbell.exact.matrices import Matrix, Row, Vector, dense, entries
from symbell.exact.scalar import ONE, ZERO, Scalar, symbols_of
from symbell.model.columns import by_state, place_in, require_all, require_zero
from symbell.model.labels import Label, key, listed, plain_label, quoted, suggestion
from symbell.model.reader import Reader, as_list
from symbell.model.symbols import weight_number, weight_symbols
from symbell.model.transitions import Transitions, place_of


@dataclass(frozen=True)
class Features:
    """Φ, with a row for each state or, if `by_action`, for each state and action."""

    rows: Matrix
    width: int
    by_action: bool = False

    @property
    def theta(self) -> tuple[sympy.Symbol, ...]:
        return weight_symbols(self.width)

    def scalars(self) -> Vector:
        return list(entries(self.rows))

    def part(self, table: Transitions) -> dict[Label, Any]:
        rows = (dense(row, self.width) for row in self.rows)
        return {
            state: {a: next(rows) for a in choices}
            if self.by_action and None not in choices
            else next(rows)
            for state, choices in zip(table.states, table.outcomes, strict=True)
        }


@dataclass(frozen=True)
class Approximator:
    """V_θ(s) for each state, as any expression in the weights."""

    values: Vector
    theta: tuple[sympy.Symbol, ...]

    def scalars(self) -> Vector:
        return self.values

    def part(self, table: Transitions) -> dict[Label, Any]:
        return dict(zip(table.states, self.values, strict=True))


def read_features(reader: Reader, table: Transitions, given: Any) -> Features | None:
    n = len(table.states)
    if isinstance(given, str) and given in ("tabular", "tabular_actions"):
        count = n if given == "tabular" else sum(map(len, table.outcomes))
        _check_width(count)
        return Features([{i: ONE} for i in range(count)], count, given != "tabular")
    column = by_state(reader, table, given.tolist() if _is_matrix(given) else given, "features")
    if column is None:
        return None
    require_all(reader, table, "features", [s for s in range(n) if s not in column])
    ends = {s: x for s, x in column.items() if s >= n}
    zeros = {s: any(reader.scalar(y, "features") for y in _items(x)) for s, x in ends.items()}
    require_zero(reader, table, "features", zeros)
    by_action = any(_is_by_action(x) for x in column.values())
    vectors: list[tuple[Callable[[], str], Any]] = []
    for s in sorted(column.keys() - ends.keys()):
        if by_action:
            vectors += _of_actions(reader, table, s, column[s])
        else:
            vectors.append((partial(place_in, table, "features", s), column[s]))
    return Features(*_read_rows(reader, [(place, _items(x)) for place, x in vectors]), by_action)


def _is_matrix(given: Any) -> bool:
    return bool(getattr(given, "is_Matrix", False))


def _items(given: Any) -> list[Any]:
    items = as_list(given)
    return [given] if items is None else items


def _is_by_action(given: Any) -> bool:
    if isinstance(given, Mapping):
        return True
    first = next(iter(_items(given)), None)
    return isinstance(first, list | tuple) or bool(getattr(first, "shape", None))


def _of_actions(
    reader: Reader, table: Transitions, s: int, given: Any
) -> list[tuple[Callable[[], str], Any]]:
    choices, place = table.outcomes[s], partial(place_in, table, "features", s)
    if None in choices:
        return [(place, given)]
    if not _is_by_action(given) or not (
        isinstance(given, Mapping) or len(given) == len(table.actions)
    ):
        reader.fault(place, f"give a list for each of its actions, {listed(choices)}.")
        return []
    if not isinstance(given, Mapping):
        given = {a: x for a, x in zip(table.actions, given, strict=True) if a in choices}
    named = {key(plain_label(action)): x for action, x in given.items()}
    for name in named.keys() - set(map(key, choices)):
        reader.fault(place, f"there is no action {quoted(name)} here. {suggestion(name, choices)}")
    if missing := [action for action in choices if key(action) not in named]:
        reader.fault(place, f"nothing is given for {listed(missing)}. Add a list for each.")
    return [
        (partial(_pair_place, table.states[s], action), named[key(action)])
        for action in choices
        if key(action) in named
    ]


def _pair_place(state: Label, action: Label) -> str:
    return f"features of {place_of(state, action)}"


def _read_rows(
    reader: Reader, vectors: list[tuple[Callable[[], str], list[Any]]]
) -> tuple[Matrix, int]:
    widths = [len(vector) for _, vector in vectors]
    width = max(dict.fromkeys(widths), key=widths.count, default=0)
    _check_width(max(widths, default=0))
    if widths and not width:
        reader.fault("features", "the lists are empty. Give each state at least one feature.")
    rows: list[Row] = []
    for place, vector in vectors:
        if len(vector) != width:
            reader.fault(
                place,
                f"there are {len(vector)}, where other states have {width}. "
                "Give all the same number, and write decimals with a point.",
            )
        rows.append({j: x for j, given in enumerate(vector) if (x := reader.scalar(given, place))})
    return rows, width


def _check_width(width: int) -> None:
    if width > limits.FEATURES:
        raise TooLarge(f"{width:,} weights are past the limit of {limits.FEATURES:,}.")


def read_approximator(reader: Reader, table: Transitions, given: Any) -> Approximator | None:
    column = by_state(reader, table, given, "approximator")
    if column is None:
        return None
    n, before = len(table.states), len(reader.faults)
    require_all(reader, table, "approximator", [s for s in range(n) if s not in column])
    values: dict[int, Scalar] = {
        s: reader.scalar(x, partial(place_in, table, "approximator", s)) or ZERO
        for s, x in column.items()
    }
    require_zero(reader, table, "approximator", values)
    found = {number: x for x in symbols_of(values.values()) if (number := weight_number(x))}
    if not found and len(reader.faults) == before:
        reader.fault("approximator", "it holds no weight. Name the weights theta1, theta2, ...")
    _check_width(count := max(found, default=0))
    theta = tuple(found.get(j, plain) for j, plain in enumerate(weight_symbols(count), 1))
    return Approximator(dense(values, n), theta)
