"""Mechanical mutants of the correct implementations, and an independent test of which matter."""

import ast
import copy
import inspect
import warnings

import numpy as np

from tests.oracle import correct

_OPERATORS = {
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Add, ast.Div],
    ast.Div: [ast.Mult],
    ast.Or: [ast.And],
}
_PAIRS = [
    ("gamma", "lam"),
    ("values", "next_values"),
    ("terminated", "truncated"),
    ("phi", "next_phi"),
    ("theta", "w"),
    ("rho_bar", "c_bar"),
    ("next_q", "next_q_online"),
    ("min", "max"),
    ("argmin", "argmax"),
    ("minimum", "maximum"),
    ("sum", "mean"),
]
_PARTNER = dict(_PAIRS) | {b: a for a, b in _PAIRS}


def _changed(node, **fields):
    node = copy.copy(node)
    vars(node).update(fields)
    return node


def _variants(node, names):
    if isinstance(node, ast.BinOp | ast.BoolOp | ast.AugAssign):
        yield from (_changed(node, op=op()) for op in _OPERATORS.get(type(node.op), ()))
    if isinstance(node, ast.BinOp):
        yield from (node.left, node.right)
    elif isinstance(node, ast.BoolOp):
        yield from node.values
    elif isinstance(node, ast.UnaryOp):
        yield node.operand
    elif isinstance(node, ast.Constant) and type(node.value) in (int, float):
        yield from (ast.Constant(node.value + step) for step in (1, -1))
    elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
        if _PARTNER.get(node.id) in {*names, "min", "max"}:
            yield _changed(node, id=_PARTNER[node.id])
        if node.id == "t":
            yield ast.BinOp(node, ast.Sub(), ast.Constant(1))
    elif isinstance(node, ast.Attribute):
        if node.attr == "T":
            yield node.value
        elif node.attr in _PARTNER:
            yield _changed(node, attr=_PARTNER[node.attr])


class _Put(ast.NodeTransformer):
    def __init__(self, place, new):
        self.place, self.new = place, new

    def visit(self, node):
        return self.new if getattr(node, "place", None) == self.place else self.generic_visit(node)


def mutants(function):
    """Each (source, function) with one operator, constant, index or name changed."""
    tree = ast.parse(inspect.getsource(function)).body[0]
    tree.decorator_list = []
    nodes, names = list(ast.walk(tree)), inspect.signature(function).parameters
    for place, node in enumerate(nodes):
        node.place = place
    for node in nodes:
        for new in _variants(node, names):
            source = ast.unparse(_Put(node.place, new).visit(copy.deepcopy(tree)))
            namespace = dict(vars(correct))
            exec(source, namespace)
            yield source, namespace[function.__name__]


def _inputs(random, options):
    """Valid inputs of every kind, drawn without symbell."""
    T, S, A, k = random.integers(1, 7), random.integers(2, 5), random.integers(1, 4), 2
    terminated, truncated = random.random((2, T)) < 0.25
    terminated &= options.get("terminated", True)
    truncated &= options.get("truncated", True)
    done, gamma, rho = terminated | truncated, random.uniform(0.3, 0.95), random.uniform(0.2, 2, T)
    values, later = random.normal(size=(2, T))
    later[:-1] = np.where(done[:-1], later[:-1], values[1:])
    shapes = {"rewards": T, "q_values": T, "predictions": T, "targets": T, "reward": None}
    shapes |= dict.fromkeys(("phi", "next_phi", "theta", "w"), k)
    shapes |= {"next_q": (T, A), "next_q_online": (T, A), "features": (S, k)}
    shapes |= {"r_pi": S, "r_next": (S, S), "R": (S, A)}
    rows = {
        "P_pi": (S, S),
        "P": (S, A, S),
        "policy": (S, A),
        "weighting": (S,),
        "next_policy": (T, A),
    }
    varied = ("lam", "rho_bar", "c_bar") if options.get("lam") is ... else ()
    return {
        **{name: random.normal(size=shape) for name, shape in shapes.items()},
        **{name: random.dirichlet(np.ones(shape[-1]), shape[:-1]) for name, shape in rows.items()},
        **{"terminated": terminated, "truncated": truncated, "done": done, "gamma": gamma},
        **{"values": values, "next_values": later, "discounts": gamma * ~terminated},
        **{"rho": rho, "log_rho": np.log(rho), "n": int(random.integers(1, 5))},
        **{"mask": ~np.insert(random.random(T - 1) < 0.3, 0, False) | done},
        **{"lam": random.uniform(0.3, 1), "rho_bar": 1.0, "c_bar": 1.0},
        **{name: random.uniform(0.3, 1 if name == "lam" else 2) for name in varied},
    }


def changes_behaviour(spec, original, mutant, options):
    """Whether the two differ on any of 150 plain random inputs."""
    random, names = np.random.default_rng(0), inspect.signature(original).parameters
    for _ in range(150):
        inputs = _inputs(random, options)
        if "phi" in names:
            inputs["rho"] = inputs["rho"][0]
        if spec.startswith("vtrace") and "lam" not in options:
            inputs["lam"] = 1.0
        given = {name: inputs[name] for name in names}
        right = np.array(original(**copy.deepcopy(given)))
        try:
            with warnings.catch_warnings(action="ignore"):
                theirs = np.array(mutant(**given))
                same = theirs.shape == right.shape and np.allclose(theirs, right, 1e-7, 1e-9)
        except Exception:
            return True
        if not same:
            return True
    return False


def behaviour_changing(specs=None):
    """Each (spec, options, source, mutant), over the implementations on single sequences."""
    for spec, implementations in correct.IMPLEMENTATIONS.items():
        for function, options in implementations:
            if "layout" not in options and (specs is None or spec in specs):
                for source, mutant in mutants(function):
                    if changes_behaviour(spec, function, mutant, options):
                        yield spec, options, source, mutant
