"""Lays DAGs out in columns, each after those that it waits for, as coordinates for an SVG."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean

from advisor.estate.graph import Graph

MOST_DRAWN = 400
ROW, HEIGHT, TOP, GAP, MARGIN = 28, 20, 34, 56, 12
LETTER = 6.7  # of the monospaced font that the stylesheet sets
LONGEST_LABEL, LONGEST_LABEL_UP_CLOSE = 30, 56

Edge = tuple[str, str]  # upstream, dependant


@dataclass
class Node:
    dag_id: str
    label: str
    kind: str
    x: int
    y: int
    width: int
    lines: list[str] = field(default_factory=list)  # all of its own, shown while it is pointed at

    @property
    def path(self) -> str:
        return "".join(self.lines)


class Drawing:
    def __init__(
        self,
        graph: Graph,
        columns: Sequence[tuple[str, list[str]]],
        edges: Sequence[Edge],
        lined: Sequence[Edge],
        longest: int,
    ) -> None:
        """`lined` are the edges that are drawn all the time."""
        kinds = dict.fromkeys(graph.missing, "missing") | {dag: "cycle" for cycle in graph.cycles for dag in cycle}
        dependants = Counter(upstream for upstream, _ in edges)
        self.nodes: dict[str, Node] = {}
        self.headings = []
        x = MARGIN
        for title, dags in columns:
            if not dags:
                continue
            width = round(max(len(title), min(max(map(len, dags)), longest)) * LETTER) + 16
            heights = {dag: self._beside(graph.upstreams[dag]) for dag in dags}
            # Those that others wait for stay near the top, where the short columns are.
            for row, dag in enumerate(
                sorted(dags, key=lambda dag: (not dependants[dag], heights[dag], -dependants[dag]))
            ):
                self.nodes[dag] = Node(dag, _label(dag, longest), kinds.get(dag, ""), x, TOP + row * ROW, width)
            self.headings.append((title, x))
            x += width + GAP
        self.width = x - MARGIN
        self.height = max(node.y for node in self.nodes.values()) + ROW + MARGIN // 2
        lines = {edge: self._line(*edge) for edge in edges}
        for edge, line in lines.items():
            for dag in edge:
                self.nodes[dag].lines.append(line)
        self.path = "".join(lines[edge] for edge in lined)

    def _beside(self, upstreams: list[str]) -> float:
        return fmean([self.nodes[dag].y for dag in upstreams if dag in self.nodes] or [0])

    def _line(self, upstream: str, dependant: str) -> str:
        start, end = self.nodes[upstream], self.nodes[dependant]
        x, y, to_y = start.x + start.width, start.y + HEIGHT // 2, end.y + HEIGHT // 2
        if start.x == end.x:  # within a cycle
            bulge = x + min(14 + abs(to_y - y) // 8, GAP - 8)
            return f"M{x} {y}C{bulge} {y} {bulge} {to_y} {x} {to_y}"
        gap, half = start.x + start.width + GAP, GAP // 2
        if gap == end.x:
            return f"M{x} {y}C{x + half} {y} {x + half} {to_y} {end.x} {to_y}"
        # Past other columns it runs between two rows, so that it seems to touch no DAG on its way.
        lane, bend = y + ROW // 2, end.x - half
        leaving = f"M{x} {y}C{x + half} {y} {x + half} {lane} {gap} {lane}"
        return f"{leaving}H{end.x - GAP}C{bend} {lane} {bend} {to_y} {end.x} {to_y}"


def _label(dag_id: str, longest: int) -> str:
    """Ids in one estate tend to differ at the end as much as at the start."""
    keep = longest // 2
    return dag_id if len(dag_id) <= longest else f"{dag_id[: keep - 1]}…{dag_id[-keep:]}"


def edges_of(graph: Graph) -> list[Edge]:
    return [(upstream, dag) for dag, upstreams in graph.upstreams.items() for upstream in upstreams]


def whole(graph: Graph) -> Drawing | None:
    """Of the DAGs that wait or are waited for. None if there are none, or too many to read."""
    edges = edges_of(graph)
    linked = {dag for edge in edges for dag in edge}
    if not 0 < len(linked) <= MOST_DRAWN:
        return None
    waves = [(f"Wave {number}", [dag for dag in wave if dag in linked]) for number, wave in enumerate(graph.waves, 1)]
    return Drawing(graph, [("Not in the upload", graph.missing), *waves], edges, graph.essential(), LONGEST_LABEL)


def around(graph: Graph, dag_id: str) -> Drawing:
    upstreams = graph.upstreams[dag_id][:MOST_DRAWN]
    dependants = [dag for dag, each in graph.upstreams.items() if dag_id in each and dag not in upstreams][:MOST_DRAWN]
    edges = [*((dag, dag_id) for dag in upstreams), *((dag_id, dag) for dag in dependants)]
    columns = [("It waits for", upstreams), ("This DAG", [dag_id]), ("These wait for it", dependants)]
    return Drawing(graph, columns, edges, edges, LONGEST_LABEL_UP_CLOSE)
