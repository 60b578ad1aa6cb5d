"""A standalone Spark on three hosts of this machine, each a network namespace.

The head has the master, the object store and the driver. The two workers reach it over a bridge,
and see neither this project's folder with its Python environment nor the driver's folders. All of
it ends with this process. `python tests/hosts.py` starts the hosts, and a prompt on the head.
"""

import importlib.util
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import seaweed
from spark import QUICK_JAVA

ROOT = Path(__file__).parent.parent
HEAD = "10.77.0.1"
WORKERS = ["10.77.0.2", "10.77.0.3"]
MASTER = f"spark://{HEAD}:7077"
S3_PORT = 8333
# The first process of a namespace takes all others with it, and this one ends with its input.
NEW_PROCESSES = ["unshare", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]


def are_possible():
    trial = "ip link add eth0 type veth peer name eth1 && ip link add bridge0 type bridge"
    command = ["unshare", "--map-root-user", "--net", *NEW_PROCESSES, "sh", "-c", trial]
    tools = all(map(shutil.which, ["unshare", "nsenter", "ip"]))
    return tools and subprocess.run(command, capture_output=True, check=False).returncode == 0


def mac(address):
    """A host keeps its hardware address, or the others lose it until their ARP caches expire.

    Left to itself, a bridge takes that of one of its ports, and another when that port goes.
    """
    return "02:00:" + ":".join(f"{int(byte):02x}" for byte in address.split("."))


class Hosts:
    def __init__(self, folder):
        self.folder, self.private, self.workers, self.servers = folder, folder / "driver", {}, []
        self.pyspark = Path(importlib.util.find_spec("pyspark").origin).parent
        for name in ("driver", "spark", "bin"):
            (folder / name).mkdir()
        (folder / "bin/python3").symlink_to(Path(sys.executable).resolve())
        self.head = self.spawn(["unshare", "--map-root-user", "--net"], "true", "head")
        self.on_head = [
            "nsenter",
            f"--target={self.head.pid}",
            "--user",
            "--net",
            "--preserve-credentials",
        ]
        self.shell(f"""ip link set lo up; ip link add bridge0 address {mac(HEAD)} type bridge
            ip address add {HEAD}/24 dev bridge0; ip link set bridge0 up""")

    def __enter__(self):
        try:
            weed = seaweed.server(
                self.folder / "weed", HEAD, range(S3_PORT, S3_PORT + len(seaweed.PORTS))
            )
            main = "org.apache.spark.deploy.master.Master"
            master = f"{self.pyspark}/bin/spark-class {main} --host {HEAD}"
            for name, command in [("s3", shlex.join(weed)), ("master", master)]:
                env = self.spark_environment(HEAD, self.pyspark)
                self.servers.append(
                    self.spawn([*self.on_head, *NEW_PROCESSES], f"({command} &)", name, env)
                )
            for address in WORKERS:
                self.start(address)
            self.python(f"import seaweed; seaweed.wait_for_client('http://{HEAD}:{S3_PORT}')")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for process in [*self.workers.values(), *self.servers, self.head]:
            process.communicate()

    def spawn(self, launcher, script, name, env=None):
        """Runs a script, and then waits for the end of its input."""
        with open(self.folder / f"{name}.log", "a") as log:
            process = subprocess.Popen(
                [*launcher, "sh", "-ec", f"{{ {script}\n}} >&2; echo; exec cat"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                cwd=self.folder,
                env=env,
                start_new_session=True,
            )
        assert process.stdout.readline(), (self.folder / f"{name}.log").read_text()
        return process

    def shell(self, script):
        subprocess.run([*self.on_head, "sh", "-ec", script], check=True)

    def python(self, code):
        """Runs on the head, where it can reach the object store."""
        command = [*self.on_head, sys.executable, "-c", code]
        return subprocess.run(
            command, cwd=ROOT / "tests", check=True, stdout=subprocess.PIPE, text=True
        ).stdout

    def spark_environment(self, address, home):
        tools = os.pathsep.join(
            map(
                str,
                [self.folder / "bin", Path(shutil.which("java")).parent, "/usr/sbin", os.defpath],
            )
        )
        names = {
            "SPARK_LOCAL_IP": address,
            "SPARK_LOCAL_HOSTNAME": address,
            "SPARK_HOME": str(home),
        }
        return names | {
            "PATH": tools,
            "JAVA_TOOL_OPTIONS": QUICK_JAVA,
            "SPARK_DAEMON_MEMORY": "256m",
            "LANG": "C.UTF-8",
        }

    def start(self, address):
        """A worker starts with an empty disk."""
        link, home, disk = self.link(address), self.folder / "spark", self.folder / "bin/disk"
        disk.mkdir(exist_ok=True)
        worker = f"""ip link set lo up; ip address add {address}/24 dev eth0; ip link set eth0 up
            {home}/bin/spark-class org.apache.spark.deploy.worker.Worker {MASTER} \
                --host {address} --cores 1 --memory 1g --work-dir {disk}/work"""
        script = f"""mount --bind {self.pyspark} {home}
            for hidden in {self.private} {disk} {ROOT}; do mount -t tmpfs none $hidden; done
            (until ip link show eth0; do sleep 0.1; done; {worker}) &"""
        env = self.spark_environment(address, home) | {"SPARK_LOCAL_DIRS": f"{disk}/scratch"}
        launcher = [*self.on_head, *NEW_PROCESSES, "--net"]
        process = self.workers[address] = self.spawn(launcher, script, address, env)
        peer = f"name eth0 address {mac(address)} netns {process.pid}"
        self.shell(f"""ip link add {link} type veth peer {peer}
            ip link set {link} master bridge0 up""")

    def kill(self, address):
        """Its machine is gone at once, with its disk."""
        self.workers.pop(address).communicate()
        self.shell(f"ip link delete {self.link(address)} 2> /dev/null || true")

    def set_link(self, address, state):
        self.shell(f"ip link set {self.link(address)} {state}")

    def link(self, address):
        return f"to{WORKERS.index(address)}"

    def process(self, address):
        return psutil.Process(self.workers[address].pid)

    def object_store(self):
        family = psutil.Process(self.servers[0].pid).children(recursive=True)
        return next(process for process in family if process.name() == "weed")

    def install(self, binary):
        """Puts it beside a Python with `pyspark`, as pip does. Gives the command for the head."""
        python = self.private / "python3"
        python.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n')
        python.chmod(0o755)
        return [*self.on_head, shutil.copy(binary, self.private / "rhaisin").as_posix()]

    def driver_environment(self):
        return seaweed.environment(HEAD, S3_PORT) | {
            "PATH": self.spark_environment(HEAD, "")["PATH"],
            "SPARK_LOCAL_IP": HEAD,
            "SPARK_LOCAL_HOSTNAME": HEAD,
            "JAVA_TOOL_OPTIONS": QUICK_JAVA,
            "TMPDIR": str(self.private),
            "RHAISIN_SPARK_MASTER": MASTER,
            "RHAISIN_CLUSTER_STORE": f"s3://{seaweed.BUCKET}/store",
        }


if __name__ == "__main__":
    binary = os.environ.get("RHAISIN_BINARY", ROOT / "target/debug/rhaisin")
    with tempfile.TemporaryDirectory() as scratch, Hosts(Path(scratch)) as hosts:
        environment = os.environ | hosts.driver_environment()
        # Ctrl-C is meant for a cell.
        signal.signal(signal.SIGINT, lambda *_: None)
        subprocess.run([*hosts.install(binary), *sys.argv[1:]], env=environment, check=False)
