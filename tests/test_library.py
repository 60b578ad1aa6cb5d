"""Text, times and summaries, called from closures, against Python's own library."""

import random
import re
import statistics
from datetime import UTC, datetime

import pytest
from conftest import literal


def mapped(rhaisin, closure, values):
    """Also checks that no call fell back to the interpreter, unless all were meant to."""
    code = f"list(parallelize({literal(values)}).map_values({closure})).map(|pair| pair[1])"
    if "--interpret" not in rhaisin.command:
        assert "interpreter" not in rhaisin.call(stdin=f":time\n{code};").stderr
    return rhaisin.value(code)


def test_words(any_mode):
    texts = {
        "": [],
        "Don't STOP, it's 3.5 o'clock; a_b x-ray": "don't stop it's 3.5 o'clock a_b x ray".split(),
        "'Quoted.' (1,000) e.g. a:b _ __init__": "quoted 1,000 e.g a:b __init__".split(),
        "ΟΔΟΣ — Straße\u00a0İ don’t": ["οδος", "straße", "i̇", "don’t"],
    }
    # Texts are scanned by 64 bytes, which then end at every place of a word.
    line, words = "\tAn  élan, it's 3.5 \n", ["an", "élan", "it's", "3.5"]
    texts |= {"x" * n + line * 9: ["x" * n, *words * 9] for n in range(1, 70)}
    assert mapped(any_mode, "|text| words(text)", list(texts)) == list(texts.values())


def test_regular_expressions(any_mode):
    texts, pattern = ["", "a=1, bé=22", "=3"], r"(\w+)=(\d+)"
    closure = f"""|t| {{ let r = regex(`{pattern}`); \
        [r.is_match(t), r.find_all(t), r.captures(t), r.replace_all(t, "$2")] }}"""
    assert mapped(any_mode, closure, texts) == [
        [
            bool(found := re.search(pattern, text)),
            [match[0] for match in re.finditer(pattern, text)],
            found and [found[0], *found.groups()],
            re.sub(pattern, r"\2", text),
        ]
        for text in texts
    ]


SPELLINGS = [
    "%Y-%m-%dT%H:%M:%SZ",
    "%Y%m%dT%H%M%S",
    "%Y-%m-%d %H:%M:%S",
    "%d.%m.%Y %H:%M:%S",
    "%a, %d %b %Y %H:%M:%S GMT",
    "%B %d, %Y %I:%M:%S %p",
]


def test_times(any_mode):
    draw = random.Random(5)
    times = [datetime.fromtimestamp(draw.randrange(-(10**9), 4 * 10**9), UTC) for _ in range(60)]
    texts = [time.strftime(draw.choice(SPELLINGS)) for time in times]
    closure = '|t| [parse_time(t), weekday(t), hour(parse_time(t)), format_time(t, "%j %y")]'
    assert mapped(any_mode, closure, texts) == [
        [time.timestamp(), f"{time:%a}", time.hour, f"{time:%j %y}"] for time in times
    ]


def test_summaries(any_mode):
    draw = random.Random(6)
    arrays = [[draw.randrange(9) / 2 for _ in range(size)] for size in range(1, 12)]
    closure = "|a| [a.sum(), a.mean(), a.median(), a.min(), a.max(), a.counts()[0][0]] + a.top(2)"
    summaries = [sum, statistics.mean, statistics.median, min, max, statistics.mode]
    assert mapped(any_mode, closure, arrays) == [
        pytest.approx([*(summary(a) for summary in summaries), *sorted(a, reverse=True)[:2]])
        for a in arrays
    ]


@pytest.mark.parametrize(
    ("call", "part"),
    [
        ('parse_time("01/02/2024")', "the day or the month"),
        ('parse_time("2023-02-30")', "not a time"),
        ('hour(0, "Mars/Olympus")', "no time zone"),
        ('regex("(")', "unclosed group"),
        ("words(())", "??"),
        ("haversine([0, 100], [0, 0])", "longitude first"),
        ("[#{a: 1}].sum()", "name the field"),
        ("[9223372036854775807, 1].sum()", "too large"),
    ],
)
def test_bad_arguments(rhaisin, call, part):
    assert part in rhaisin.error(call)
    assert part in rhaisin.error(f"parallelize([1]).map_values(|v| {call})")


def test_a_comparer_may_give_a_float(any_mode):
    closure = "|items| { items.sort(|a, b| a - b); items }"
    assert mapped(any_mode, closure, [[0.75, 0.25, 2, 0.5]]) == [[0.25, 0.5, 0.75, 2]]
