"""What the tests of the Python package share."""
import os
import subprocess
import sys
import textwrap

import numpy as np
import pytest

import tensorloader as tl


def counting(size):
    """Each sample is its own index."""
    return tl.array(np.arange(size), "x")


def values(batches, field="x"):
    return [value for batch in batches for value in batch[field].tolist()]


def framework(name):
    """With NEEDS_FRAMEWORKS set, as by scripts/test --all, a missing one fails the test."""
    if os.environ.get("NEEDS_FRAMEWORKS"):
        return __import__(name)
    return pytest.importorskip(name, reason=f"it needs {name}, from scripts/test --all")


def start(program):
    """Starts a program in an interpreter of its own."""
    imports = "import os, signal, sys, threading, time\nimport numpy as np\nimport tensorloader as tl\n"
    return subprocess.Popen([sys.executable, "-c", imports + textwrap.dedent(program)], stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                            text=True)


def finish(process, status=0):
    """Returns what a program has printed. One that hangs, or writes to standard error, fails the test."""
    try:
        printed, errors = process.communicate(timeout=120)
    finally:
        process.kill()
    assert (process.returncode, errors) == (status, "")
    return printed.strip()
