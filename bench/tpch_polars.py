"""The queries of `tpch.rhai` for Polars' lazy engine, with the same joins in the same order."""

from collections.abc import Callable
from datetime import date
from pathlib import Path

import polars as pl
from polars import LazyFrame, col

net = col("l_extendedprice") * (1 - col("l_discount"))
late = col("l_receiptdate") > col("l_commitdate")


def within(name: str, start: date, end: date) -> pl.Expr:
    return col(name).is_between(start, end, closed="left")


def join(left: LazyFrame, *others: tuple[LazyFrame, str, str]) -> LazyFrame:
    """Each other side comes with the left and the right keys."""
    for right, ours, theirs in others:
        left = left.join(right, left_on=ours.split(), right_on=theirs.split())
    return left


class Queries:
    def __init__(self, folder: Path, scale: int) -> None:
        self.folder, self.scale = folder, scale

    def query(self, number: int) -> LazyFrame:
        make: Callable[[], LazyFrame] = getattr(self, f"q{number}")
        return make()

    def t(self, name: str) -> LazyFrame:
        return pl.scan_parquet(self.folder / f"{name}.parquet")

    def nations_of(self, region: str) -> LazyFrame:
        one = self.t("region").filter(r_name=region)
        return join(self.t("nation"), (one, "n_regionkey", "r_regionkey"))

    def q1(self) -> LazyFrame:
        quantity, price = col("l_quantity"), col("l_extendedprice")
        return (
            self.t("lineitem")
            .filter(col("l_shipdate") <= date(1998, 9, 2))
            .group_by("l_returnflag", "l_linestatus")
            .agg(
                a=quantity.sum(),
                b=price.sum(),
                c=net.sum(),
                d=(net * (1 + col("l_tax"))).sum(),
                e=quantity.mean(),
                f=price.mean(),
                g=col("l_discount").mean(),
                h=pl.len(),
            )
            .sort("l_returnflag", "l_linestatus")
        )

    def q2(self) -> LazyFrame:
        cost, shown = col("ps_supplycost"), ["p_mfgr", "s_address", "s_phone", "s_comment"]
        return (
            join(
                self.t("part").filter(col("p_type").str.ends_with("BRASS"), p_size=15),
                (self.t("partsupp"), "p_partkey", "ps_partkey"),
                (self.t("supplier"), "ps_suppkey", "s_suppkey"),
                (self.nations_of("EUROPE"), "s_nationkey", "n_nationkey"),
            )
            .filter(cost == cost.min().over("p_partkey"))
            .select("s_acctbal", "s_name", "n_name", "p_partkey", *shown)
            .sort(-col("s_acctbal"), "n_name", "s_name", "p_partkey")
            .head(100)
        )

    def q3(self) -> LazyFrame:
        day = date(1995, 3, 15)
        return (
            join(
                self.t("customer").filter(c_mktsegment="BUILDING"),
                (self.t("orders"), "c_custkey", "o_custkey"),
                (self.t("lineitem"), "o_orderkey", "l_orderkey"),
            )
            .filter(col("o_orderdate") < day, col("l_shipdate") > day)
            .group_by("o_orderkey", "o_orderdate", "o_shippriority")
            .agg(revenue=net.sum())
            .select("o_orderkey", "revenue", "o_orderdate", "o_shippriority")
            .sort("revenue", "o_orderdate", descending=[True, False])
            .head(10)
        )

    def q4(self) -> LazyFrame:
        lines = self.t("lineitem").filter(late)
        return (
            self.t("orders")
            .filter(within("o_orderdate", date(1993, 7, 1), date(1993, 10, 1)))
            .join(lines, left_on="o_orderkey", right_on="l_orderkey", how="semi")
            .group_by("o_orderpriority")
            .len()
            .sort("o_orderpriority")
        )

    def q5(self) -> LazyFrame:
        return (
            join(
                self.nations_of("ASIA"),
                (self.t("customer"), "n_nationkey", "c_nationkey"),
                (self.t("orders"), "c_custkey", "o_custkey"),
                (self.t("lineitem"), "o_orderkey", "l_orderkey"),
                (self.t("supplier"), "l_suppkey n_nationkey", "s_suppkey s_nationkey"),
            )
            .filter(within("o_orderdate", date(1994, 1, 1), date(1995, 1, 1)))
            .group_by("n_name")
            .agg(revenue=net.sum())
            .sort("revenue", descending=True)
        )

    def q6(self) -> LazyFrame:
        return (
            self.t("lineitem")
            .filter(within("l_shipdate", date(1994, 1, 1), date(1995, 1, 1)))
            .filter(col("l_discount").is_between(0.05, 0.07), col("l_quantity") < 24)
            .select((col("l_extendedprice") * col("l_discount")).sum())
        )

    def q7(self) -> LazyFrame:
        nations = self.t("nation").filter(col("n_name").is_in(["FRANCE", "GERMANY"]))
        suppliers = join(self.t("supplier"), (nations, "s_nationkey", "n_nationkey"))
        return (
            join(
                self.t("customer"),
                (nations, "c_nationkey", "n_nationkey"),
                (self.t("orders"), "c_custkey", "o_custkey"),
                (self.t("lineitem"), "o_orderkey", "l_orderkey"),
                (suppliers.rename({"n_name": "supp_nation"}), "l_suppkey", "s_suppkey"),
            )
            .filter(within("l_shipdate", date(1995, 1, 1), date(1997, 1, 1)))
            .filter(col("supp_nation") != col("n_name"))
            .group_by("supp_nation", "n_name", year=col("l_shipdate").dt.year())
            .agg(revenue=net.sum())
            .sort("supp_nation", "n_name", "year")
        )

    def q8(self) -> LazyFrame:
        volume = net.cast(pl.Float64)
        return (
            join(
                self.t("part").filter(p_type="ECONOMY ANODIZED STEEL"),
                (self.t("lineitem"), "p_partkey", "l_partkey"),
                (self.t("supplier"), "l_suppkey", "s_suppkey"),
                (self.t("orders"), "l_orderkey", "o_orderkey"),
                (self.t("customer"), "o_custkey", "c_custkey"),
                (self.nations_of("AMERICA").select("n_nationkey"), "c_nationkey", "n_nationkey"),
                (self.t("nation"), "s_nationkey", "n_nationkey"),
            )
            .filter(within("o_orderdate", date(1995, 1, 1), date(1997, 1, 1)))
            .group_by(year=col("o_orderdate").dt.year())
            .agg(volume.filter(n_name="BRAZIL").sum() / volume.sum())
            .sort("year")
        )

    def q9(self) -> LazyFrame:
        return (
            join(
                self.t("part").filter(col("p_name").str.contains("green", literal=True)),
                (self.t("partsupp"), "p_partkey", "ps_partkey"),
                (self.t("supplier"), "ps_suppkey", "s_suppkey"),
                (self.t("lineitem"), "p_partkey ps_suppkey", "l_partkey l_suppkey"),
                (self.t("orders"), "l_orderkey", "o_orderkey"),
                (self.t("nation"), "s_nationkey", "n_nationkey"),
            )
            .group_by("n_name", year=col("o_orderdate").dt.year())
            .agg((net - col("ps_supplycost") * col("l_quantity")).sum())
            .sort("n_name", "year", descending=[False, True])
        )

    def q10(self) -> LazyFrame:
        details = ["c_acctbal", "n_name", "c_address", "c_phone", "c_comment"]
        return (
            join(
                self.t("customer"),
                (self.t("orders"), "c_custkey", "o_custkey"),
                (self.t("lineitem"), "o_orderkey", "l_orderkey"),
                (self.t("nation"), "c_nationkey", "n_nationkey"),
            )
            .filter(within("o_orderdate", date(1993, 10, 1), date(1994, 1, 1)), l_returnflag="R")
            .group_by("c_custkey", "c_name", *details)
            .agg(revenue=net.sum())
            .select("c_custkey", "c_name", "revenue", *details)
            .sort("revenue", descending=True)
            .head(20)
        )

    def q11(self) -> LazyFrame:
        value = col("value").cast(pl.Float64)
        return (
            join(
                self.t("partsupp"),
                (self.t("supplier"), "ps_suppkey", "s_suppkey"),
                (self.t("nation"), "s_nationkey", "n_nationkey"),
            )
            .filter(n_name="GERMANY")
            .group_by("ps_partkey")
            .agg(value=(col("ps_supplycost") * col("ps_availqty")).sum())
            .filter(value > value.sum() * 0.0001 / self.scale)
            .sort("value", "ps_partkey", descending=[True, False])
        )

    def q12(self) -> LazyFrame:
        urgent = col("o_orderpriority").is_in(["1-URGENT", "2-HIGH"])
        return (
            join(self.t("orders"), (self.t("lineitem"), "o_orderkey", "l_orderkey"))
            .filter(col("l_shipmode").is_in(["MAIL", "SHIP"]))
            .filter(late, col("l_shipdate") < col("l_commitdate"))
            .filter(within("l_receiptdate", date(1994, 1, 1), date(1995, 1, 1)))
            .group_by("l_shipmode")
            .agg(high=urgent.sum(), low=(~urgent).sum())
            .sort("l_shipmode")
        )

    def q13(self) -> LazyFrame:
        orders = self.t("orders").filter(~col("o_comment").str.contains("special.*requests"))
        return (
            self.t("customer")
            .join(orders, left_on="c_custkey", right_on="o_custkey", how="left")
            .group_by("c_custkey")
            .agg(c_count=col("o_orderkey").count())
            .group_by("c_count")
            .len()
            .sort("len", "c_count", descending=True)
        )

    def q14(self) -> LazyFrame:
        volume = net.cast(pl.Float64)
        return (
            join(self.t("lineitem"), (self.t("part"), "l_partkey", "p_partkey"))
            .filter(within("l_shipdate", date(1995, 9, 1), date(1995, 10, 1)))
            .select(
                100 * volume.filter(col("p_type").str.starts_with("PROMO")).sum() / volume.sum()
            )
        )

    def q15(self) -> LazyFrame:
        best = (
            self.t("lineitem")
            .filter(within("l_shipdate", date(1996, 1, 1), date(1996, 4, 1)))
            .group_by("l_suppkey")
            .agg(total=net.sum())
            .filter(col("total") == col("total").max())
        )
        return (
            join(self.t("supplier"), (best, "s_suppkey", "l_suppkey"))
            .select("s_suppkey", "s_name", "s_address", "s_phone", "total")
            .sort("s_suppkey")
        )

    def q16(self) -> LazyFrame:
        blamed = self.t("supplier").filter(col("s_comment").str.contains("Customer.*Complaints"))
        parts = self.t("part").filter(
            col("p_brand") != "Brand#45",
            ~col("p_type").str.starts_with("MEDIUM POLISHED"),
            col("p_size").is_in([49, 14, 23, 45, 19, 3, 36, 9]),
        )
        return (
            join(parts, (self.t("partsupp"), "p_partkey", "ps_partkey"))
            .join(blamed, left_on="ps_suppkey", right_on="s_suppkey", how="anti")
            .group_by("p_brand", "p_type", "p_size")
            .agg(n=col("ps_suppkey").n_unique())
            .sort("n", "p_brand", "p_type", "p_size", descending=[True, False, False, False])
        )

    def q17(self) -> LazyFrame:
        parts = self.t("part").filter(p_brand="Brand#23", p_container="MED BOX")
        return (
            join(parts, (self.t("lineitem"), "p_partkey", "l_partkey"))
            .filter(col("l_quantity") < 0.2 * col("l_quantity").mean().over("p_partkey"))
            .select(col("l_extendedprice").sum().cast(pl.Float64) / 7)
        )

    def q18(self) -> LazyFrame:
        sizes = self.t("lineitem").group_by("l_orderkey").agg(col("l_quantity").sum())
        return (
            join(
                self.t("orders"),
                (sizes.filter(col("l_quantity") > 300), "o_orderkey", "l_orderkey"),
                (self.t("customer"), "o_custkey", "c_custkey"),
            )
            .select(
                "c_name", "o_custkey", "o_orderkey", "o_orderdate", "o_totalprice", "l_quantity"
            )
            .sort("o_totalprice", "o_orderdate", descending=[True, False])
            .head(100)
        )

    def q19(self) -> LazyFrame:
        def kind(brand: int, size: str, containers: str, least: int, most: int) -> pl.Expr:
            return (
                (col("p_brand") == f"Brand#{brand}")
                & col("p_container").is_in([f"{size} {name}" for name in containers.split()])
                & col("l_quantity").is_between(least, least + 10)
                & col("p_size").is_between(1, most)
            )

        return (
            join(self.t("lineitem"), (self.t("part"), "l_partkey", "p_partkey"))
            .filter(col("l_shipmode").is_in(["AIR", "AIR REG"]), l_shipinstruct="DELIVER IN PERSON")
            .filter(
                kind(12, "SM", "CASE BOX PACK PKG", 1, 5)
                | kind(23, "MED", "BAG BOX PKG PACK", 10, 10)
                | kind(34, "LG", "CASE BOX PACK PKG", 20, 15)
            )
            .select(net.sum())
        )

    def q20(self) -> LazyFrame:
        shipped = (
            self.t("lineitem")
            .filter(within("l_shipdate", date(1994, 1, 1), date(1995, 1, 1)))
            .group_by("l_partkey", "l_suppkey")
            .agg(col("l_quantity").sum())
        )
        excess = join(
            self.t("part").filter(col("p_name").str.starts_with("forest")),
            (self.t("partsupp"), "p_partkey", "ps_partkey"),
            (shipped, "p_partkey ps_suppkey", "l_partkey l_suppkey"),
        ).filter(col("ps_availqty") > 0.5 * col("l_quantity"))
        canada = self.t("nation").filter(n_name="CANADA")
        return (
            join(self.t("supplier"), (canada, "s_nationkey", "n_nationkey"))
            .join(excess, left_on="s_suppkey", right_on="ps_suppkey", how="semi")
            .select("s_name", "s_address")
            .sort("s_name")
        )

    def q21(self) -> LazyFrame:
        waiting = (
            join(
                self.t("lineitem").filter(late),
                (self.t("supplier"), "l_suppkey", "s_suppkey"),
                (self.t("nation"), "s_nationkey", "n_nationkey"),
                (self.t("orders"), "l_orderkey", "o_orderkey"),
            )
            .filter(n_name="SAUDI ARABIA", o_orderstatus="F")
            .group_by("l_orderkey", "s_name")
            .len("count")
        )
        return (
            waiting.join(self.t("lineitem"), "l_orderkey")
            .group_by("l_orderkey", "s_name", "count")
            .agg(all=col("l_suppkey").n_unique(), late=col("l_suppkey").filter(late).n_unique())
            .filter(col("all") > 1, late=1)
            .group_by("s_name")
            .agg(col("count").sum())
            .sort("count", "s_name", descending=[True, False])
            .head(100)
        )

    def q22(self) -> LazyFrame:
        balance = col("c_acctbal")
        return (
            self.t("customer")
            .with_columns(code=col("c_phone").str.slice(0, 2))
            .filter(col("code").is_in(["13", "31", "23", "29", "30", "18", "17"]))
            .filter(balance > balance.filter(balance > 0).mean())
            .join(self.t("orders"), left_on="c_custkey", right_on="o_custkey", how="anti")
            .group_by("code")
            .agg(pl.len(), balance.sum())
            .sort("code")
        )
