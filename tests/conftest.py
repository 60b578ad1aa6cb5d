"""The fixtures that run the built program."""

import json
import os
import re
import subprocess
from pathlib import Path

import pandas as pd
import pytest
import spark
from kernel_client import Kernel
from lab import Notebook, browse, serve, write_notebook
from scripts import Scripts

ROOT = Path(__file__).parent.parent
FLIGHTS = ROOT / "notebooks/data/flights.csv.gz"
BINARY = Path(os.environ.get("RHAISIN_BINARY", ROOT / "target/debug/rhaisin"))

# No result may depend on any of these.
MODES = {
    "default": [],
    "interpreted": ["--interpret"],
    "native": ["--native=always"],
    "one-thread": ["--threads=1"],
    "no-memory": ["--memory=1KB", "--threads=3"],
}


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """If `MAY_SKIP` is set, a test fails unless that names its reason for being skipped."""
    report = yield
    if report.skipped and "MAY_SKIP" in os.environ:
        reason = report.longrepr[2].removeprefix("Skipped: ")
        if reason not in os.environ["MAY_SKIP"].split(";"):
            report.outcome, report.longrepr = "failed", f"the test was skipped: {reason}"
    return report


class Rhaisin(Scripts):
    """Runs the binary in a folder of its own, with a data folder of its own."""

    def __init__(self, folder, flags=()):
        self.folder = folder
        self.command = [str(BINARY), *flags]
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(("RHAISIN_", "AWS_"))}
        self.env |= {"RHAISIN_DATA_DIR": str(folder / "data"), "TERM": "xterm-256color"}
        self.env.pop("NO_COLOR", None)
        self.env.pop("COLUMNS", None)

    def call(self, *arguments, stdin=""):
        return subprocess.run(
            [*self.command, *map(str, arguments)],
            input=stdin,
            capture_output=True,
            text=True,
            cwd=self.folder,
            env=self.env,
            timeout=300,
            check=False,
        )

    def start(self, *arguments, stdin=None):
        pipes = {"stdin": stdin, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([*self.command, *arguments], cwd=self.folder, env=self.env, **pipes)

    def run(self, code, *flags):
        result = self.call(*flags, stdin=code)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def rows(self, call):
        """The rows of a reader's result, and the notes on them."""
        result = self.call("-e", f"print(to_json(list(to_rows({call}))))")
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout), result.stderr

    def error(self, code, *flags):
        result = self.call(*flags, stdin=code)
        assert result.returncode == 1, (result.returncode, result.stdout, result.stderr)
        assert "internal error" not in result.stderr
        return result.stderr


def literal(value):
    """A Python value as Rhai source."""
    if value is None:
        return "()"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(literal, value)) + "]"
    if isinstance(value, dict):
        return "#{" + ", ".join(f"{literal(k)}: {literal(v)}" for k, v in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)


@pytest.fixture
def rhaisin(tmp_path):
    return Rhaisin(tmp_path)


@pytest.fixture(params=MODES)
def any_mode(request, tmp_path):
    return Rhaisin(tmp_path, MODES[request.param])


@pytest.fixture(params=["standalone", "cluster"])
def both_modes(request):
    return request.getfixturevalue("cluster" if request.param == "cluster" else "rhaisin")


@pytest.fixture(params=[*MODES, "cluster"])
def anywhere(request, tmp_path):
    if request.param == "cluster":
        return request.getfixturevalue("cluster")
    return Rhaisin(tmp_path, MODES[request.param])


@pytest.fixture(scope="session")
def spark_kernel(jupyter_path, tmp_path_factory):
    rhaisin, folder = Rhaisin(tmp_path_factory.mktemp("spark")), tmp_path_factory.mktemp("scripts")
    kernel = Kernel(folder, rhaisin.env | spark.environment(rhaisin.folder))
    yield kernel, folder
    kernel.close()


@pytest.fixture
def cluster(spark_kernel, tmp_path):
    return spark.OnCluster(*spark_kernel, tmp_path / "store")


@pytest.fixture(scope="session")
def jupyter_path(tmp_path_factory):
    """Installs the kernelspec where this process and its children find it."""
    prefix = tmp_path_factory.mktemp("jupyter")
    installer = Rhaisin(prefix)
    data = installer.env.pop("RHAISIN_DATA_DIR")
    installed = installer.call("install", "--prefix", prefix)
    assert installed.returncode == 0, installed.stderr
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JUPYTER_PATH", str(prefix / "share/jupyter"))
        patch.setenv("JUPYTER_RUNTIME_DIR", str(prefix / "runtime"))
        patch.setenv("RHAISIN_DATA_DIR", data)
        yield prefix


@pytest.fixture
def open_kernel(jupyter_path, rhaisin):
    """Starts kernels that share the folders of `rhaisin`."""
    kernels = []

    def open_one(**options):
        kernels.append(Kernel(rhaisin.folder, rhaisin.env, **options))
        return kernels[-1]

    yield open_one
    for kernel in kernels:
        kernel.close()


@pytest.fixture
def kernel(open_kernel):
    return open_kernel()


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    rhaisin = Rhaisin(tmp_path_factory.mktemp("lab"))
    with serve(rhaisin) as server, browse(height=2000) as page:
        yield rhaisin.folder, server, page


@pytest.fixture
def open_notebook(lab, request):
    folder, server, page = lab

    def open_one(*cells):
        name = re.sub(r"\W", "", request.node.name) + ".ipynb"
        write_notebook(folder / name, *cells)
        notebook = Notebook(page, server, name)
        notebook.path = folder / name
        return notebook

    return open_one


@pytest.fixture(scope="session")
def flights():
    return pd.read_csv(FLIGHTS)
