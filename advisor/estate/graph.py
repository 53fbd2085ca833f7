"""Which DAG waits for which, and so the order in which they can move."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Graph:
    upstreams: dict[str, list[str]]  # of every DAG, the missing ones included; never itself
    waves: list[list[str]]  # a DAG comes after all that it waits for, except within a cycle
    cycles: list[list[str]]  # DAGs that wait for each other, and so share a wave
    missing: list[str]  # waited for, but not in the upload

    def essential(self) -> list[tuple[str, str]]:
        """(upstream, dependant), without those that a longer path between the two implies."""
        cycle_of = {dag: cycle for cycle in self.cycles for dag in cycle}
        bits = {dag: 1 << index for index, dag in enumerate(self.upstreams)}
        depth = {dag: number for number, wave in enumerate(self.waves, 1) for dag in wave}
        behind = {dag: bits[dag] for dag in self.missing}  # each DAG with all that lies upstream of it
        edges = []
        for dag in depth:
            if dag in behind:
                continue
            members = cycle_of.get(dag, [dag])
            own = seen = sum(bits[member] for member in members)
            pairs = [(upstream, member) for member in members for upstream in self.upstreams[member]]
            for upstream, member in sorted(pairs, key=lambda pair: -depth.get(pair[0], 0)):
                if own & bits[upstream] or not seen & bits[upstream]:
                    edges.append((upstream, member))
                    seen |= behind.get(upstream, 0)
            behind |= dict.fromkeys(members, seen)
        return edges


def graph_of(dags: Collection[str], waits: Iterable[tuple[str, str]]) -> Graph:
    """`waits` holds (dependant, upstream). A wait for a DAG's own earlier run has no bearing on the order."""
    found: dict[str, set[str]] = {dag: set() for dag in sorted(dags)}
    present = set(found)
    for dependant, upstream in waits:
        if dependant in present and upstream != dependant:
            found[dependant].add(upstream)
    missing = sorted({upstream for each in found.values() for upstream in each} - present)
    upstreams = {dag: sorted(each) for dag, each in found.items()}
    wave_of: dict[str, int] = {}
    waves, cycles = defaultdict[int, list[str]](list), []
    for members in _components({dag: [up for up in each if up in present] for dag, each in upstreams.items()}):
        wave = max((wave_of[up] + 1 for dag in members for up in upstreams[dag] if up in wave_of), default=0)
        wave_of |= dict.fromkeys(members, wave)
        waves[wave] += members
        if len(members) > 1:
            cycles.append(sorted(members))
    ordered = [sorted(waves[number]) for number in sorted(waves)]
    return Graph(upstreams | {dag: [] for dag in missing}, ordered, sorted(cycles), missing)


def _components(upstreams: Mapping[str, list[str]]) -> Iterator[list[str]]:
    """Tarjan's strongly connected components, upstream ones first. No recursion, since a chain can be long."""
    low: dict[str, int] = {}
    stack: list[str] = []
    done = len(upstreams)  # above any place in the stack

    def enter(dag: str) -> tuple[str, int, Iterator[str]]:
        low[dag] = len(stack)
        stack.append(dag)
        return dag, low[dag], iter(upstreams[dag])

    for root in upstreams:
        path = [] if root in low else [enter(root)]
        while path:
            dag, place, rest = path[-1]
            if (unseen := next((upstream for upstream in rest if upstream not in low), None)) is not None:
                path.append(enter(unseen))
                continue
            path.pop()
            low[dag] = min([place, *(low[upstream] for upstream in upstreams[dag])])
            if low[dag] == place:
                members, stack[place:] = stack[place:], []
                low.update(dict.fromkeys(members, done))
                yield members
