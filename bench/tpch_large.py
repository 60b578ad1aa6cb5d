"""TPC-H at scale 10 under a budget of 1 GB, beside the same at scale 1."""

from harness import agree, heading, ms, ratio, row
from tpch import NUMBERS, generate, in_duckdb, ours


def run() -> None:
    generate(1)
    generate(10)
    heading("TPC-H at scale 10", "Query", "Scale 1", "Scale 10 in 1 GB", "Ratio")
    small_total = large_total = 0.0
    for number in NUMBERS:
        small, large = ours(f"q{number}", 1), ours(f"q{number}", 10, 2, ("--memory=1GB",))
        agree(f"q{number}", in_duckdb(number, 1), large)
        row([str(number), ms(small), ms(large), ratio(large, small)])
        small_total, large_total = small_total + small.seconds, large_total + large.seconds
    row(["all", f"{small_total:.2f} s", f"{large_total:.1f} s", f"{large_total / small_total:.3g}"])
