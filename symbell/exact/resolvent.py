"""x = r + γPx, for a non-negative P with I − γP invertible.

Strongly connected components are solved in order, each by the method that suits its entries.
"""

from __future__ import annotations

from symbell.exact import graphs
from symbell.exact.characteristic import solve_by_characteristic, suits_characteristic
from symbell.exact.growth import check_solution_size
from symbell.exact.kronecker import solve_by_kronecker, suits_kronecker
from symbell.exact.linear import solve_vector
from symbell.exact.matrices import Matrix, Row, Vector, entries, restricted, sparse, to_flint
from symbell.exact.monomials import Monomials
from symbell.exact.ring import check_bytes
from symbell.exact.scalar import ONE, ZERO, Scalar, all_rational, dot, size
from symbell.progress import progress

# Below this many unknowns FLINT's dense solve beats refinement, as it does on full rows.
_DENSE = 80
# Up to this many, finding the components costs more than it saves.
_TINY = 16


def resolve(transition: Matrix, discount: Scalar, reward: Vector) -> Vector:
    """(I − γP)⁻¹r. The factors of the determinant are recorded as conditions."""
    if not discount:
        return list(reward)
    if len(reward) <= _TINY and all_rational([discount, *reward, *entries(transition)]):
        P, r = to_flint(transition, len(reward)), to_flint([sparse([x]) for x in reward], 1)
        return list((P**0 - P * discount).solve(r).entries())  # type: ignore[operator]
    values: Vector = [ZERO] * len(reward)
    held, unsolved = 0, len(reward)
    for members in progress(graphs.components(transition), "solving"):
        if len(members) == 1 and members[0] not in transition[members[0]]:
            s = members[0]
            values[s] = reward[s] + discount * _expected(transition[s], values)
        else:
            block = restricted(transition, members)
            # The members' own values are still zero.
            right = [reward[s] + discount * _expected(transition[s], values) for s in members]
            for s, x in zip(members, _resolve_block(block, discount, right), strict=True):
                values[s] = x
        # Entries rarely shrink upstream, so the states to come are counted at this size too.
        latest, unsolved = size(values[members[0]]), unsolved - len(members)
        held += len(members) * latest
        check_bytes(held + unsolved * latest)
    return values


def _expected(row: Row, values: Vector) -> Scalar:
    known = [t for t in row if values[t]]
    if len(known) > 1:
        return dot([row[t] for t in known], [values[t] for t in known])
    return row[known[0]] * values[known[0]] if known else ZERO


def _resolve_block(block: Matrix, discount: Scalar, right: Vector) -> Vector:
    if len(block) == 1:
        return [right[0] / (1 - discount * block[0][0])]
    minus = -discount
    system = [{j: minus * p for j, p in row.items()} for row in block]
    for i, row in enumerate(system):
        row[i] = row.get(i, ZERO) + ONE
    if all_rational(entries(system)):
        return _solve_rational(system, right)
    check_solution_size(system, right)
    if suits_characteristic(block):
        return solve_by_characteristic(block, discount, right)
    if suits_kronecker(system, right):
        return solve_by_kronecker(system, right)
    solutions = solve_vector(system, right, regular=True)
    if solutions is None or solutions.kernel:
        raise ZeroDivisionError
    return solutions.vector()


def _solve_rational(system: Matrix, right: Vector) -> Vector:
    if not any(right):
        return right
    if all_rational(right):
        return _solve_columns(system, [right])[0]
    split = Monomials(right)
    return list(map(split.gather, zip(*_solve_columns(system, split.columns), strict=True)))


def _solve_columns(system: Matrix, columns: list[Vector]) -> list[Vector]:
    n = len(system)
    if n >= _DENSE and 8 * sum(map(len, system)) < n * n:
        from symbell.exact.refinement import solve_by_refinement

        if refined := solve_by_refinement(system, columns):
            return refined
    right = to_flint([sparse(column) for column in columns], n).transpose()
    return [list(row) for row in to_flint(system, n).solve(right).transpose().tolist()]
