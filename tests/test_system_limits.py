"""The limits that batch schedulers, JupyterHub and containers set."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="sets limits as Linux does")

ROWS = "let b = blob(100000); parallelize(0..12000).map_values(|v| b)"
GROWING = "let all = []; loop { all.push(blob(1000000)); }"


@pytest.mark.parametrize("flag", ["-v", "-d"])
def test_work_spills_and_a_runaway_is_stopped_under_a_ulimit(rhaisin, flag):
    rhaisin.command = ["sh", "-c", f'ulimit {flag} 1100000; exec "$@"', "sh", *rhaisin.command]
    assert rhaisin.value(f"{ROWS}.aggregate(0, |n, v| n + v.len(), |a, b| a + b)") == 1.2e9
    assert rhaisin.value(f"let t = {{ {ROWS} }};\nt.count()") == 12000
    assert "out of memory" in rhaisin.error(GROWING)
    assert "calls nest too deeply" in rhaisin.error("fn f(n) { f(n + 1) + 1 } f(0)")


def test_the_limit_of_a_parent_cgroup_counts(rhaisin):
    """The process sees files of ours in the place of the system's."""
    private = ["unshare", "--map-root-user", "--mount"]
    if subprocess.run([*private, "true"], check=False).returncode:
        pytest.skip("needs a mount namespace")
    for group, limit in {"": "max", "hub/": "300000000", "hub/user/": "max"}.items():
        rhaisin.write(f"groups/{group}memory.max", limit)
        rhaisin.write(f"groups/{group}memory.current", "0")
        rhaisin.write(f"groups/{group}memory.stat", "anon 0\nfile 0\n")
    rhaisin.write("cgroup", "0::/hub/user\n")
    rhaisin.write("mountinfo", f"1 0 0:1 / {rhaisin.folder}/groups rw - cgroup2 cgroup2 rw\n")
    script = 'for f in cgroup mountinfo; do mount --bind $f /proc/$$/$f; done; exec "$@"'
    rhaisin.command = [*private, "sh", "-ec", script, "sh", *rhaisin.command]
    assert "past 200.0 MB" in rhaisin.error(GROWING)
