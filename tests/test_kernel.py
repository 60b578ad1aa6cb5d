"""The kernel, as a conversation with a client."""

import re
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest
import zmq
from conftest import BINARY
from jupyter_client.session import Session
from kernel_client import TIMEOUT
from nbconvert.filters import clean_html


def report(answer):
    return re.sub(r"\x1b\[[\d;]*m", "", "\n".join(answer.reply["traceback"]))


def test_definitions_last_across_cells(kernel, tmp_path):
    (tmp_path / "m.rhai").write_text("export const N = 1000; fn id(x) { x }")
    kernel.run('let x = 1; const C = 10; fn f(v) { v + global::C } import "m" as m;')
    kernel.run("let g = |v| m::id(f(v)) + x + m::N;")
    both = (
        "[g.call(0), parallelize([0]).map_values(g).get(0), parallelize([0]).map_values(f).get(0)]"
    )
    assert kernel.run(both).result == "[1011, 1011, 10]"
    kernel.run("fn f(v) { v + 20 }")
    assert kernel.run("x = 2; missing").reply["status"] == "error"
    assert kernel.run(both).result == "[1022, 1022, 20]"
    assert "constant" in kernel.run("C = 1").reply["evalue"]


def test_an_error_names_the_cell_that_holds_the_fault(kernel):
    kernel.run("fn inverse(v) {\n  1 / v\n}")
    answer = kernel.run("parallelize([1, 0]).map_values(inverse)")
    assert answer.reply["execution_count"] == 2
    for part in ["division by zero", "cell 1:2:5", "cell 2:1", "key 1, value 0"]:
        assert part in report(answer)


@pytest.mark.parametrize("code", ["loop {}", "parallelize(0..99).map_values(|v| { loop {} })"])
@pytest.mark.parametrize("by_signal", [False, True])
def test_an_interrupt_keeps_the_variables(kernel, code, by_signal):
    request = kernel.start(f"let kept = 7; {code}")
    if by_signal:
        kernel.manager.signal_kernel(signal.SIGINT)
    else:
        kernel.manager.interrupt_kernel()
    assert kernel.finish(request).reply["ename"] == "Interrupted"
    assert kernel.run("kept").result == "7"


def test_an_idle_interrupt_is_harmless(kernel):
    assert kernel.ask("interrupt_request", "control").reply == {"status": "ok"}
    assert kernel.run("1").result == "1"


def test_control_and_heartbeat_answer_while_a_cell_runs(kernel):
    kernel.start("loop {}")
    info = kernel.ask("kernel_info_request", "control").reply["language_info"]
    assert info["name"] == info["codemirror_mode"]["name"] == "rhai"
    assert kernel.client.hb_channel.is_beating()


def test_a_failure_aborts_only_what_was_queued(kernel):
    requests = [kernel.client.execute(code) for code in ["sleep(0.3); throw 1", "let ran = 1"]]
    replies = [kernel.answer(request).reply for request in requests]
    assert (replies[0]["status"], replies[0]["execution_count"]) == ("error", 1)
    assert replies[1] == {"status": "aborted"}
    assert kernel.run('is_def_var("ran")').result == "false"
    kernel.client.execute("sleep(0.3); throw 1", stop_on_error=False)
    assert kernel.run("2").result == "2"


def test_a_bad_signature_is_never_executed(kernel):
    socket = kernel.client.shell_channel.socket
    for key in [b"wrong", b""]:
        Session(key=key).send(socket, "execute_request", {"code": "let forged = 1;"})
    socket.send_multipart([b"no", b"envelope"])
    assert kernel.run('is_def_var("forged")').result == "false"


def test_ipc_with_an_empty_key_survives_a_kill(open_kernel, tmp_path_factory):
    kernel = open_kernel(key=b"", transport="ipc", ip=str(tmp_path_factory.mktemp("ipc") / "k"))
    assert kernel.run("let x = 1; x").result == "1"
    kernel.manager.restart_kernel(now=True)
    kernel.client.wait_for_ready(TIMEOUT)
    assert kernel.run('is_def_var("x")').result == "false"


def test_shutdown_is_answered_even_while_a_cell_runs(kernel):
    kernel.start("loop {}")
    reply = kernel.ask("shutdown_request", "control", restart=True).reply
    assert reply == {"status": "ok", "restart": True}
    assert kernel.manager.provisioner.process.wait(TIMEOUT) == 0


def test_a_new_subscriber_is_welcomed(kernel):
    socket = kernel.manager.connect_iopub()
    assert socket.poll(TIMEOUT * 1000)
    assert b"iopub_welcome" in b"".join(socket.recv_multipart())
    socket.close()


