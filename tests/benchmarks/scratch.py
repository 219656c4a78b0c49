"""What benchmarks share: a throw-away home with a cleared environment, and a stopwatch."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from memwiki.core.home import Home


@contextmanager
def scratch_home():
    with tempfile.TemporaryDirectory(prefix="memwiki-benchmark-") as folder:
        env = {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}",
            "HOME": folder,
            "LANG": "C.UTF-8",
            "MEMWIKI_HOME": f"{folder}/memwiki",
            "MEMWIKI_AUTOCOMPILE": "0",
        }
        with mock.patch.dict(os.environ, env, clear=True):
            yield Home.open()


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float  # at its peak
    output: bytes


def measure(command, stdin=b"", cwd=None):
    started = time.perf_counter()
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=cwd
    ) as process:
        process.stdin.write(stdin)
        process.stdin.close()
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    assert status == 0, command
    peak = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return Run(seconds, usage.ru_utime + usage.ru_stime, peak, output)
