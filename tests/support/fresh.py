"""Imports, locks, caches and configuration belong to a process, so a test of them needs a new one."""

import os
import subprocess
import sys

# A Dask cluster in an earlier test sets thread limits in this process, for its workers to inherit.
_AT_START = dict(os.environ)


def run_python(code, **environment):
    """What the code prints. It must succeed, and not hang."""
    command = [sys.executable, "-c", code]
    done = subprocess.run(command, env=_AT_START | environment, capture_output=True, text=True, timeout=240)
    assert done.returncode == 0, done.stderr
    return done.stdout
