"""The published results of LDBC Graphalytics, and libgrape-lite's on the Gnutella network."""

import os
from pathlib import Path

import networkx as nx
import pytest
from conftest import literal

DATA = Path(os.environ.get("GRAPH_REFERENCES", ""))
pytestmark = pytest.mark.skipif(
    "GRAPH_REFERENCES" not in os.environ, reason="needs GRAPH_REFERENCES"
)
UNREACHED = {"9223372036854775807", "infinity"}
APPS = {
    "bfs": "bfs({source})",
    "sssp": "sssp({source})",
    "pr": "pagerank(#{{max_round: {rounds}}})",
    "cdlp": "cdlp({rounds})",
    "lcc": "lcc()",
    "wcc": "wcc()",
}


@pytest.fixture
def rhaisin(request, rhaisin, place):
    return request.getfixturevalue(place) if place == "cluster" else rhaisin


@pytest.fixture(params=["standalone", "cluster"])
def place(request):
    return request.param


def files(stem):
    return {"vertices": f"{DATA / stem}.v", "edges": f"{DATA / stem}.e"}


def lists(name):
    return {"vertices": str(DATA / name), "vformat": "Adjacency"}


def check(rhaisin, options, app, expected, **parameters):
    # One machine passes over this option.
    options = options | {"fragments": 3}
    call = APPS[app].format(**parameters)
    found = dict(rhaisin.value(f"load_from({literal(options)}).{call}.to_table().collect()"))
    lines = map(str.split, (DATA / expected).read_text().lower().splitlines())
    wanted = {int(id): None if value in UNREACHED else float(value) for id, value in lines}
    if app == "wcc":
        ours, theirs = (sorted(map(sorted, nx.utils.groups(d).values())) for d in (found, wanted))
        assert ours == theirs
    else:
        unreached = [id for id, value in wanted.items() if value is None]
        assert all(found.pop(id) is wanted.pop(id) for id in unreached)
        tolerance = {"sssp": {"rel": 1e-4}, "pr": {"rel": 1e-4}, "lcc": {"abs": 1e-6}}
        assert found == pytest.approx(wanted, **tolerance.get(app, {"abs": 0}))


@pytest.mark.parametrize("app", APPS)
@pytest.mark.parametrize("kind", ["dir", "undir"])
def test_the_validation_graphs(rhaisin, app, kind):
    stem = f"ldbc/{app}/{kind}"
    options = (files if app == "sssp" else lists)(f"{stem}-input") | {"directed": kind == "dir"}
    rounds = 5 if app == "cdlp" else {"dir": 14, "undir": 26}[kind]
    check(rhaisin, options, app, f"{stem}-output", source=1, rounds=rounds)


@pytest.mark.parametrize("app", APPS)
@pytest.mark.parametrize(("kind", "source"), [("directed", 1), ("undirected", 2)])
def test_the_example_graphs(rhaisin, app, kind, source):
    stem = f"ldbc/example/example-{kind}"
    for options in [files(stem), *([] if app == "sssp" else [lists(f"{stem}-input")])]:
        options["directed"] = kind == "directed"
        check(rhaisin, options, app, f"{stem}-{app.upper()}", source=source, rounds=2)


@pytest.mark.parametrize("result", ["BFS-directed", "SSSP", "PR", "WCC"])
def test_gnutella(rhaisin, result):
    options = files("p2p-31/p2p-31") | {"directed": "directed" in result}
    app = result.split("-")[0].lower()
    check(rhaisin, options, app, f"p2p-31/p2p-31-{result}", source=6, rounds=10)
