"""Completion and help, which follow the receiver and the scope. `¦` marks the cursor."""

import random

import pandas as pd
import pytest
from conftest import ROOT

SETUP = """
let t = table("saved", "n"); let row = #{alpha: 1}; let count = 3;
let nums = [3, 1, 2]; let opts = #{least: 60}; let c = 'a';
let flights = parallelize([#{dep_delay: 1, hour: 5, origin: "JFK"}, #{hour: 6, origin: "LGA"}]);
let planes = to_rows(#{design: [1], hour: [2]});
let people = [#{"home town": "Oslo", hobby: "chess", "new": true}];
let pending = read("days.parquet").filter(|r| r.rain > 0).derive(|r| #{wet: r.rain > 5});
"""

FLIGHT = "dep_delay hour origin"

COMPLETIONS = {
    "t.sub": "subtract_by_key",
    "t.filter(|k, v| true).glo": "glom",
    "row.alp": "alpha",
    "parallelize([], #{part": "partition",
    "WorkMode::S": "STANDALONE",
    'read_csv("rai': "rain.csv",
    'read("rai': "rain.csv",
    'table("sa': "saved",
    ":ta": ":tables",
    "// a comment\n:ta": ":tables",
    ":load rai": "rain.csv",
    ":time flights.group_b": "group_by",
    "?paral": "parallelize",
    "tasks::wo": "word_count",
    'floor_time(0, "m': "minute month",
    'plot(flights, #{kind: "h': "heatmap histogram",
    'flights.cast(#{dep_delay: "da': "date datetime",
    'flights.join(planes, #{how: "a': "anti asof",
    # The parameters of closures.
    "flights.filter(|k, c| c.": FLIGHT,
    "flights.filter(|c| c.": FLIGHT,
    "flights.filter(|k, c| k.is_e": "is_even",
    "flights.map_values(|v| v.origin.to_u": "to_upper",
    "flights.map_values(|v| v.origin).map_values(|v| v.to_u": "to_upper",
    "flights.map_values(|v| v.ke": "keys",
    "nums.map(|x| x.is_o": "is_odd",
    "nums.map(|x| x.de": "",
    "nums.map(|x| `${x}`).map(|s| s.to_u": "to_upper",
    "nums.map(|x| `a${x.is_o": "is_odd",
    "flights.summarize(|g| #{n: g.filter(|r| r.": FLIGHT,
    "flights.derive(|r, g| #{n: g[0].": FLIGHT,
    "planes.filter(|p| flights.filter(|f| f.hour == p.": "design hour",
    "vertex_app(#{compute: |v, messages| v.vote": "vote_to_halt",
    # Scopes.
    "let cfg = #{alpha: 1}; cfg.al": "alpha",
    "let cfg = #{inner: #{beta: [1.5]}}; cfg.inner.beta[0].is_n": "is_nan",
    "for f in planes { f.": "design hour",
    "nums.map(|c| c); c.to_up": "to_upper",
    "{ let inside = 1; } insi": "",
    "{ let inside = 1; insi": "inside",
    "fn twice(number) { num": "number",
    "fn twice(number) { 1 } twi": "twice",
    "nums.map(|item| ite": "item",
    # Columns in strings, and odd names.
    'flights.filter(|f| f["': FLIGHT,
    'flights["de': "dep_delay",
    'opts["': "least",
    'opts.get("': "least",
    'flights.filter(|f| f.origin == "': "JFK LGA",
    'plot(flights, #{x: "de': "dep_delay",
    'flights.group_by(["de': "dep_delay",
    'flights.summarize(|g| #{m: g.std("de': "dep_delay",
    'flights.window(|g| #{m: g.column("de': "dep_delay",
    'flights.join(planes, #{left_on: "de': "dep_delay",
    'flights.join(planes, #{right_on: "de': "design",
    'flights.len(); planes.select("de': "design",
    "flights.rename(#{de": "dep_delay",
    "flights.filter(|f| f.ORI": "origin",
    'flights.head().group_by("a").summ': "summarize",
    "planes.des": "design describe",
    "planes.hour.mea": "mean",
    'flights.filter(|f| f.origin.contains("': "",
    'plot(flights, #{title: "': "",
    'load_from(#{edges: [[1, 2]]}).pagerank(#{into: "rank"}).to_dataframe().select("': "rank",
    # Rows that have not been made.
    "pending.filter(|r| r.": "day rain wet",
    'read("rain.csv").filter(|r| r.': "city mm",
    'read("days.parquet").sort_by("': "day rain",
}

