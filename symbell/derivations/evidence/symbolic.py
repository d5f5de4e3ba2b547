"""Identities in every entry of a generic MDP with two states, two actions and two features."""

from __future__ import annotations

from symbell.derivations.evidence.meter import Meter
from symbell.derivations.evidence.search import Search, fails
from symbell.derivations.evidence.worlds import generic_world
from symbell.derivations.meaning.readings import Claim
from symbell.derivations.meaning.tree import REWARD, SCALAR, TARGET, WEIGHTS, Node
from symbell.derivations.obstacles import Unread
from symbell.errors import SymbellError

SIZE = "2 states, 2 actions, 2 features and one reward for each transition"

_POLYNOMIAL = frozenset(
    [
        "add",
        "scale",
        "dot",
        "outer",
        "transpose",
        "diagonal",
        "number",
        "discount",
        "identity",
        "eye",
        "ones",
        "given",
        "variable",
        "index",
        "pair",
        "table",
        "chance",
        "law",
        "sum",
        "expect",
        "condition",
        "draw",
        "affine",
        "spread",
        "standard",
        "power",
        "gradient",
        "backup",
    ]
)
_PLAIN_QUANTITIES = frozenset(
    [
        "kernel",
        "mean_reward",
        "features",
        "weighting",
        "start",
        "transition",
        "expected_reward",
        "td_matrix",
        "td_vector",
        "gram_matrix",
        "msbe",
        "mstde",
        "value",
        "q",
    ]
)
_MOST_NODES = 120


def is_identity(claim: Claim) -> bool | None:
    """None if the claim is not of a kind that this settles quickly."""
    nodes = list(claim.walk())
    if claim.relation != "=" or claim.needs or claim.premises or len(nodes) > _MOST_NODES:
        return None
    if claim.left.random or claim.right.random or not all(map(_is_polynomial, nodes)):
        return None
    free = claim.left.free | claim.right.free
    if any(name.domain == REWARD for name in free) or len(free) > 4 or _is_heavy(nodes):
        return None
    try:
        cases = list(Search(claim, Meter()).cases(generic_world(), every=True))
    except (Unread, SymbellError):
        return None
    return not any(fails("=", case.left, case.right) for case in cases) if cases else None


def _is_polynomial(node: Node) -> bool:
    if node.op == "standard":
        return node.data in _PLAIN_QUANTITIES
    if node.op == "power":
        exponent = node.args[1]
        return node.type == SCALAR and not exponent.args and -1 <= exponent.data[0] <= 2
    if node.op == "gradient":
        return node.args[1].type == WEIGHTS
    if node.op == "backup":
        return len(node.args) == 2
    if node.op == "affine":  # only t, from which every step is counted
        return all(name.name == "t" for name in node.args) and node.data[1:] in ((), (1,))
    return node.op in _POLYNOMIAL


def _is_heavy(nodes: list[Node]) -> bool:
    """Whether the polynomials would be long: many steps, or values squared or of two policies."""

    def is_solved(node: Node) -> bool:
        return (node.op, node.data) in (("standard", "value"), ("standard", "q"), ("draw", "G"))

    def solved(node: Node) -> bool:
        return any(map(is_solved, node.walk()))

    times = {node.args[0].data[0] for node in nodes if node.op == "draw"}
    if times and max(times) - min(times) > 1:
        return True
    if _degree(nodes) > 14:
        return True
    if not any(map(is_solved, nodes)):
        return False
    policies = {node for node in nodes if node.type == "policy"}
    products = (n for n in nodes if n.op in ("scale", "dot", "outer", "power"))
    return policies != {TARGET} or any(
        all(map(solved, n.args[: 1 + (n.op != "power")])) for n in products
    )


def _degree(nodes: list[Node]) -> int:
    """A rough bound on the degree of the polynomials, from the longest chain of products."""
    degrees: dict[Node, int] = {}
    for node in sorted(set(nodes), key=lambda node: node.depth):
        inner = [degrees[arg] for arg in node.args]
        if node.op in ("scale", "dot", "outer"):
            degrees[node] = sum(inner)
        elif node.op == "power":
            degrees[node] = 2 * inner[0]
        else:
            own = {"expect": 3, "backup": 3, "standard": 1 + 2 * len(node.args)}.get(node.op, 0)
            is_symbol = node.op in ("given", "discount", "draw", "chance", "law")
            degrees[node] = max(inner, default=0) + own if not is_symbol else 1
    return max(degrees.values())
