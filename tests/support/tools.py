"""Programs that some tests need and that a developer's machine may lack."""

import os
import shutil
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[2]
TOOLS = REPOSITORY / ".tools"

# Read at import, before each test's environment is cleared.
_IN_CI = bool(os.environ.get("CI"))
_PATH = os.environ.get("PATH", "")


def missing(what):
    """Skip the test, except in CI, which must run everything."""
    reason = f"{what} is not available; `.ci/install-tools` installs it"
    return pytest.fail(reason) if _IN_CI else pytest.skip(reason)


def find_program(name):
    return shutil.which(name, path=os.pathsep.join([str(TOOLS / "conda" / "bin"), _PATH]))


def need_program(name):
    return find_program(name) or missing(name)