def test_sparse_and_faulty_requests_are_answered(kernel):
    assert kernel.ask("execute_request", code="1 + 1").result == "2"
    search = kernel.ask("history_request", hist_access_type="search", pattern="1*")
    assert search.reply["history"] == [[1, 1, "1 + 1"]]
    assert kernel.ask("execute_request", code=5).reply["status"] == "error"
    assert kernel.ask("unheard_of_request").reply["status"] == "error"


def test_silent_cells_and_user_expressions(kernel):
    answer = kernel.run("print(1); let x = 2; x", silent=True, user_expressions={"y": "x + 1"})
    assert answer.outputs == []
    assert answer.reply["execution_count"] == 0
    assert answer.reply["user_expressions"]["y"]["data"] == {"text/plain": "3"}


def test_tools_leave_the_last_value_alone(kernel):
    kernel.run("[1, 2, 3]", user_expressions={"other": '"text"'})
    kernel.run("let x = 5", silent=True)
    kernel.run("x", silent=True)
    assert kernel.run(".len()").result == "3"


def test_the_last_value_is_ans_until_a_script_takes_that_name(kernel):
    kernel.run("20 + 1")
    kernel.run("let old = || ans; missing")
    assert kernel.run("parallelize([2]).map_values(|v| v * ans).get(0)").result == "42"
    assert kernel.run("[ans, old.call()]").result == "[42, 21]"
    kernel.run('let ans = "mine"; [7, 8]')
    assert kernel.run(".len()").result == "2"
    assert kernel.run("ans").result == '"mine"'
    assert "last_value" not in kernel.run(":vars").result


def test_a_leading_dot_goes_on_from_a_let(kernel):
    kernel.run("let numbers = [3, 1, 2]")
    assert "`numbers` now holds" in kernel.run(".map(|n| n * 10)").printed
    assert kernel.run("  .push(5)").outputs[1:] == []
    kernel.run(".sorted();")
    assert kernel.run("numbers").result == "[5, 10, 20, 30]"
    kernel.run("let kept = [1]")
    kernel.run("missing")
    assert kernel.run(".len()").result == "1"
    assert kernel.run("kept").result == "[1]"


def test_commands_and_options_may_follow_comments(kernel):
    page = kernel.run("?map_values").result
    for code in ["map_values?", "// what is this\n/* é */ ?map_values", "#| echo: é\nmap_values?"]:
        assert kernel.run(code).result == page
    assert "took" in kernel.run("// slow?\n:time 1").printed
    assert kernel.run("#| label: a\n#| echo: false\n`\n#| kept`").result == '"#| kept"'
    assert "cell 7:2:1" in report(kernel.run("#| label: é\nmissing"))


def test_quit_leaves_the_shutdown_to_the_client(kernel):
    kernel.run("let x = 1;")
    assert kernel.run(":quit").reply["payload"] == [{"source": "ask_exit", "keepkernel": False}]
    assert kernel.run('is_def_var("x")').result == "false"


def test_an_error_is_marked_within_its_line(kernel):
    lines = kernel.run(f'let s = "{"é" * 300}"; s + missing + 1').reply["traceback"]
    assert re.search(r'\| …é+"; s \+ (\x1b\[[\d;]+m)+missing\x1b\[0m \+ 1$', lines[2])
    assert "^" not in "".join(lines)


def test_printed_text_is_batched_and_whole(kernel):
    answer = kernel.run("for i in 0..20000 { print(i); }")
    assert answer.printed == "".join(f"{i}\n" for i in range(20000))
    assert len(answer.outputs) < 1000


def test_input(kernel):
    assert "cannot ask" in kernel.run("input()", allow_stdin=False).reply["evalue"]
    request = kernel.client.execute('input("Name: ")')
    assert kernel.receive("stdin", request)[1]["prompt"] == "Name: "
    kernel.client.input("Ada")
    assert kernel.answer(request).result == '"Ada"'
    request = kernel.client.execute("input()")
    kernel.receive("stdin", request)
    kernel.manager.interrupt_kernel()
    assert kernel.answer(request).reply["ename"] == "Interrupted"


def test_cursors_count_code_points_and_may_overshoot(kernel):
    code = '"😀"; parall'
    for cursor in [len(code), 999]:
        reply = kernel.ask("complete_request", code=code, cursor_pos=cursor).reply
        assert reply["matches"] == ["parallelize"]
        assert (reply["cursor_start"], reply["cursor_end"]) == (5, 11)


