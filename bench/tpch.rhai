// The 22 queries of TPC-H in row verbs, with the specification's validation parameters.

fn t(name) { read(`${global::FOLDER}/${name}.parquet`) }

fn net(l) { l.l_extendedprice * (1 - l.l_discount) }

fn on(left, right) { #{left_on: left, right_on: right} }

fn nations_of(region) {
    t("nation").join(t("region").filter(|r| r.r_name == region), on("n_regionkey", "r_regionkey"))
}

fn q1() {
    t("lineitem")
        .filter(|l| l.l_shipdate <= "1998-09-02")
        .group_by(["l_returnflag", "l_linestatus"])
        .summarize(|g| #{
            sum_qty: g.sum("l_quantity"),
            sum_base_price: g.sum("l_extendedprice"),
            sum_disc_price: g.sum(net),
            sum_charge: g.sum(|l| net(l) * (1 + l.l_tax)),
            avg_qty: g.mean("l_quantity"),
            avg_price: g.mean("l_extendedprice"),
            avg_disc: g.mean("l_discount"),
            count_order: g.len(),
        })
        .sort_by(["l_returnflag", "l_linestatus"])
}

fn q2() {
    t("part")
        .filter(|p| p.p_size == 15 && p.p_type.ends_with("BRASS"))
        .join(t("partsupp"), on("p_partkey", "ps_partkey"))
        .join(t("supplier"), on("ps_suppkey", "s_suppkey"))
        .join(nations_of("EUROPE"), on("s_nationkey", "n_nationkey"))
        .group_by("p_partkey")
        .filter(|r, g| r.ps_supplycost == g.min("ps_supplycost"))
        .select(["s_acctbal", "s_name", "n_name", "p_partkey", "p_mfgr", "s_address", "s_phone", "s_comment"])
        .sort_by(["s_acctbal", "n_name", "s_name", "p_partkey"], #{reverse: [true, false, false, false]})
        .head(100)
}

fn q3() {
    t("customer")
        .filter(|c| c.c_mktsegment == "BUILDING")
        .join(t("orders"), on("c_custkey", "o_custkey"))
        .join(t("lineitem"), on("o_orderkey", "l_orderkey"))
        .filter(|r| r.o_orderdate < "1995-03-15" && r.l_shipdate > "1995-03-15")
        .group_by(["l_orderkey", "o_orderdate", "o_shippriority"])
        .summarize(|g| #{revenue: g.sum(net)})
        .select(["l_orderkey", "revenue", "o_orderdate", "o_shippriority"])
        .sort_by(["revenue", "o_orderdate"], #{reverse: [true, false]})
        .head(10)
}

fn q4() {
    let late = t("lineitem").filter(|l| l.l_commitdate < l.l_receiptdate);
    t("orders")
        .filter(|o| o.o_orderdate >= "1993-07-01" && o.o_orderdate < "1993-10-01")
        .join(late, #{left_on: "o_orderkey", right_on: "l_orderkey", how: "semi"})
        .counts("o_orderpriority")
        .sort_by("o_orderpriority")
}

fn q5() {
    nations_of("ASIA")
        .join(t("customer"), on("n_nationkey", "c_nationkey"))
        .join(t("orders"), on("c_custkey", "o_custkey"))
        .join(t("lineitem"), on("o_orderkey", "l_orderkey"))
        .join(t("supplier"), on(["l_suppkey", "n_nationkey"], ["s_suppkey", "s_nationkey"]))
        .filter(|r| r.o_orderdate >= "1994-01-01" && r.o_orderdate < "1995-01-01")
        .group_by("n_name")
        .summarize(|g| #{revenue: g.sum(net)})
        .sort_by("revenue", #{reverse: true})
}

fn q6() {
    t("lineitem")
        .filter(|l| l.l_shipdate >= "1994-01-01" && l.l_shipdate < "1995-01-01")
        .filter(|l| l.l_discount >= 0.05 && l.l_discount <= 0.07 && l.l_quantity < 24)
        .summarize(|g| #{revenue: g.sum(|l| l.l_extendedprice * l.l_discount)})
}

fn q7() {
    let nations = t("nation").filter(|n| n.n_name in ["FRANCE", "GERMANY"]);
    let suppliers = t("supplier").join(nations, on("s_nationkey", "n_nationkey")).rename(#{n_name: "supp_nation"});
    t("customer")
        .join(nations, on("c_nationkey", "n_nationkey"))
        .join(t("orders"), on("c_custkey", "o_custkey"))
        .join(t("lineitem"), on("o_orderkey", "l_orderkey"))
        .join(suppliers, on("l_suppkey", "s_suppkey"))
        .filter(|r| r.l_shipdate >= "1995-01-01" && r.l_shipdate <= "1996-12-31" && r.supp_nation != r.n_name)
        .group_by(|r| #{supp_nation: r.supp_nation, cust_nation: r.n_name, l_year: year(r.l_shipdate)})
        .summarize(|g| #{revenue: g.sum(net)})
        .sort_by(["supp_nation", "cust_nation", "l_year"])
}

fn q8() {
    t("part")
        .filter(|p| p.p_type == "ECONOMY ANODIZED STEEL")
        .join(t("lineitem"), on("p_partkey", "l_partkey"))
        .join(t("supplier"), on("l_suppkey", "s_suppkey"))
        .join(t("orders"), on("l_orderkey", "o_orderkey"))
        .join(t("customer"), on("o_custkey", "c_custkey"))
        .join(nations_of("AMERICA").select("n_nationkey"), on("c_nationkey", "n_nationkey"))
        .join(t("nation"), on("s_nationkey", "n_nationkey"))
        .filter(|r| r.o_orderdate >= "1995-01-01" && r.o_orderdate <= "1996-12-31")
        .group_by(|r| #{o_year: year(r.o_orderdate)})
        .summarize(|g| #{mkt_share: g.filter(|r| r.n_name == "BRAZIL").sum(net) / g.sum(net)})
        .sort_by("o_year")
}

fn q9() {
    t("part")
        .filter(|p| p.p_name.contains("green"))
        .join(t("partsupp"), on("p_partkey", "ps_partkey"))
        .join(t("supplier"), on("ps_suppkey", "s_suppkey"))
        .join(t("lineitem"), on(["p_partkey", "ps_suppkey"], ["l_partkey", "l_suppkey"]))
        .join(t("orders"), on("l_orderkey", "o_orderkey"))
        .join(t("nation"), on("s_nationkey", "n_nationkey"))
        .group_by(|r| #{nation: r.n_name, o_year: year(r.o_orderdate)})
        .summarize(|g| #{sum_profit: g.sum(|r| net(r) - r.ps_supplycost * r.l_quantity)})
        .sort_by(["nation", "o_year"], #{reverse: [false, true]})
}

fn q10() {
    t("customer")
        .join(t("orders"), on("c_custkey", "o_custkey"))
        .join(t("lineitem"), on("o_orderkey", "l_orderkey"))
        .join(t("nation"), on("c_nationkey", "n_nationkey"))
        .filter(|r| r.o_orderdate >= "1993-10-01" && r.o_orderdate < "1994-01-01" && r.l_returnflag == "R")
        .group_by(["c_custkey", "c_name", "c_acctbal", "c_phone", "n_name", "c_address", "c_comment"])
        .summarize(|g| #{revenue: g.sum(net)})
        .select(["c_custkey", "c_name", "revenue", "c_acctbal", "n_name", "c_address", "c_phone", "c_comment"])
        .top(20, "revenue")
}

fn q11() {
    t("partsupp")
        .join(t("supplier"), on("ps_suppkey", "s_suppkey"))
        .join(t("nation"), on("s_nationkey", "n_nationkey"))
        .filter(|r| r.n_name == "GERMANY")
        .group_by("ps_partkey")
        .summarize(|g| #{value: g.sum(|r| r.ps_supplycost * r.ps_availqty)})
        .filter(|r, g| r.value > g.sum("value") * 0.0001 / global::SCALE)
        .sort_by(["value", "ps_partkey"], #{reverse: [true, false]})
}

fn q12() {
    let urgent = |o| o.o_orderpriority in ["1-URGENT", "2-HIGH"];
    t("orders")
        .join(t("lineitem"), on("o_orderkey", "l_orderkey"))
        .filter(|l| l.l_shipmode in ["MAIL", "SHIP"])
        .filter(|l| l.l_commitdate < l.l_receiptdate && l.l_shipdate < l.l_commitdate)
        .filter(|l| l.l_receiptdate >= "1994-01-01" && l.l_receiptdate < "1995-01-01")
        .group_by("l_shipmode")
        .summarize(|g| #{high_line_count: g.count(urgent), low_line_count: g.len() - g.count(urgent)})
        .sort_by("l_shipmode")
}

fn q13() {
    let complaint = regex("special.*requests");
    let orders = t("orders").filter(|o| !complaint.is_match(o.o_comment));
    t("customer")
        .join(orders, #{left_on: "c_custkey", right_on: "o_custkey", how: "left"})
        .group_by("c_custkey")
        .summarize(|g| #{c_count: g.count("o_orderkey")})
        .counts("c_count")
        .sort_by(["count", "c_count"], #{reverse: true})
}

fn q14() {
    t("lineitem")
        .join(t("part"), on("l_partkey", "p_partkey"))
        .filter(|l| l.l_shipdate >= "1995-09-01" && l.l_shipdate < "1995-10-01")
        .summarize(|g| #{promo_revenue: 100 * g.filter(|r| r.p_type.starts_with("PROMO")).sum(net) / g.sum(net)})
}

fn q15() {
    let best = t("lineitem")
        .filter(|l| l.l_shipdate >= "1996-01-01" && l.l_shipdate < "1996-04-01")
        .group_by("l_suppkey")
        .summarize(|g| #{total_revenue: g.sum(net)})
        .filter(|r, g| r.total_revenue == g.max("total_revenue"));
    t("supplier")
        .join(best, on("s_suppkey", "l_suppkey"))
        .select(["s_suppkey", "s_name", "s_address", "s_phone", "total_revenue"])
        .sort_by("s_suppkey")
}

fn q16() {
    let complaint = regex("Customer.*Complaints");
    let blamed = t("supplier").filter(|s| complaint.is_match(s.s_comment));
    t("part")
        .filter(|p| p.p_brand != "Brand#45" && !p.p_type.starts_with("MEDIUM POLISHED"))
        .filter(|p| p.p_size in [49, 14, 23, 45, 19, 3, 36, 9])
        .join(t("partsupp"), on("p_partkey", "ps_partkey"))
        .join(blamed, #{left_on: "ps_suppkey", right_on: "s_suppkey", how: "anti"})
        .group_by(["p_brand", "p_type", "p_size"])
        .summarize(|g| #{supplier_cnt: g.count_distinct("ps_suppkey")})
        .sort_by(["supplier_cnt", "p_brand", "p_type", "p_size"], #{reverse: [true, false, false, false]})
}

fn q17() {
    t("part")
        .filter(|p| p.p_brand == "Brand#23" && p.p_container == "MED BOX")
        .join(t("lineitem"), on("p_partkey", "l_partkey"))
        .group_by("p_partkey")
        .filter(|r, g| r.l_quantity < 0.2 * g.mean("l_quantity"))
        .summarize(|g| #{avg_yearly: g.sum("l_extendedprice") / 7.0})
}

fn q18() {
    let large = t("lineitem").group_by("l_orderkey").sum("l_quantity").filter(|o| o.l_quantity > 300);
    t("orders")
        .join(large, on("o_orderkey", "l_orderkey"))
        .join(t("customer"), on("o_custkey", "c_custkey"))
        .select(["c_name", "c_custkey", "o_orderkey", "o_orderdate", "o_totalprice", "l_quantity"])
        .sort_by(["o_totalprice", "o_orderdate"], #{reverse: [true, false]})
        .head(100)
}

fn q19() {
    t("lineitem")
        .join(t("part"), on("l_partkey", "p_partkey"))
        .filter(|r| r.l_shipmode in ["AIR", "AIR REG"] && r.l_shipinstruct == "DELIVER IN PERSON")
        .filter(|r| r.p_brand == "Brand#12" && r.p_container in ["SM CASE", "SM BOX", "SM PACK", "SM PKG"]
                && r.l_quantity >= 1 && r.l_quantity <= 11 && r.p_size in 1..=5
            || r.p_brand == "Brand#23" && r.p_container in ["MED BAG", "MED BOX", "MED PKG", "MED PACK"]
                && r.l_quantity >= 10 && r.l_quantity <= 20 && r.p_size in 1..=10
            || r.p_brand == "Brand#34" && r.p_container in ["LG CASE", "LG BOX", "LG PACK", "LG PKG"]
                && r.l_quantity >= 20 && r.l_quantity <= 30 && r.p_size in 1..=15)
        .summarize(|g| #{revenue: g.sum(net)})
}

fn q20() {
    let shipped = t("lineitem")
        .filter(|l| l.l_shipdate >= "1994-01-01" && l.l_shipdate < "1995-01-01")
        .group_by(["l_partkey", "l_suppkey"])
        .sum("l_quantity");
    let excess = t("part")
        .filter(|p| p.p_name.starts_with("forest"))
        .join(t("partsupp"), on("p_partkey", "ps_partkey"))
        .join(shipped, on(["ps_partkey", "ps_suppkey"], ["l_partkey", "l_suppkey"]))
        .filter(|r| r.ps_availqty > 0.5 * r.l_quantity);
    t("supplier")
        .join(t("nation").filter(|n| n.n_name == "CANADA"), on("s_nationkey", "n_nationkey"))
        .join(excess, #{left_on: "s_suppkey", right_on: "ps_suppkey", how: "semi"})
        .select(["s_name", "s_address"])
        .sort_by("s_name")
}

fn q21() {
    let late = |l| l.l_receiptdate > l.l_commitdate;
    let waiting = t("lineitem")
        .filter(late)
        .join(t("supplier"), on("l_suppkey", "s_suppkey"))
        .join(t("nation"), on("s_nationkey", "n_nationkey"))
        .join(t("orders"), on("l_orderkey", "o_orderkey"))
        .filter(|r| r.n_name == "SAUDI ARABIA" && r.o_orderstatus == "F")
        .counts(["l_orderkey", "s_name"]);
    waiting
        .join(t("lineitem"), #{on: "l_orderkey"})
        .group_by(["l_orderkey", "s_name", "count"])
        .summarize(|g| #{all: g.count_distinct("l_suppkey"), late: g.filter(late).count_distinct("l_suppkey")})
        .filter(|o| o.all > 1 && o.late == 1)
        .group_by("s_name")
        .sum("count")
        .sort_by(["count", "s_name"], #{reverse: [true, false]})
        .head(100)
}

fn q22() {
    t("customer")
        .derive(|c| #{cntrycode: c.c_phone.sub_string(0, 2)})
        .filter(|c| c.cntrycode in ["13", "31", "23", "29", "30", "18", "17"])
        .filter(|c, g| c.c_acctbal > g.filter(|c| c.c_acctbal > 0).mean("c_acctbal"))
        .join(t("orders"), #{left_on: "c_custkey", right_on: "o_custkey", how: "anti"})
        .group_by("cntrycode")
        .summarize(|g| #{numcust: g.len(), totacctbal: g.sum("c_acctbal")})
        .sort_by("cntrycode")
}

// Some of them written in other ways: from the largest table, or a statement at a time.

fn q3_from_lineitem() {
    t("lineitem")
        .join(t("orders"), on("l_orderkey", "o_orderkey"))
        .join(t("customer"), on("o_custkey", "c_custkey"))
        .filter(|r| r.c_mktsegment == "BUILDING" && r.o_orderdate < "1995-03-15" && r.l_shipdate > "1995-03-15")
        .derive(|r| #{revenue: net(r)})
        .group_by(["l_orderkey", "o_orderdate", "o_shippriority"])
        .sum("revenue")
        .top(10, "revenue")
        .select(["l_orderkey", "revenue", "o_orderdate", "o_shippriority"])
}

fn q5_by_statements() {
    let rows = t("lineitem").join(t("orders"), on("l_orderkey", "o_orderkey"));
    rows = rows.join(t("customer"), on("o_custkey", "c_custkey"));
    rows = rows.join(t("supplier"), on("l_suppkey", "s_suppkey"));
    rows = rows.join(nations_of("ASIA"), on("s_nationkey", "n_nationkey"));
    rows = rows.filter(|r| r.c_nationkey == r.s_nationkey && year(r.o_orderdate) == 1994);
    let totals = rows.group_by("n_name").sum(net);
    totals.sort_by("sum", #{reverse: true})
}

fn q9_from_lineitem() {
    t("lineitem")
        .join(t("part"), on("l_partkey", "p_partkey"))
        .join(t("partsupp"), on(["l_partkey", "l_suppkey"], ["ps_partkey", "ps_suppkey"]))
        .join(t("orders"), on("l_orderkey", "o_orderkey"))
        .join(t("supplier"), on("l_suppkey", "s_suppkey"))
        .join(t("nation"), on("s_nationkey", "n_nationkey"))
        .filter(|r| "green" in r.p_name)
        .map(|r| #{nation: r.n_name, year: r.o_orderdate.year(), profit: net(r) - r.ps_supplycost * r.l_quantity})
        .group_by(["nation", "year"])
        .sum("profit")
        .sort_by(["nation", "year"], #{reverse: [false, true]})
}

fn q14_with_a_branch() {
    let month = t("lineitem").filter(|l| floor_time(l.l_shipdate, "month") == "1995-09-01");
    let totals = t("part")
        .join(month, on("p_partkey", "l_partkey"))
        .derive(|r| #{promo: if r.p_type.starts_with("PROMO") { net(r) } else { 0.0 }, all: net(r)})
        .sum(["promo", "all"]);
    to_rows([100 * totals.promo / totals.all])
}
