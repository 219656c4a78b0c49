"""A throw-away home with a cleared environment, for benchmarks."""

import os
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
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
