"""A developer's machine: its own home, data folder, clone and agent."""

import json
import os
import subprocess
import sys

from memwiki_hooks import fence
from tests.support.sessions import git


class Machine:
    def __init__(self, folder, client_type, **settings):
        self.home, self.data = folder / "home", folder / "memwiki"
        self.clone = self.home / f"{client_type.name} work" / "dates"
        self.clone.mkdir(parents=True)
        (folder / "tmp").mkdir()
        git(self.clone, "init", "--initial-branch=main")
        env = {name: value for name, value in os.environ.items() if "MEMWIKI" not in name}
        env |= {"HOME": str(self.home), "TMPDIR": str(folder / "tmp"), "SHELL": "/bin/bash"}
        env |= {"MEMWIKI_HOME": str(self.data), **settings}
        self.env = env
        self.agent = client_type(env, self.clone)

    def memwiki(self, *arguments):
        done = subprocess.run(
            [sys.executable, "-m", "memwiki", *arguments],
            env=self.agent.env,
            cwd=self.clone,
            input="",
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def observed(self, agent):
        """The session id and the observations of this agent's only session."""
        [ledger] = (self.data / "ledger").glob(f"{agent}-*.jsonl")
        header, *entries = map(json.loads, ledger.read_text().splitlines())
        return header["session"], [entry for entry in entries if "kind" in entry]


def memory_in(request):
    """What a request to the model holds inside our fences, which some agents escape."""
    blocks = request.replace("&lt;", "<").replace("&gt;", ">").split(fence.OPENER)[1:]
    return "\n".join(block.partition(fence.CLOSER)[0] for block in blocks)
