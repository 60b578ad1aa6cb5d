"""TPC-H queries from Parquet at scale 1 as `Graph` closures, beside DuckDB."""

from dataclasses import dataclass

import duckdb
from harness import agree, heading, ms, peer, ratio, rhaisin, row
from tpch import generate, plain

TABLES = ["customer", "orders", "lineitem"]


@dataclass
class Query:
    name: str
    graph: str
    # The columns of the result, in the order in which the SQL gives them.
    columns: str
    sql: str


QUERIES = [
    Query(
        "1",
        """Graph("lineitem").filter(|l| l.l_shipdate <= "1998-09-02").reduce(|ls| #{
            flag: ls[0].l_returnflag,
            status: ls[0].l_linestatus,
            quantity: ls.sum("l_quantity"),
            base: ls.sum("l_extendedprice"),
            discounted: ls.map(|l| net(l)).sum(),
            charge: ls.map(|l| net(l) * (1 + l.l_tax)).sum(),
            mean_quantity: ls.mean("l_quantity"),
            mean_price: ls.mean("l_extendedprice"),
            mean_discount: ls.mean("l_discount"),
            n: ls.len(),
        }, ["l_returnflag", "l_linestatus"]).sort(["flag", "status"])""",
        "flag status quantity base discounted charge mean_quantity mean_price mean_discount n",
        """SELECT l_returnflag, l_linestatus, sum(l_quantity), sum(l_extendedprice),
            sum(l_extendedprice * (1 - l_discount)),
            sum(l_extendedprice * (1 - l_discount) * (1 + l_tax)),
            avg(l_quantity), avg(l_extendedprice), avg(l_discount), count(*)
        FROM lineitem WHERE l_shipdate <= DATE '1998-09-02' GROUP BY 1, 2 ORDER BY 1, 2""",
    ),
    Query(
        "3",
        """let customers = Graph("customer").filter(|c| c.c_mktsegment == "BUILDING");
        let orders = Graph("orders").filter(|o| o.o_orderdate < "1995-03-15")
            .join(customers, #{key: ["o_custkey", "c_custkey"]});
        Graph("lineitem").filter(|l| l.l_shipdate > "1995-03-15")
            .join(orders, #{key: ["l_orderkey", "o_orderkey"]})
            .reduce(|ls| #{
                order: ls[0].l_orderkey,
                revenue: ls.map(|l| net(l)).sum(),
                date: ls[0].o_orderdate,
                priority: ls[0].o_shippriority,
            }, ["l_orderkey", "o_orderdate", "o_shippriority"])
            .sort(["revenue", "date"], #{reverse: [true, false]}).limit(10)""",
        "order revenue date priority",
        """SELECT l_orderkey, sum(l_extendedprice * (1 - l_discount)) AS revenue,
            o_orderdate::VARCHAR, o_shippriority
        FROM customer JOIN orders ON c_custkey = o_custkey JOIN lineitem ON l_orderkey = o_orderkey
        WHERE c_mktsegment = 'BUILDING'
            AND o_orderdate < DATE '1995-03-15' AND l_shipdate > DATE '1995-03-15'
        GROUP BY l_orderkey, o_orderdate, o_shippriority
        ORDER BY revenue DESC, o_orderdate LIMIT 10""",
    ),
    Query(
        "6",
        """Graph("lineitem")
            .filter(|l| l.l_shipdate >= "1994-01-01" && l.l_shipdate < "1995-01-01"
                && l.l_discount >= 0.05 && l.l_discount <= 0.07 && l.l_quantity < 24)
            .reduce(|ls| #{revenue: ls.map(|l| l.l_extendedprice * l.l_discount).sum()}, [])""",
        "revenue",
        """SELECT sum(l_extendedprice * l_discount) FROM lineitem
        WHERE l_shipdate >= DATE '1994-01-01' AND l_shipdate < DATE '1995-01-01'
            AND l_discount BETWEEN 0.05 AND 0.07 AND l_quantity < 24""",
    ),
    Query(
        "6 as a `fold`, with captured constants",
        """let year = 1996; let from = `${year}-01-01`; let to = `${year + 1}`; let least = 0.02;
        Graph("lineitem").filter(|l| from <= l.l_shipdate && l.l_shipdate < to)
            .filter(|l| l.l_discount > least && l.l_quantity < 10)
            .fold(|s, l| #{sum: s.sum + l.l_extendedprice * l.l_discount}, #{sum: 0.0})""",
        "sum",
        """SELECT sum(l_extendedprice * l_discount) FROM lineitem
        WHERE year(l_shipdate) = 1996 AND l_discount > 0.02 AND l_quantity < 10""",
    ),
    Query(
        "revenue by year and mode",
        """Graph("lineitem").filter(|l| l.l_shipmode in ["MAIL", "SHIP"])
            .filter(|l| l.l_commitdate < l.l_receiptdate)
            .map(|l| { l.year = year(l.l_shipdate); l })
            .reduce(|ls| #{
                year: ls[0].year, mode: ls[0].l_shipmode, revenue: ls.map(net).sum(),
            }, ["year", "l_shipmode"]).sort(["year", "mode"])""",
        "year mode revenue",
        """SELECT year(l_shipdate), l_shipmode, sum(l_extendedprice * (1 - l_discount))
        FROM lineitem WHERE l_shipmode IN ('MAIL', 'SHIP') AND l_commitdate < l_receiptdate
        GROUP BY 1, 2 ORDER BY 1, 2""",
    ),
    Query(
        "a range of the sorted key",
        """Graph("lineitem").filter(|l| l.l_orderkey >= 3_000_000 && l.l_orderkey < 3_100_000)
            .reduce(|ls| #{n: ls.len(), most: ls.max("l_extendedprice")}, [])""",
        "n most",
        """SELECT count(*), max(l_extendedprice) FROM lineitem
        WHERE l_orderkey >= 3000000 AND l_orderkey < 3100000""",
    ),
]


def compare(query: Query) -> None:
    inputs = ", ".join(f'{table}: "tpch-1/{table}.parquet"' for table in TABLES)
    cells = ", ".join(f"r.{name}" for name in query.columns.split())
    ours = rhaisin(
        "fn net(l) { l.l_extendedprice * (1 - l.l_discount) }",
        f"{query.graph}.run(#{{{inputs}}})",
        f"list(result).map(|r| [{cells}])",
    )
    theirs = peer(lambda: duckdb.execute(query.sql).fetchall(), plain)
    agree(query.name, ours, theirs)
    row([query.name, ms(ours), ms(theirs), ratio(ours, theirs)])


def run() -> None:
    generate(1)
    heading("TPC-H as `Graph` closures", "Query", "Rhaisin", "DuckDB", "Rhaisin ÷ DuckDB")
    for query in QUERIES:
        compare(query)
