"""Pipelines as compute-graph describes them, and what we add."""

import json
import signal

import pandas as pd
import pytest
from conftest import literal

USERS = [
    {"country_id": 1, "name": "John", "surname": "Black"},
    {"country_id": 1, "name": "Antony", "surname": "Brown"},
    {"country_id": 2, "name": "Alex", "surname": "Sidorov"},
    {"country_id": 4, "name": "Frodo", "surname": "Ivanov"},
    {"country_id": 4, "name": "Bilbo", "surname": "Beggins"},
]


def test_a_mapper_changes_its_row(anywhere):
    assert anywhere.value("""
        fn mapper(record) { record["value"] += 1; [record] }
        Graph("t").map(mapper).run(#{t: [#{value: 1}, #{value: 5}]})""") == [
        {"value": 2},
        {"value": 6},
    ]


def test_a_folder_sums_columns(anywhere):
    assert anywhere.value("""
        fn sum_columns(state, record) { for c in state.keys() { state[c] += record[c]; } state }
        let t = [#{a: 1, b: 0.5, c: 9}, #{a: 2, b: 2.0, c: 9}];
        Graph("t").fold(sum_columns, #{a: 0, b: 0}).run(#{t: t})""") == [{"a": 3, "b": 2.5}]


def test_a_reducer_gives_word_frequencies(anywhere):
    rows = [{"doc_id": d, "word": w} for d, w in zip([2, 1, 2, 2, 2], "abaac", strict=True)]
    assert anywhere.value(f"""
        fn reducer(records) {{
            let total = records.len().to_float();
            let doc_id = records[0].doc_id;
            records.counts("word").map(|c| #{{word: c[0], freq: c[1] / total, doc_id: doc_id}})
        }}
        let my_graph = Graph(#{{source: "table"}});
        my_graph.sort("doc_id");
        my_graph.reduce(reducer, #{{key: "doc_id"}});
        my_graph.run(#{{table: {literal(rows)}}})""") == [
        {"word": "b", "freq": 1, "doc_id": 1},
        {"word": "a", "freq": 0.75, "doc_id": 2},
        {"word": "c", "freq": 0.25, "doc_id": 2},
    ]


def test_a_join_on_two_names(anywhere):
    assert anywhere.value("""
        let mail = [#{id: 1, mail: "a@example.org"}, #{id: 2, mail: "b@example.org"}];
        let said = [#{user_id: 2, message: "some text"}, #{user_id: 1, message: "this is text"}];
        let first = Graph(#{source: "first_table"});
        let second = Graph(#{source: "second_table"});
        first.join(#{on: second, key: ["id", "user_id"], strategy: "inner"});
        first.run(#{first_table: mail, second_table: said})""") == [
        {"id": 1, "mail": "a@example.org", "user_id": 1, "message": "this is text"},
        {"id": 2, "mail": "b@example.org", "user_id": 2, "message": "some text"},
    ]


INPUTS = {
    "array": "users",
    "table": "parallelize(users, #{partition: 3})",
    "rows": 'Graph("t").run(users)',
    "generator": "|| users.shift()",
    "json lines": '"users.txt"',
    "csv": '{ write_csv(users, "u.csv.gz"); "u.csv.gz" }',
    "parquet": '{ write_parquet(users, "u.parquet"); "*.parquet" }',
}


@pytest.mark.parametrize("kind", INPUTS)
def test_every_kind_of_input(anywhere, kind):
    anywhere.write("users.txt", "\n".join(map(json.dumps, USERS)))
    assert anywhere.value(f"""let users = {literal(USERS)};
        Graph("t").sort(["country_id", "name"]).run(#{{t: {INPUTS[kind]}}})""") == sorted(
        USERS, key=lambda user: (user["country_id"], user["name"])
    )


def test_nothing_runs_before_run_and_nothing_is_left_after(anywhere):
    printed = anywhere.run("""
        let g = Graph("t").map(|r| { print(r.n); r }).fold(|s, r| { s.all += r.n; s }, #{all: []});
        print("built");
        print(to_json(g.run([#{n: 1}, #{n: 2}])));
        print(to_json(g.run([#{n: 3}])));""")
    assert printed.split() == ["built", "1", "2", '[{"all":[1,2]}]', "3", '[{"all":[3]}]']


