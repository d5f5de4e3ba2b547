"""Directed graphs on 0..n-1, each given as its successors by node."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import TypeAlias

Graph: TypeAlias = Sequence[Collection[int]]


def reachable(graph: Graph, sources: Iterable[int]) -> list[int]:
    """The nodes that the sources lead to, nearest first."""
    seen = dict.fromkeys(sources)
    order = list(seen)
    for node in order:
        for successor in graph[node]:
            if successor not in seen:
                seen[successor] = None
                order.append(successor)
    return order


def reverse(graph: Graph) -> list[list[int]]:
    result: list[list[int]] = [[] for _ in graph]
    for node, successors in enumerate(graph):
        for successor in successors:
            result[successor].append(node)
    return result


def components(graph: Graph) -> list[list[int]]:
    """Strongly connected components, each after those that it leads to (Kosaraju).

    SciPy's version costs a quarter of a second to import, and does not promise this order.
    """
    backward = reverse(graph)
    finished: list[int] = []
    unseen = [True] * len(graph)
    stack = [(-1, iter(range(len(graph))))]
    while stack:
        for successor in stack[-1][1]:
            if unseen[successor]:
                unseen[successor] = False
                stack.append((successor, iter(backward[successor])))
                break
        else:
            finished.append(stack.pop()[0])
    result = []
    placed = [False] * len(graph)
    for root in reversed(finished[:-1]):
        if not placed[root]:
            placed[root] = True
            members = [root]
            for node in members:
                for successor in graph[node]:
                    if not placed[successor]:
                        placed[successor] = True
                        members.append(successor)
            result.append(sorted(members))
    return result


def width(graph: Graph) -> int:
    """The most neighbours that a node has when nodes are eliminated, fewest neighbours first."""
    neighbours = dict(enumerate(map(set, graph)))
    for node, predecessors in enumerate(reverse(graph)):
        neighbours[node] = neighbours[node].union(predecessors) - {node}
    widest = 0
    while neighbours:
        node = min(neighbours, key=lambda candidate: len(neighbours[candidate]))
        around = neighbours.pop(node)
        widest = max(widest, len(around))
        for other in around:
            neighbours[other] = (neighbours[other] | around) - {other, node}
    return widest
