"""A scripted program stands where the client would; `run`, the hooks and the locks are real."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import tools
from tests.support.sessions import run

RUN = [sys.executable, "-m", "memwiki", "run"]
_CLIENT = f"""#!{sys.executable}
import sys
sys.path.insert(0, {str(tools.REPOSITORY)!r})
from tests.workstreams.client import main
main()
"""


@pytest.fixture
def programs(tmp_path, monkeypatch, shop):
    folder = tmp_path / "bin"
    folder.mkdir()
    for name in ("claude", "codex"):
        (folder / name).write_text(_CLIENT)
        (folder / name).chmod(0o700)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.chdir(shop)
    install_hooks()
    return folder


def install_hooks():
    for agent in ("claude-code", "codex"):
        run("install-hooks", "--agent", agent, "--apply")


def work(*words, prompt="", reply="That is done now.", **plan):
    """One run. Returns the client's arguments, session and briefing, and what `run` said."""
    plan = json.dumps({"prompt": prompt, "reply": reply, **plan})
    done = subprocess.run([*RUN, *words], input=plan, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return {**json.loads(done.stdout), "notice": done.stderr}


def configure(text):
    Path(os.environ["MEMWIKI_HOME"], "config.toml").write_text(text)