# Each is checked against the columns that it really gives.
CHAINS = """
derive(|f| #{delta: 1, hour: 2}).filter(|f| true)
select(["hour", "origin"]).drop("origin")
rename(#{hour: "h"}).cast(#{h: "float"}).sort_by("h").head()
map(|f| #{a: f.hour, "b c": 1})
map(|f| f.hour)
map(|f| { let n = f.hour; if n > 0 { #{n: n} } })
group_by("origin").summarize(|g| #{n: g.len()})
group_by(|f| #{late: f.hour > 5}).summarize(|g| #{n: g.len()})
group_by(|f| f.hour % 2).mean("hour")
group_by(["origin", "hour"]).count()
group_by("origin").max(|f| f.hour)
group_by("origin").window(|g| #{step: g.column("hour").diff()})
group_by("origin").top(1, "hour")
group_by("origin").corr("hour", "dep_delay")
group_by("hour").mean()
map(|f| { f.more = 1; f })
counts("origin")
join(planes, "hour")
join(planes, #{left_on: "dep_delay", right_on: "design"})
join(planes, #{on: "hour", how: "anti"})
concat(planes)
unpivot(#{index: "origin", name: "what"})
unpivot(#{columns: ["hour"]})
derive(|f| #{at: #{x: 1, y: [1]}}).unnest("at").explode("y")
map_values(|f| f.hour).filter(|k, v| v > 0).to_rows()
"""

HELP = {
    "opts.get(": "map.get(name)",
    "nums.find(": "array.find(",
    "nums.map(": "array.map(",
    "nums.ma¦p(|x| x)": "array.map(",
    "t.take(3, ": "table.take(n",
    "t.count(": "table.count(",
    "t.cou¦nt()": "table.count(",
    "count": "count: i64 = 3",
    "planes.filter(|p| p.hour > 1).join(": "rows.join(",
    '"a,b".split(': "text.split(",
    'regex("a").split(': "regex.split(",
    "flights.filter(|f| f.hour": "column hour: i64, such as 5, 6",
    'flights.group_by("ori¦gin")': 'column origin: string, such as "JFK", "LGA"',
    "planes.hour": "column hour: i64, such as 2",
    "fn own(a, b) { a } own(": "fn own(a, b)",
    "flights.filter(|f| hour(": "hour(",
    "flights.filter(|c| c": "c: map\n  dep_delay: i64",
    "pending.filter(|r| r.day": "column day: date",
    "planes": "planes: Rows = <Rows: 1 row>\n  design: i64, such as 1",
    "flights.sort_by(1, #{reverse¦: true})": "rows.sort_by(",
}


@pytest.fixture
def ask(kernel, tmp_path):
    (tmp_path / "rain.csv").write_text("city;mm\nOslo;763\n")
    days = {"day": [pd.Timestamp("2024-01-31").date()], "rain": [7]}
    pd.DataFrame(days).to_parquet(tmp_path / "days.parquet")
    assert kernel.run(SETUP).reply["status"] == "ok"

    def ask(kind, code):
        cursor = (code + "¦").index("¦")
        answer = kernel.ask(f"{kind}_request", code=code.replace("¦", ""), cursor_pos=cursor)
        assert (answer.reply["status"], answer.outputs) == ("ok", []), code
        return answer.reply

    return ask


def test_completion(ask):
    found = {code: " ".join(ask("complete", code)["matches"]) for code in COMPLETIONS}
    assert found == COMPLETIONS


def test_the_columns_in_a_chain_are_those_that_it_gives(ask, kernel):
    for verbs in CHAINS.strip().splitlines():
        offered = ask("complete", f'flights.{verbs}.sort_by("')["matches"]
        assert kernel.run(f'flights.{verbs}.columns().sorted().join(",")').result == (
            f'"{",".join(offered)}"'
        ), verbs


def test_a_name_that_cannot_follow_a_dot_is_put_in_brackets(ask):
    def completed(code):
        reply = ask("complete", code)
        return [code[: reply["cursor_start"]] + match for match in reply["matches"]]

    assert completed("people[0].hom") == ['people[0]["home town"]']
    assert completed("people[0]?.ne") == ['people[0]?["new"]']
    assert completed("people[0].ho") == ["people[0].hobby", 'people[0]["home town"]']
    assert completed("people.rename(#{hob") == ["people.rename(#{hobby"]


def test_help(ask):
    for code, start in HELP.items():
        page = ask("inspect", code)["data"]["text/plain"]
        assert page.startswith(start), (code, page)
        assert page.count("It is one of Rhai's") <= 1
    assert "table." not in ask("inspect", "nums.map(")["data"]["text/plain"]


def test_no_closure_is_run(ask, kernel):
    kernel.run('let risky = read("days.parquet").derive(|r| #{n: loop {}});')
    assert ask("complete", "risky.filter(|r| r.")["matches"] == ["day", "n", "rain"]
    assert "n: known once" in ask("inspect", "risky")["data"]["text/plain"]
    assert "push" in ask("complete", "nums.map(|x| { print(x); x }).pu")["matches"]


def test_any_text_gets_an_answer(ask):
    draw = random.Random(1)
    text = (ROOT / "bench/tpch.rhai").read_text() + SETUP + CHAINS + "".join(COMPLETIONS)
    for code in ["(" * 5000, "-" * 5000, "|x| " * 5000, "if a {} else " * 5000, "`${" * 5000]:
        ask("complete", code)
    for _ in range(400):
        starts = [draw.randrange(len(text)) for _ in range(3)]
        code = "".join(text[start : start + draw.randrange(80)] for start in starts)
        ask("complete", code + draw.choice(["", ".", '"', "é"]))
        ask("inspect", code + "¦é.a")
