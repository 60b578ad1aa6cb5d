"""Seeded random frames, and comparing the rows of our verbs with those of Polars."""

import datetime as dt
import json
import math
import random

import polars as pl

SCHEMA = {
    "id": pl.Int64,
    "k": pl.String,
    "j": pl.Int64,
    "n": pl.Int64,
    "x": pl.Float64,
    "odd": pl.Float64,
    "ok": pl.Boolean,
    "text": pl.String,
    "day": pl.Date,
}
ODD = [math.nan, -0.0, 0.0, math.inf, -math.inf, 1.5, -2.25, 1e300, None]
WORDS = [" ant ", "Bee hive", "école", "a-b-c", "", "a longer text than twelve bytes", None]


def frame(seed, rows, keys=("a", "b", "c", "missing", None)):
    """The group `missing` has no values at all."""
    draw = random.Random(seed)

    def row(number):
        key = draw.choice(keys)

        def maybe(value):
            return None if key == "missing" or draw.random() < 0.15 else value

        return {
            "id": number,
            "k": key,
            "j": draw.choice([1, 2, 3, None]),
            "n": maybe(draw.randint(-9, 30)),
            "x": maybe(draw.randint(-400, 4000) / 8),
            "odd": maybe(draw.choice(ODD)),
            "ok": maybe(draw.random() < 0.4),
            "text": draw.choice(WORDS),
            "day": maybe(dt.date(2023, 11, 1) + dt.timedelta(draw.randint(0, 200))),
        }

    return pl.DataFrame([row(number) for number in range(rows)], SCHEMA)


def plain(value):
    if isinstance(value, dt.date):
        return value.isoformat()
    if isinstance(value, dict):
        return {name: plain(item) for name, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, list | tuple) else value


def is_same(a, b):
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(is_same(a[name], b[name]) for name in a)
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(is_same, a, b))
    if isinstance(a, float) and isinstance(b, float):
        return math.isclose(a, b, rel_tol=1e-9, abs_tol=1e-9) or math.isnan(a) and math.isnan(b)
    return type(a) is type(b) and a == b


def differences(rhaisin, setup, questions):
    """Asks all in one script. `questions` maps the code of each to the frame that it must give."""
    script = [setup]
    for number, code in enumerate(questions):
        # Parquet keeps NaN, which JSON would not.
        script.append(f"""{{ let r = {code}; print(to_json([r.columns(), r.len()]));
            if r.len() > 0 {{ write_parquet(r, "answer-{number}.parquet"); }} }}""")
    headers = [json.loads(line) for line in rhaisin.run("\n".join(script)).splitlines()]
    found = {}
    for number, ((code, expected), header) in enumerate(
        zip(questions.items(), headers, strict=True)
    ):
        if header != [expected.columns, len(expected)] and (header[1] or "pivot" not in code):
            found[code] = (header, expected.columns, len(expected))
        elif header[1]:
            rows = pl.read_parquet(rhaisin.folder / f"answer-{number}.parquet").to_dicts()
            pairs = zip(plain(rows), plain(expected.to_dicts()), strict=True)
            found[code] = next((pair for pair in pairs if not is_same(*pair)), None)
    return {code: difference for code, difference in found.items() if difference}
