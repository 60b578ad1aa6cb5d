"""Sorts, reduces and joins on seeded random tables, against plain Python."""

import json
import random

import pytest

# The largest is past what a part may take under the least budget.
SIZES = [(0, 0), (0, 7), (7, 0), (9, 12), (900, 700)]


def table(draw, size, name):
    keys = [None, "a", "b", 2.5, *range(size // 3 + 1)]
    rows = [{"k": draw.choice(keys), "j": draw.choice([0, 1, None]), name: n} for n in range(size)]
    for row in rows[3::5]:
        row[f"{name}_note"] = "x" * draw.randrange(40)
    return rows


@pytest.fixture(params=SIZES, ids=str)
def sides(request, anywhere):
    draw = random.Random(str(request.param))
    tables = [table(draw, size, name) for size, name in zip(request.param, "lr", strict=True)]
    for name, rows in zip("lr", tables, strict=True):
        anywhere.write(name, "\n".join(map(json.dumps, rows)))
    return tables


def results(rhaisin, graphs):
    runs = (f'list(Graph("l").{graph}.run(#{{l: "l", r: "r"}}))' for graph in graphs)
    return dict(zip(graphs, rhaisin.value(f"[{', '.join(runs)}]"), strict=True))


def rank(value):
    return (0, 0) if value is None else (2, value) if isinstance(value, str) else (1, value)


def by(*names):
    return lambda row: [rank(row.get(name)) for name in names]


def groups(rows, *names):
    found = {}
    for row in rows:
        found.setdefault(tuple(row[name] for name in names), []).append(row)
    return list(found.values())


def test_sorts_and_groups(anywhere, sides):
    rows = sides[0]
    in_order = sorted(rows, key=by("k"))
    listed = 'reduce(|rows| #{all: rows.map(|row| row.l)}, ["k", "j"])'
    counted = 'reduce(|rows| #{first: rows[0].l, n: rows.len()}, "k")'
    expected = {
        'sort("k")': in_order,
        'sort("l_note", true)' if len(rows) > 3 else "limit(9)": sorted(
            rows, key=by("l_note"), reverse=True
        ),
        'sort(["j", "k"], #{reverse: [true, false]})': sorted(in_order, key=by("j"), reverse=True),
        listed: [{"all": [row["l"] for row in group]} for group in groups(rows, "k", "j")],
        f'sort(["j", "k"]).{listed}': [
            {"all": [row["l"] for row in group]}
            for group in groups(sorted(rows, key=by("j", "k")), "k", "j")
        ],
        counted: [{"first": group[0]["l"], "n": len(group)} for group in groups(rows, "k")],
        f'sort("k").{counted}': [{"first": g[0]["l"], "n": len(g)} for g in groups(in_order, "k")],
        'distinct("k")': [group[0] for group in groups(rows, "k")],
        'top(2, "j", "k")': [
            row for g in groups(rows, "k") for row in sorted(g, key=by("j"), reverse=True)[:2]
        ],
        'top(5, "k")': sorted(rows, key=by("k"), reverse=True)[:5],
    }
    assert results(anywhere, expected) == expected


def join(left, right, keys, strategy):
    names = [{name for row in side for name in row} | set(keys) for side in (left, right)]

    def combine(*pair):
        return {
            name + (suffix if name in names[1 - side] else ""): value
            for side, suffix in enumerate(["_left", "_right"])
            for name, value in (pair[side] or dict.fromkeys(names[side])).items()
        }

    joined, unmatched = [], dict(enumerate(right))
    for row in left:
        found = [
            n
            for n, other in enumerate(right)
            if all(row[key] is not None and row[key] == other[key] for key in keys)
        ]
        joined += [combine(row, right[n]) for n in found]
        if not found and strategy in ("left", "full"):
            joined.append(combine(row, None))
        for n in found:
            unmatched.pop(n, None)
    if strategy in ("right", "full"):
        joined += [combine(None, row) for row in unmatched.values()]
    return joined


def test_joins(anywhere, sides):
    expected = {'limit(9).join("r", #{strategy: "cross"})': join(sides[0][:9], sides[1], [], "")}
    for strategy in ["inner", "left", "right", "full"]:
        expected[f'join("r", "k", "{strategy}")'] = join(*sides, ["k"], strategy)
    both = '#{left_on: ["k", "j"], right_on: ["k", "j"], strategy: "full"}'
    expected[f'join("r", {both})'] = join(*sides, ["k", "j"], "full")
    assert results(anywhere, expected) == expected
