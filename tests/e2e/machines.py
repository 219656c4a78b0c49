"""A developer's machine: its own home, data folder, clone and agent."""

import os
import subprocess
import sys

from tests.hooks.conftest import git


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
