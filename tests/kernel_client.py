"""A Jupyter client on real sockets."""

import time
from dataclasses import dataclass

import psutil
from jupyter_client import KernelManager

# It only ends a hang, so it is far more than the slowest cell takes on a busy machine.
TIMEOUT = 300


@dataclass
class Answer:
    reply: dict
    outputs: list
    bars: list

    def of(self, kind):
        return [content for known, content in self.outputs if known == kind]

    @property
    def result(self):
        assert self.reply["status"] == "ok", self.reply
        (result,) = self.of("execute_result")
        return result["data"]["text/plain"]

    @property
    def error(self):
        assert self.reply["status"] == "error", self.reply
        return self.reply["evalue"]

    @property
    def printed(self):
        return "".join(stream["text"] for stream in self.of("stream"))


class Kernel:
    """A real client, which checks that each request is framed by busy and idle."""

    def __init__(self, folder, env, key=None, program=None, **options):
        self.manager = KernelManager(kernel_name="rhaisin", **options)
        if program is not None:
            self.manager.kernel_spec.argv[:1] = program
        if key is not None:
            self.manager.session.key = key
        self.manager.start_kernel(cwd=folder, env=env)
        self.client = self.manager.client()
        self.client.start_channels()
        self.client.wait_for_ready(TIMEOUT)

    @property
    def process(self):
        return psutil.Process(self.manager.provisioner.pid)

    def close(self):
        self.client.stop_channels()
        self.manager.shutdown_kernel(now=True)

    def run(self, code, **options):
        return self.answer(self.client.execute(code, **options))

    def send(self, kind, channel="shell", **content):
        message = self.client.session.msg(kind, content)
        getattr(self.client, f"{channel}_channel").send(message)
        return message["header"]["msg_id"]

    def ask(self, kind, channel="shell", **content):
        return self.answer(self.send(kind, channel, **content), channel)

    def receive(self, channel, request):
        while True:
            message = getattr(self.client, f"get_{channel}_msg")(timeout=TIMEOUT)
            if message["parent_header"].get("msg_id") == request:
                return message["msg_type"], message["content"]

    def answer(self, request, channel="shell"):
        assert self.receive("iopub", request) == ("status", {"execution_state": "busy"})
        return self.finish(request, channel)

    def finish(self, request, channel="shell"):
        outputs, bars = [], []
        while (output := self.receive("iopub", request))[0] != "status":
            (bars if output[1].get("transient") else outputs).append(output)
        assert output[1] == {"execution_state": "idle"}
        return Answer(self.receive(channel, request)[1], outputs, bars)

    def wait_for_work(self, seconds):
        """Returns once the kernel has had so much more of a processor's time."""
        start = self.process.cpu_times().user
        while self.process.cpu_times().user < start + seconds:
            time.sleep(0.02)

    def start(self, code):
        """Returns once the cell is running."""
        return self.start_until_it_prints(f'print("started"); {code}')

    def start_until_it_prints(self, code):
        request = self.client.execute(code)
        while self.receive("iopub", request)[0] != "stream":
            pass
        return request
