"""The four worked tasks, against the same formulas in plain Python."""

import math
import random
from collections import Counter, defaultdict
from datetime import datetime, timedelta
from fractions import Fraction

import pytest
from conftest import literal

WORDS = ["a", "to", "cat", "naïve", "world", "мир", *(f"w{n}x" for n in range(30))]


def corpus():
    draw = random.Random(3)
    texts = {n: draw.choices(WORDS, k=draw.randrange(90)) for n in draw.sample(range(99), 40)}
    dressed = (str.upper, str.title, "{},".format, "({})".format, str)
    rows = [
        {"doc_id": n, "text": " ".join(draw.choice(dressed)(word) for word in words)}
        for n, words in texts.items()
    ]
    return texts | {100: []}, [*rows, {"doc_id": 100, "text": "..."}]


TEXTS, DOCS = corpus()


def run(rhaisin, task):
    return rhaisin.value(f"tasks::{task}.run({literal(DOCS)})")


def test_word_count(anywhere):
    counts = Counter(word for words in TEXTS.values() for word in words)
    expected = [{"text": w, "count": n} for n, w in sorted((n, w) for w, n in counts.items())]
    assert run(anywhere, 'word_count("docs")') == expected


def test_tf_idf(anywhere):
    expected = []
    for word in sorted(WORDS):
        shares = {n: Fraction(t.count(word), len(t)) for n, t in TEXTS.items() if word in t}
        idf = math.log(len(TEXTS) / len(shares))
        best = sorted(shares, key=lambda n, shares=shares: (-shares[n], n))[:3]
        expected += [
            {"text": word, "doc_id": n, "tf_idf": pytest.approx(shares[n] * idf)} for n in best
        ]
    assert run(anywhere, 'tf_idf("docs")') == expected


@pytest.mark.parametrize(("options", "least"), [("", 1), (", #{min_length: 4}", 4)])
def test_pmi(anywhere, options, least):
    texts = {n: Counter(w for w in TEXTS[n] if len(w) >= least) for n in sorted(TEXTS)}
    overall, expected = sum(texts.values(), Counter()), []
    for n, counts in texts.items():
        ratios = sorted(
            (-Fraction(count, counts.total()) / Fraction(overall[word], overall.total()), word)
            for word, count in counts.items()
            if count >= 2
        )
        expected += [
            {"doc_id": n, "text": word, "pmi": pytest.approx(math.log(-ratio))}
            for ratio, word in ratios[:10]
        ]
    assert run(anywhere, f'pmi("docs"{options})') == expected


def speeds(rhaisin, times, roads):
    inputs = literal({"times": times, "roads": roads})
    return rhaisin.value(f'tasks::average_speed("times", "roads").run({inputs})')


def kilometres(start, end):
    """By the chord between the points, not by the haversine."""
    points = [
        (math.cos(lat) * math.cos(lon), math.cos(lat) * math.sin(lon), math.sin(lat))
        for lon, lat in (map(math.radians, point) for point in (start, end))
    ]
    return 2 * 6371.0088 * math.asin(math.dist(*points) / 2)


def test_average_speed(anywhere):
    draw = random.Random(4)
    ends = [[[37 + draw.random(), 55 + draw.random()] for _ in "ab"] for _ in range(9)]
    roads = [{"edge_id": 2**60 + n, "start": a, "end": b} for n, (a, b) in enumerate(ends)]
    times, totals = [], defaultdict(lambda: [0, 0])
    for _ in range(300):
        road = draw.choice(roads)
        enter = datetime(2017, 10, 20) + timedelta(milliseconds=draw.randrange(10**9))
        taken = timedelta(milliseconds=draw.randrange(1, 10**7))
        enter_time, leave_time = (f"{t:%Y%m%dT%H%M%S.%f}" for t in (enter, enter + taken))
        times.append(
            {"edge_id": road["edge_id"], "enter_time": enter_time, "leave_time": leave_time}
        )
        total = totals[enter.weekday(), enter.hour, f"{enter:%a}"]
        total[0] += kilometres(road["start"], road["end"])
        total[1] += taken / timedelta(hours=1)
    assert speeds(anywhere, times, roads) == [
        {"weekday": day, "hour": hour, "speed": pytest.approx(km / hours)}
        for (_, hour, day), (km, hours) in sorted(totals.items())
    ]


def test_a_known_speed(rhaisin):
    start, end = [37.84870228730142, 55.73853974696249], [37.8490418381989, 55.73832445777953]
    trip = {"edge_id": 1, "enter_time": "20171020T112237.427", "leave_time": "20171020T112238.723"}
    assert speeds(rhaisin, [trip], [{"edge_id": 1, "start": start, "end": end}]) == [
        {"weekday": "Fri", "hour": 11, "speed": pytest.approx(88.9, abs=0.05)}
    ]
