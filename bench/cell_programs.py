"""The programs of `cells.rhai`, in functions, where CPython's variables are quickest."""

from collections.abc import Callable
from math import sqrt
from typing import Any

Tree = dict[str, Any] | None


def n_body() -> float:
    bodies = [
        {"x": k, "y": k * k / 4, "z": -k, "vx": 0.0, "vy": k / 9, "vz": 0.1, "mass": 1 + k}
        for k in map(float, range(5))
    ]
    for _ in range(100_000):
        for i, a in enumerate(bodies):
            for b in bodies[i + 1 :]:
                dx, dy, dz = a["x"] - b["x"], a["y"] - b["y"], a["z"] - b["z"]
                square = dx * dx + dy * dy + dz * dz + 0.01
                pull = 0.001 / (square * sqrt(square))
                a["vx"] -= dx * b["mass"] * pull
                a["vy"] -= dy * b["mass"] * pull
                a["vz"] -= dz * b["mass"] * pull
                b["vx"] += dx * a["mass"] * pull
                b["vy"] += dy * a["mass"] * pull
                b["vz"] += dz * a["mass"] * pull
        for a in bodies:
            a["x"] += 0.001 * a["vx"]
            a["y"] += 0.001 * a["vy"]
            a["z"] += 0.001 * a["vz"]
    return bodies[0]["x"]


def sieve() -> int:
    n, count = 3_000_000, 0
    is_prime = [True] * (n + 1)
    for p in range(2, n + 1):
        if is_prime[p]:
            count += 1
            for multiple in range(2 * p, n + 1, p):
                is_prime[multiple] = False
    return count


def fib(n: int = 34) -> int:
    return n if n < 2 else fib(n - 1) + fib(n - 2)


def entry(i: int, j: int) -> float:
    return 1.0 / ((i + j) * (i + j + 1) // 2 + i + 1)


def times_matrix(u: list[float], is_transposed: bool) -> list[float]:
    v = []
    for i in range(len(u)):
        total = 0.0
        for j in range(len(u)):
            total += u[j] * (entry(j, i) if is_transposed else entry(i, j))
        v.append(total)
    return v


def spectral_norm() -> float:
    u = v = [1.0] * 400
    for _ in range(10):
        v = times_matrix(times_matrix(u, False), True)
        u = times_matrix(times_matrix(v, False), True)
    return sqrt(sum(a * b for a, b in zip(u, v, strict=True)) / sum(b * b for b in v))


def collatz() -> int:
    steps = 0
    for n in range(1, 100_000):
        while n != 1:
            n = n // 2 if n % 2 == 0 else 3 * n + 1
            steps += 1
    return steps


def subsequence() -> int:
    n = 1500
    a, b = [i * i % 7 for i in range(n)], [i * i * i % 5 for i in range(n)]
    grid = [[0] * (n + 1) for _ in range(n + 1)]
    for i in range(1, n + 1):
        for j in range(1, n + 1):
            if a[i - 1] == b[j - 1]:
                grid[i][j] = grid[i - 1][j - 1] + 1
            else:
                grid[i][j] = max(grid[i - 1][j], grid[i][j - 1])
    return grid[n][n]


def product() -> float:
    n, c = 200, []
    a = [[float(i * j % 11) for j in range(n)] for i in range(n)]
    b = [[float(i + j % 7) for j in range(n)] for i in range(n)]
    for i in range(n):
        row = []
        for j in range(n):
            total = 0.0
            for k in range(n):
                total += a[i][k] * b[k][j]
            row.append(total)
        c.append(row)
    return c[n - 1][n - 1] + c[3][5]


def strings() -> int:
    text, total = "", 0
    for i in range(1_000_000):
        text += f"item {i % 1000}, "
    for part in text.split(", "):
        if part.endswith("7"):
            total += len(part.upper())
    return total


def counting() -> int:
    counts: dict[str, int] = {}
    for i in range(2_000_000):
        word = f"w{i * i % 5003}"
        counts[word] = counts.get(word, 0) + 1
    return len(counts) + counts["w1"]


def maps() -> float:
    rows: list[dict[str, Any]] = [
        {"id": i, "price": i % 100 * 0.5, "kind": f"k{i % 7}"} for i in range(500_000)
    ]
    total = 0.0
    for least in range(5):
        kept = [r for r in rows if r["price"] > least and r["kind"] != "k3"]
        total += sum(r["total"] for r in [{"id": r["id"], "total": r["price"] * 2} for r in kept])
    return total


def sorting() -> int:
    rows = [{"id": i, "score": i * 7919 % 100_003} for i in range(200_000)]
    rows.sort(key=lambda r: r["score"])
    return rows[1000]["id"]


def build(depth: int) -> dict[str, Any]:
    if depth == 0:
        return {"left": None, "right": None}
    return {"left": build(depth - 1), "right": build(depth - 1)}


def size(tree: dict[str, Any]) -> int:
    return 1 if tree["left"] is None else 1 + size(tree["left"]) + size(tree["right"])


def add(tree: Tree, key: int) -> Tree:
    if tree is None:
        return {"key": key, "left": None, "right": None}
    side = "left" if key < tree["key"] else "right"
    tree[side] = add(tree[side], key)
    return tree


def height(tree: Tree) -> int:
    return 0 if tree is None else 1 + max(height(tree["left"]), height(tree["right"]))


def search_tree() -> int:
    tree, key = None, 1
    for _ in range(200_000):
        key = key * 48271 % 2147483647
        tree = add(tree, key)
    return height(tree)


PROGRAMS: dict[str, Callable[[], Any]] = {
    "n-body": n_body,
    "a sieve": sieve,
    "Fibonacci": fib,
    "spectral norm": spectral_norm,
    "a `while` loop": collatz,
    "a common subsequence": subsequence,
    "a matrix product": product,
    "building strings": strings,
    "counting in a map": counting,
    "an array of maps": maps,
    "sorting maps": sorting,
    "binary trees": lambda: sum(size(build(15)) for _ in range(20)),
    "a search tree": search_tree,
}
