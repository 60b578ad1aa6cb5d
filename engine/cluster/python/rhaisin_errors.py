"""Spark's errors in a line or two, without the stacks of Java and Python."""

import re

from rhaisin_frames import Message

CHOOSE_PYTHON = (
    "`PYSPARK_PYTHON` names the Python of the executors, "
    "and `PYSPARK_DRIVER_PYTHON` that of this machine"
)


def describe(error: Exception) -> Message:
    java = getattr(error, "java_exception", None)
    # Waiting for a job wraps its failure in an exception that says nothing.
    while java and "awaitResult" in (java.getMessage() or "") and java.getCause():
        java = java.getCause()
    text = (java.getMessage() or java.toString()) if java else str(error) or repr(error)
    if found := re.search(r"different version:? ([\d.]+) than that in driver:? ([\d.]+\d)", text):
        versions = f"the executors have Python {found[1]} and this machine {found[2]}"
        return {"error": f"{versions}, and Spark needs the same on both", "help": CHOOSE_PYTHON}
    if found := re.search(r'Cannot run program "([^"]*)"', text):
        return {"error": f"an executor cannot run {found[1]}", "help": CHOOSE_PYTHON}
    if "CHECKPOINT_RDD_BLOCK_ID_NOT_FOUND" in text:
        return {
            "error": "every executor that kept the checkpoint of an app has been lost",
            "help": "run the app again",
        }
    return {"error": f"Spark failed: {cause(text.split(chr(10) + chr(9) + 'at ')[0])}"}


def cause(text: str) -> str:
    """Python's traceback ends in its exception. Java's starts with it."""
    headline, *traceback = text.split("Traceback (most recent call last):")
    lines = traceback[-1].splitlines() if traceback else headline.strip().splitlines()
    line = next((line for line in lines if line[:1].strip()), text)
    return re.sub(r"^RuntimeError: |\s*SQLSTATE: \w+", "", line)
