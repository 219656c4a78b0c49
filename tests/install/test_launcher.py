"""The installed command, run through a shell as the agents run it."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from memwiki.core.home import Home
from memwiki.install.inspection import inspect
from memwiki.install.integrations import hooks_of
from memwiki.install.launcher import hook_command, is_hook_command, launcher_path
from memwiki_hooks import agents, spool


def call(home, event, shell="sh"):
    payload = {"session_id": "s1", "cwd": str(Path.cwd()), "last_assistant_message": "Done."}
    return subprocess.run(
        [shutil.which(shell), "-c", hook_command(home, "claude-code", event)],
        input=json.dumps(payload),
        env={"MEMWIKI_AUTOCOMPILE": "0"},  # agents strip the environment
        capture_output=True,
        text=True,
        check=False,
    )


def faults(home):
    return [cause for cause, _ in inspect(hooks_of(home, agents.find("claude-code"))).faults]


def link_interpreter(folder, monkeypatch):
    interpreter = folder / "venv" / "bin" / "python"
    interpreter.parent.mkdir(parents=True)
    interpreter.symlink_to(sys.executable)
    monkeypatch.setattr(sys, "executable", str(interpreter))
    return interpreter


@pytest.mark.parametrize("shell", ["sh", "bash"])
@pytest.mark.parametrize("name", ["Test User's (work)", 'a"$HOME`x`;&\\ 東京'])
def test_awkward_paths_are_quoted(install, monkeypatch, name, shell):
    link_interpreter(Path.home() / name, monkeypatch)
    monkeypatch.setenv("MEMWIKI_HOME", str(Path.home() / name / "data"))
    home = Home.open()
    install()

    result = call(home, "Stop", shell)

    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    assert len(spool.pending(str(home))) == 1
    assert is_hook_command(hook_command(home, "claude-code", "Stop"))
    assert faults(home) == []


def test_a_deleted_interpreter_harms_nothing_and_is_reported(home, install, monkeypatch, tmp_path):
    with monkeypatch.context() as patch:
        interpreter = link_interpreter(tmp_path, patch)
        install()
    interpreter.unlink()

    stop, start = call(home, "Stop"), call(home, "SessionStart")

    assert (stop.returncode, stop.stdout, stop.stderr) == (0, "", "")
    assert start.returncode == 0
    assert "nothing is being recorded" in json.loads(start.stdout)["systemMessage"]
    assert "interpreter" in faults(home)[0]

    assert "already" in install().stdout  # the command is the same, so Codex would still trust it
    assert faults(home) == []


def test_a_deleted_data_folder_harms_nothing_and_stays_deleted(home, install):
    install()
    shutil.rmtree(home.root)

    result = call(home, "Stop")

    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    assert not home.root.exists()
    assert faults(home) == [f"The launcher {launcher_path(home)} is gone or cannot be run"]


def test_modules_in_the_working_folder_are_not_imported(home, install):
    install()
    for name in ("json", "memwiki_hooks"):
        Path(f"{name}.py").write_text("print('imported')")
    assert call(home, "Stop").stdout == ""
    assert len(spool.pending(str(home))) == 1