def test_a_long_cell_has_one_bar_that_ends_empty(kernel):
    answer = kernel.run("parallelize(0..4000).map_values(|n| { sleep(0.003); n }).count()")
    kinds, bars = zip(*answer.bars, strict=True)
    assert kinds == ("display_data", *["update_display_data"] * (len(kinds) - 1))
    assert len({bar["transient"]["display_id"] for bar in bars}) == 1
    shares = [int(share) for share in re.findall(r"(\d+)% · ", str(bars))]
    assert shares == sorted(shares)
    assert len(set(shares)) > 1
    assert bars[-1]["data"] == {}
    assert answer.result == "4000"
    assert answer.of("clear_output") == [{"wait": False}]
    slow = "parallelize([1]).map_values(|n| { sleep(1); n });"
    assert kernel.run(slow, allow_stdin=False).bars == []
    after_text = kernel.run(f"print(1); {slow}")
    assert (after_text.bars[-1][1]["data"], after_text.of("clear_output")) == ({}, [])
    assert kernel.run("sleep(1)").bars == []


def test_html_is_escaped_and_fit_for_an_untrusted_notebook(kernel):
    (result,) = kernel.run('[#{"<b>": "<script>alert(1)</script>"}]').of("execute_result")
    html = result["data"]["text/html"]
    assert "&lt;script&gt;" in html
    assert "&lt;b&gt;" in html
    assert not re.search("<script|<style|color", html)
    # An export with sanitising escapes the tags that it does not know.
    assert clean_html(html).count("&lt;") == html.count("&lt;")
    assert set(result["data"]) == {"text/html", "text/plain"}


def test_jupyter_run_passes_on_its_arguments(jupyter_path, rhaisin):
    script = rhaisin.write("s.rhai", "print(6 * 7)")
    command = [sys.executable, "-m", "jupyter", "run", "--kernel=rhaisin", script]
    assert subprocess.check_output(command, timeout=TIMEOUT) == b"42\n"


@pytest.mark.parametrize("independent", [False, True])
def test_the_kernel_ends_with_its_parent_unless_it_is_independent(tmp_path, independent):
    launcher = f"""
import subprocess, jupyter_client
file, _ = jupyter_client.write_connection_file("{tmp_path}/c.json", ip="127.0.0.1")
quiet = dict(stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
command = ["{BINARY}", "kernel", "--connection-file", file]
print(jupyter_client.launch_kernel(command, independent={independent}, **quiet).pid)
"""
    kernel = psutil.Process(int(subprocess.check_output([sys.executable, "-c", launcher])))
    deadline = time.monotonic() + (3 if independent else TIMEOUT)
    with suppress(psutil.NoSuchProcess):
        while kernel.status() != psutil.STATUS_ZOMBIE:
            if time.monotonic() > deadline:
                kernel.terminate()
                assert independent
                return
            time.sleep(0.1)
    assert not independent


def test_a_suspended_subscriber_loses_messages_and_holds_up_no_other(kernel):
    suspended = zmq.Context.instance().socket(zmq.SUB)
    suspended.setsockopt(zmq.RCVHWM, 1)
    suspended.setsockopt(zmq.RCVTIMEO, 30_000)
    suspended.subscribe(b"")
    suspended.connect(f"tcp://{kernel.manager.ip}:{kernel.manager.iopub_port}")
    try:
        assert b"iopub_welcome" in b"".join(suspended.recv_multipart())
        for _ in range(6):
            flood = 'let s = "x"; s.pad(999_999, "x"); for i in 0..10 { print(s); }'
            assert len(kernel.run(flood).printed) == 10**7
        received = 0
        while suspended.poll(1000):
            received += sum(map(len, suspended.recv_multipart()))
        assert 0 < received < 5 * 10**7
        kernel.run('print("awake")')
        while b'"text":"awake' not in b"".join(suspended.recv_multipart()):
            pass
    finally:
        suspended.close(linger=0)


def test_documents_go_out_in_their_own_form(kernel):
    def shown(code):
        (result,) = kernel.run(code).of("execute_result")
        return result["data"]

    assert shown('html("<b>a</b>")')["text/html"] == "<b>a</b>"
    assert shown('markdown("*a*")')["text/markdown"] == "*a*"
    assert shown('latex("x^2")')["text/latex"].strip("$") == "x^2"
    chart = shown('vega_lite(#{mark: "bar"}, [#{n: 1}, #{n: 2}])')
    spec = chart["application/vnd.vegalite.v5+json"]
    assert (spec["mark"], spec["data"]) == ("bar", {"values": [{"n": 1}, {"n": 2}]})
