"""Running a script in the interpreter, in portable code and in native code."""

import os
import re

SEEDS = range(int(os.environ.get("CLOSURE_SEEDS", 2)))


def shown(expression):
    return f"try {{ debug({expression}); }} catch (e) {{ debug(e); }}"


def calls(result, place):
    """What `:time` counted."""
    found = re.search(rf"([\d,]+) (closure calls? )?in {place}", result.stderr)
    return int(found[1].replace(",", "")) if found else 0


def first_difference(*outputs):
    """pytest's own comparison of such long lines takes minutes."""
    texts = ["\n".join(lines) for lines in outputs]
    start = max(0, len(os.path.commonprefix(texts)) - 100)
    return "\n".join(text[start : start + 300] for text in texts)


def compare_all_ways(rhaisin, setup, cases):
    """Gives the numbers of interpreted and of native calls when native code is always tried."""
    script = f":time\n{setup}\n" + "".join(f'{case} print("@@");\n' for case in cases)
    flags = ["--interpret", "--native=never", "--native=always"]
    judge, portable, native = results = [rhaisin.call(flag, stdin=script) for flag in flags]
    for result in results:
        assert result.returncode == 0, result.stderr
    # Rhai names closures anew in each process.
    outputs = (re.sub(r"anon\$\w+", "", result.stdout) for result in results)
    sections = ([part.split("\n") for part in output.split("@@\n")[:-1]] for output in outputs)
    for case, expected, *found in zip(cases, *sections, strict=True):
        for way, lines in zip(["portable", "native"], found, strict=True):
            same = lines == expected
            assert same, f"{way}: {case}\n{first_difference(lines, expected)}"
    assert calls(judge, "native code") == calls(portable, "native code") == 0
    # Otherwise portable code would only be compared with itself.
    assert calls(native, "native code") > 0
    return calls(native, "the interpreter"), calls(native, "native code")
