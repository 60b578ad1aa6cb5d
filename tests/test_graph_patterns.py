"""Patterns with paths, properties and tests, against a search in Python."""

import networkx as nx
import pytest
from conftest import literal
from graph_samples import ROUTES, each_sample


def trail_ends(graph, start, hops):
    def walk(vertex, used):
        yield from [vertex] * (len(used) in hops)
        for _, other, key in graph.edges(vertex, keys=True) if len(used) < max(hops) else []:
            edge = (
                (vertex, other, key) if graph.is_directed() else (frozenset([vertex, other]), key)
            )
            if edge not in used:
                yield from walk(other, used | {edge})

    return set(walk(start, set()))


@each_sample
def test_patterns_with_paths_properties_and_tests(any_mode, s):
    graph, source = s.multi(), literal(s.source)
    pairs = lambda hops: {(a, b) for a in graph for b in trail_ends(graph, a, hops) - {a}}  # noqa: E731
    edges = [e for a, b, w in s.edges if a != b for e in [(a, b, w), (b, a, w)][: 2 - s.directed]]
    expected = {
        '"(a)-[*1..2]->(b)"': pairs([1, 2]),
        '"(b)<-[*2..3]-(a)"': {(b, a) for a, b in pairs([2, 3])},
        '"(a)-[*3]->(a)"': {(a,) for a in graph if a in trail_ends(graph, a, [3])},
        literal(f"(a {{id: {source}}})-[*]->(b)"): {
            (s.source, b) for b in nx.descendants(graph, s.source)
        },
        '"(a)-[{weight: 2}]->(b)"': {(a, b) for a, b, w in edges if w == 2},
        '"(a)-[r]->(b)-[s]->(c)", #{where: |m| m.r.weight > 2 * m.s.weight && m.a.id < m.c.id}': {
            (a, b, c)
            for a, b, w in edges
            for via, c, x in edges
            if via == b and w > 2 * x and a < c
        },
    }
    found = any_mode.value(
        f"{s.load()}[{', '.join(f'g.pattern_match({p}).to_tensor()' for p in expected)}]"
    )
    assert [sorted(map(tuple, rows)) for rows in found] == list(map(sorted, expected.values()))


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ('"(a)-[*2..]->(b)"', "needs a greatest length"),
        ('"(a)-[*3..2]->(b)"', "above its greatest"),
        ("\"(a {id: 'JKF'})\"", 'the nearest id is "JFK"'),
        ('"(a {id: JFK})"', "text in quotes"),
        ('"(a {city: 1})"', 'no column "city"'),
        ('"(a)-->(b)", #{where: |m| m.c.id == 1}', '"c"'),
        ('"(a)-->(b)", #{where: |m| m.a.id}', "must give true or false"),
    ],
)
def test_bad_patterns(rhaisin, pattern, message):
    assert message in rhaisin.error(f"{ROUTES}g.pattern_match({pattern})")


def test_a_property_of_the_wrong_type_has_a_note(rhaisin):
    wrong, right = (
        rhaisin.call(stdin=f'{ROUTES}g.pattern_match("(a)-[{{count: {count}}}]->(b)");').stderr
        for count in ("'9'", "8")
    )
    assert ('no edge can match `count: "9"`' in wrong, right) == (True, "")
