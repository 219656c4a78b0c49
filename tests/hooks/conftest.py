import json
import subprocess
from pathlib import Path

import pytest

from memwiki.install.launcher import write_launcher
from memwiki_hooks import spool
from tests.support.sessions import git


def tool(name, result=None, **arguments):
    """The fields of a finished tool call."""
    return {"tool_name": name, "tool_input": arguments, "tool_response": result}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def shop(tmp_path):
    """A repository with one commit."""
    folder = tmp_path / "shop"
    git(tmp_path, "init", "--initial-branch=main", "shop")
    git(folder, "commit", "--allow-empty", "--message=Start")
    return folder


class Hook:
    """The installed launcher, called for one session in one folder."""

    def __init__(self, home, folder):
        self.launcher, self.home, self.folder = write_launcher(home), str(home), folder

    def raw(self, content, *arguments):
        done = subprocess.run(
            [self.launcher, *arguments], input=content, capture_output=True, timeout=60, check=False
        )
        assert done.returncode == 0
        return done

    def payload(self, **fields):
        return json.dumps({"session_id": "s1", "cwd": str(self.folder), **fields}).encode()

    def send(self, event, agent="claude-code", **fields):
        """Return the observation that this event stored, if any."""
        before = len(self.stored())
        self.raw(self.payload(**fields), agent, event)
        return next(iter(self.stored()[before:]), None)

    def stored(self):
        names = spool.pending(self.home)
        return [json.loads(Path(spool.folder(self.home), name).read_bytes()) for name in names]


@pytest.fixture
def hook(home, shop):
    return Hook(home, shop)
