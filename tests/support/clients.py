"""The real Claude Code and Codex, each run headless against a scripted model."""

import json
import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

import tomlkit

from tests.support import tools
from tests.support.model import scripted_model
from tests.support.offline import is_offline

_PROGRAMS = tools.TOOLS / "clients" / "node_modules" / ".bin"
# Only the pinned copies will do, never one that a developer has logged in to.
CLAUDE, CODEX = str(_PROGRAMS / "claude"), str(_PROGRAMS / "codex")
_DUMMY_KEY = "dummy-key-for-the-local-mock"
_PATIENCE_SECONDS = 120


class Client:
    """One agent on one machine. `env` is that machine's environment, and `folder` its clone."""

    name: str
    program: str

    def __init__(self, env, folder):
        node = Path(tools.need_program("node")).parent
        self.env = {**env, "PATH": os.pathsep.join([str(_PROGRAMS), env["PATH"], str(node)])}
        self.folder = folder

    def command(self, *arguments):
        assert is_offline(), "a real client may run only where loopback is the whole network"
        return [self.program, *arguments]

    def invocation(self, prompt, model_url):
        """The arguments and the further environment of a headless run."""
        raise NotImplementedError

    def trust_hooks(self):
        """Do what the user does on first seeing new hooks, if this agent asks."""

    def ask(self, prompt, script):
        """Run one turn, and return the requests that reached the model."""
        with scripted_model(script) as model:
            arguments, env = self.invocation(prompt, model.url)
            result = subprocess.run(
                self.command(*arguments),
                env={**self.env, **env},
                cwd=self.folder,
                input="",
                capture_output=True,
                text=True,
                timeout=_PATIENCE_SECONDS,
                check=False,
            )
        print(result.stdout, result.stderr)
        assert result.returncode == 0
        assert not model.remaining, "the client stopped before the end of the script"
        return model.requests


class ClaudeCode(Client):
    name = "claude-code"
    program = CLAUDE

    def invocation(self, prompt, model_url):
        env = {
            "ANTHROPIC_BASE_URL": model_url,
            "ANTHROPIC_API_KEY": _DUMMY_KEY,
            "CLAUDE_CODE_TMPDIR": self.env["TMPDIR"],
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_TELEMETRY": "1",
            "DISABLE_ERROR_REPORTING": "1",
        }
        return ["-p", prompt, "--permission-mode", "acceptEdits", "--allowedTools", "Bash"], env


class Codex(Client):
    name = "codex"
    program = CODEX

    def __init__(self, env, folder):
        super().__init__(env, folder)
        self.config_file = Path(env["HOME"], ".codex", "config.toml")
        self.config_file.parent.mkdir(exist_ok=True)
        provider = {
            "name": "mock",
            "base_url": "http://127.0.0.1:1/v1",  # each run names its model's port
            "wire_api": "responses",
            "env_key": "MOCK_API_KEY",
        }
        config = {
            "model_provider": "mock",
            "check_for_update_on_startup": False,
            "model_providers": {"mock": provider},
            "analytics": {"enabled": False},
            "feedback": {"enabled": False},
            "features": {"plugins": False, "apps": False, "daemon_updates": False},
        }
        self.config_file.write_text(tomlkit.dumps(config))

    def invocation(self, prompt, model_url):
        provider = f'model_providers.mock.base_url="{model_url}/v1"'
        arguments = ["exec", "-c", provider, "--dangerously-bypass-approvals-and-sandbox", prompt]
        return arguments, {"MOCK_API_KEY": _DUMMY_KEY}

    def trust_hooks(self):
        """Record what "Trust all and continue" does, with the keys and hashes that Codex gives."""
        state = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in self.hooks()}
        with self.config_file.open("a") as file:
            file.write("\n" + tomlkit.dumps({"hooks": {"state": state}}))

    def hooks(self):
        """The hooks as Codex itself sees them."""
        with self._app_server() as call:
            call("initialize", {"clientInfo": {"name": "memwiki-tests", "version": "0"}})
            return call("hooks/list", {"cwds": [str(self.folder)]})["data"][0]["hooks"]

    @contextmanager
    def _app_server(self):
        def call(method, params):
            request = {"id": method, "method": method, "params": params}
            print(json.dumps(request), file=server.stdin, flush=True)
            messages = map(json.loads, server.stdout)
            return next(message for message in messages if message.get("id") == method)["result"]

        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        command = self.command("app-server")
        with subprocess.Popen(command, env=self.env, cwd=self.folder, **pipes) as server:
            yield call
