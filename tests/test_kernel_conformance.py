"""Jupyter's own test suite for kernels."""

import jupyter_kernel_test
import pytest


@pytest.mark.usefixtures("jupyter_path")
class TestConformance(jupyter_kernel_test.KernelTests):
    kernel_name = "rhaisin"
    language_name = "rhai"
    file_extension = ".rhai"
    code_hello_world = 'print("hello, world")'
    code_stderr = 'eprint("oops")'
    completion_samples = ({"text": "paralleli", "matches": {"parallelize"}},)
    complete_code_samples = ("1", 'print("x")', "fn f(x) { x }", ":vars", "")
    incomplete_code_samples = ("fn f(x) {", "[1,", "1 +", "`text", "/* note")
    invalid_code_samples = ("let = 3", "1 )", '"text')
    code_generate_error = 'throw "oops"'
    code_execute_result = ({"code": "1 + 2 + 3", "result": "6"}, {"code": '"a"', "result": '"a"'})
    code_display_data = ({"code": "display(parallelize(0..3))", "mime": "text/html"},)
    code_history_pattern = "1 + 2*"
    supported_history_operations = ("tail", "range", "search")
    code_inspect_sample = "parallelize"
    code_clear_output = "clear_output()"
    # Help is printed, so there is no pager to test.
    test_pager = None
