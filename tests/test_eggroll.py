"""The examples of eggroll's API document, each under the name of its function."""

import pytest

TEN = [[n, n] for n in range(10)]

EXAMPLES = {
    "parallelize": (
        "let a = eggroll::parallelize(0..10, #{in_place_computing: true});"
        "[a.in_place_computing, list(a.collect())]",
        [True, TEN],
    ),
    "table": ('eggroll::table("foo", "bar", #{persistent: true}).count()', 0),
    "cleanup": (
        'for name in ["foo1", "foo2", "other"] { table(name, "bar"); } table("foo1", "baz");'
        'eggroll::cleanup("foo*", "bar", #{persistent: true});'
        "tables().map(|t| [t.namespace, t.name])",
        [["bar", "other"], ["baz", "foo1"]],
    ),
    "collect": ("list(parallelize(0..10).collect(#{min_chunk_size: 1000}))", TEN),
    "count": ("parallelize(0..10).count()", 10),
    "delete": ("let a = parallelize(0..10); [a.delete(1), a.delete(1), a.count()]", [1, None, 9]),
    "destroy": ("let a = parallelize(0..10); a.destroy(); tables()", []),
    "first": (
        "let a = parallelize([1, 2, 3]); [a.first(), a.first(#{keysOnly: true})]",
        [[0, 1], 0],
    ),
    "get": ("let a = parallelize(0..10); [a.get(1), a.get(10)]", [1, None]),
    "put": (
        'let a = parallelize(0..10); a.put("hello", "world"); a.collect()',
        [*TEN, ["hello", "world"]],
    ),
    "put_all": (
        'let a = table("foo", "bar"); a.put_all([[1, 2], [3, 4], [5, 6]]); a.collect()',
        [[1, 2], [3, 4], [5, 6]],
    ),
    "put_if_absent": ("let a = parallelize(0..10); a.put_if_absent(1, 99); a.collect()", TEN),
    "save_as": (
        'parallelize(0..10).save_as("foo", "bar", #{partition: 2}).to_string()',
        "storage_type: LMDB, namespace: bar, name: foo, partitions: 2, in_place_computing: false",
    ),
    "take": (
        "let a = parallelize([1, 2, 3]); [a.take(2), a.take(2, #{keysOnly: true})]",
        [[[0, 1], [1, 2]], [0, 1]],
    ),
    "filter": (
        "let a = parallelize([0, 1, 2]);"
        "[list(a.filter(|k, v| k % 2 == 0)), list(a.filter(|k, v| v % 2 != 0))]",
        [[[0, 0], [2, 2]], [[1, 1]]],
    ),
    "flatMap": (
        "fn foo(k, v) { let result = []; let r = 10000 * k;"
        "  for i in 0..k { result.push([k + r + i, v + r + i]); } result }\n"
        "parallelize(0..5).flatMap(foo).collect()",
        [[10001 * k + i] * 2 for k in range(5) for i in range(k)],
    ),
    "glom": (
        "parallelize(0..5, #{partition: 3}).glom().collect()",
        [[2, [[2, 2]]], [3, [[0, 0], [3, 3]]], [4, [[1, 1], [4, 4]]]],
    ),
    "join": (
        'let a = parallelize([["a", 1], ["b", 4]], #{include_key: true});'
        'let b = parallelize([["a", 2], ["c", 3]], #{include_key: true});'
        "a.join(b, |v1, v2| v1 + v2).collect()",
        [["a", 3]],
    ),
    "map": (
        'parallelize(["a", "b", "c"]).map(|k, v| [v, v + "1"]).collect()',
        [["a", "a1"], ["b", "b1"], ["c", "c1"]],
    ),
    "mapPartitions": (
        "fn f(pairs) { let sum = 0; for pair in pairs { sum += pair[1]; } sum }\n"
        "parallelize([1, 2, 3, 4, 5], #{partition: 2}).mapPartitions(f).collect()",
        [[3, 6], [4, 9]],
    ),
    "mapValues of arrays": (
        'parallelize([["a", ["apple", "banana", "lemon"]], ["b", ["grapes"]]], true)'
        ".mapValues(|x| len(x)).collect()",
        [["a", 3], ["b", 1]],
    ),
    "mapValues": (
        'parallelize(["a", "b", "c"]).mapValues(|v| v + "1").collect()',
        [[0, "a1"], [1, "b1"], [2, "c1"]],
    ),
    "reduce": ("fn add(a, b) { a + b }\nparallelize([1, 2, 3, 4, 5]).reduce(add)", 15),
    "sample": (
        "let x = parallelize(0..100, #{partition: 4});"
        "list(0..12).filter(|seed| x.sample(0.1, seed).count() in 6..=14).len() > 8",
        True,
    ),
    "subtractByKey": ("parallelize(0..10).subtractByKey(parallelize(0..5)).collect()", TEN[5:]),
    "union": (
        "let b = parallelize([[1, 1], [2, 2], [3, 3]], #{include_key: true});"
        "parallelize([1, 2, 3]).union(b, |v1, v2| v1 + v2).collect()",
        [[0, 1], [1, 3], [2, 5], [3, 3]],
    ),
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_example(anywhere, name):
    code, expected = EXAMPLES[name]
    assert anywhere.value(code) == expected


def test_init_and_generate_unique_id(rhaisin):
    assert rhaisin.value("""eggroll::init("a", WorkMode::STANDALONE, NamingPolicy::ITER_AWARE);
        let id = eggroll::generateUniqueId();
        [parallelize([]).namespace, id.starts_with("_EggRoll_a_"), id == generateUniqueId()]
    """) == ["a", True, False]
