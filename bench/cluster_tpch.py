"""Four queries of TPC-H from Parquet on one local Spark cluster: in row verbs, and in Spark SQL."""

import re

import spark
from harness import Timing, agree, heading, ms, peer, ratio, row
from pyspark.sql import SparkSession
from tpch import SQL, VERBS, generate, ours, plain

NUMBERS = [1, 3, 6, 18]
SCALE = 1


def in_spark_sql(session: SparkSession, number: int) -> Timing:
    return peer(lambda: [tuple(found) for found in session.sql(SQL[number - 1]).collect()], plain)


def run() -> None:
    spark.prepare()
    folder = generate(SCALE)
    with spark.session() as session:
        for path in folder.iterdir():
            table = session.read.parquet(str(path))
            if path.stem == "lineitem":
                table = table.selectExpr("*", "l_extendedprice * (1 - l_discount) AS net")
            table.createTempView(path.stem)
        theirs = {number: in_spark_sql(session, number) for number in NUMBERS}
    heading("TPC-H on a cluster", "Query", "Rhaisin", "Spark SQL", "Spark SQL ÷ Rhaisin")
    others = [
        (name, int(n)) for name, n in re.findall(r"fn (q(\d+)_\w+)", VERBS) if int(n) in NUMBERS
    ]
    for name, number in [(f"q{number}", number) for number in NUMBERS] + others:
        own = ours(name, SCALE, setup=spark.INIT)
        # Spark rounds a mean of decimals to six places.
        agree(name, theirs[number], own, tolerance=1e-4)
        row([name[1:].replace("_", " "), ms(own), ms(theirs[number]), ratio(theirs[number], own)])
