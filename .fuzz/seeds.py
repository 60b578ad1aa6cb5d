"""Writes a valid input or two for each target, so that fuzzing starts deep in the parsers."""

import sys
from pathlib import Path

GRAPH = (Path(__file__).parent.parent / "tests/fixtures/format-1/people.graph").read_bytes()
GRAPHML = b"""<?xml version="1.0"?><graphml>
<key id="w" for="edge" attr.name="weight" attr.type="double"><default>1</default></key>
<key id="n" for="node" attr.name="name" attr.type="string"/><graph edgedefault="undirected">
<node id="a"><data key="n">A &amp; B</data></node>
<edge source="a" target="b"><data key="w">2.5</data></edge></graph></graphml>"""
FILES = [
    b"# edges\nsrc dst weight\n1 2 0.5\n2 3 1\n",
    b'id;name;age\r\n1;"Ada; A";36\r\n2;Bo;1,5\r\n',
    b"1\t0.5\t2\t3\t4\t1\n2\t1\n",
    b"1 2:0.5 3:1\n",
    b'graph [ directed 1 node [ id 1 label "a" ] edge [ source 1 target 1 w 0.5 ] ]',
    b'*Vertices 2\n1 "a" 0.5 1\n*Arcs\n1 2 3 c "red"\n',
    b'digraph { edge [w=1] a -> {b "c"} }',
    b"[1, 0.5, [[2, 1.5], [3, 2]]]\n",
]
SEEDS = {
    "encodings": [
        b"\x08\x02\x09\x01\x01a\x03\x02\x09\x01\x01a\x04" + bytes(8),
        GRAPH[28 : 28 + int.from_bytes(GRAPH[20:28], "little")],
    ],
    "graph_file": [
        b"\x3f" + GRAPH,
        b"\x3f" + GRAPHML,
        b"\x3f%%MatrixMarket matrix coordinate real general\n3 3 2\n1 2 0.5\n3 1 2\n",
        *(bytes([choice]) + file for choice in range(64) for file in FILES),
    ],
    "template": [
        b"%d %ld %.2f %*s\n1 2 0.5 x\n",
        b'({id:int}) {name:string}, {ok:bool} {_} %% {{\n(1) "A b", true 2 % {\n',
    ],
    "pattern": [b"(a:_)-[e:_|`x y`]->(b), (b)<--(c), (c)--(a), ()-->(a)"],
    "envelope": [
        b'id\n<IDS|MSG>\n00\n{"msg_type": "execute_request"}\n{}\n{}\n'
        b'{"code": "1", "cursor_pos": 1, "user_expressions": {"a": "b"}, "silent": null}'
    ],
    # One changed byte in each header, as coverage does not lead to their places.
    "table_file": [
        bytes([0, 1, page, offset, 0, byte])
        for page in range(64)
        for offset in range(0, 152 if page < 2 else 24, 2)
        for byte in (1, 20)
    ],
}

target, folder = sys.argv[1], Path(sys.argv[2])
folder.mkdir(parents=True, exist_ok=True)
for number, seed in enumerate(SEEDS[target]):
    (folder / f"seed-{number}").write_bytes(seed)