def test_a_shared_branch_and_a_generator_run_once(anywhere):
    printed = anywhere.run("""
        let made = 0;
        let base = Graph("t").map(|r| { print(r.n); r });
        let count = Graph(base).fold(|s, r| #{rows: s.rows + 1}, #{rows: 0});
        let joined = Graph(base).join(count, #{strategy: "cross"}).join("t", "n");
        base.limit(0);
        let rows = joined.run(|| if made < 2 { made += 1; #{n: made} });
        print(to_json([made, list(rows).map(|r| [r.n_left, r.n_right, r.rows])]));""")
    assert printed.split() == ["1", "2", "[2,[[1,1,2],[2,2,2]]]"]


def test_a_limit_ends_an_endless_input_and_hides_later_failures(anywhere):
    assert anywhere.value("""let n = 0;
        Graph("t").map(|r| #{x: 6 / (4 - r.n)}).limit(3).run(|| { n += 1; #{n: n} })""") == [
        {"x": 2},
        {"x": 3},
        {"x": 6},
    ]


def test_a_parallel_fold_gives_the_same_floats_in_every_mode(rhaisin):
    code = """let t = parallelize(1..30000).map_values(|n| #{x: 1.0 / n});
        Graph("t").fold(|s, r| s + r.x, 0.0, |a, b| a + b).run(t)"""
    [total] = rhaisin.value(code)
    assert total == pytest.approx(sum(1 / n for n in range(1, 30000)))
    assert rhaisin.value(code, "--threads=1", "--memory=1KB") == [total]


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv", "out.parquet"])
def test_run_writes_a_file(both_modes, name):
    both_modes.run(f'Graph("t").select(["name"]).run({literal(USERS)}, #{{output: "{name}"}})')
    readers = {"csv": pd.read_csv, "parquet": pd.read_parquet}
    read = readers.get(name[4:], lambda path: pd.read_json(path, lines=True))
    assert read(both_modes.folder / name).to_dict("list") == {"name": [u["name"] for u in USERS]}


def test_a_failed_run_leaves_the_old_file(both_modes):
    path = both_modes.write("out.jsonl", "old")
    both_modes.error('Graph("t").map(|r| #{x: 1 / r.n}).run([#{n: 0}], #{output: "out.jsonl"})')
    assert path.read_text() == "old"


@pytest.mark.parametrize(
    ("code", "parts"),
    [
        ('Graph("a").run(#{b: []})', ['input "a" is missing', 'given "b"']),
        ('Graph("a").sort("x").run([#{p: 1}, #{q: 1}])', ['column "x"', '"p", "q"']),
        ('Graph("a").reduce(|r| r, "x").run([#{p: 1}])', ["`reduce`", '"x"', '"p"']),
        ('Graph("a").join("a", #{key: ["p", "x"]}).run([#{p: 1}])', ["right side", '"x"']),
        ('Graph("a").join("a", #{key: "p", strategy: "lft"})', ['"lft"', "left"]),
        ('Graph("a").map(|r| 1).run([#{p: 1}])', ["must return a row", "#{p: 1}"]),
        ('Graph("a").map(|r| #{x: 1 / r.p}).run([#{p: 1}, #{p: 0}])', ["zero", "#{p: 0}"]),
        ('Graph("a").map(|k, v| v)', ["takes 2 arguments", "|row|"]),
        ('Graph("a").sort("x").run([1])', ["not a map"]),
        ('Graph("a").run(5)', ['the input "a"', "an array"]),
    ],
)
def test_errors_say_what_there_is(anywhere, code, parts):
    error = anywhere.error(code)
    assert [part for part in parts if part not in error] == [], error


def test_a_graph_shows_its_steps_and_its_plan(rhaisin):
    graph = 'Graph("t").filter(|r| r.n > 1).map(|r| r).sort("k").reduce(|rows| rows[0], "k")'
    steps = ['1. input "t"', "2. filter", "3. map", '4. sort by "k"', '5. reduce by "k"']
    assert rhaisin.run(graph).splitlines() == steps
    plan = rhaisin.run(f"explain({graph})").splitlines()
    assert plan[2].endswith("compiled to native code; fused with 2")
    assert "left out" in plan[3]


@pytest.mark.parametrize(
    "run",
    [
        'Graph("t").sort("n").run(|| #{n: 1})',
        'Graph("t").map(|r| { loop {} }).run(t)',
        'Graph("t").join("t", #{strategy: "cross"}).filter(|r| false).run(t)',
    ],
)
def test_an_interrupt_ends_a_run(rhaisin, run):
    setup = 'let t = parallelize(0..100000).map_values(|n| #{n: n}); print("go");'
    with rhaisin.start("-e", setup + run) as process:
        assert process.stdout.readline() == "go\n"
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
