import json
import subprocess
from contextlib import contextmanager
from pathlib import Path

import tomlkit

from tests.support.clients.base import DUMMY_KEY, Client


class Codex(Client):
    name = "codex"
    mcp_prefix = "mcp__memwiki__"
    full_context = 250_000

    def shell(self, command):
        return "exec_command", {"cmd": command}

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

    def invocation(self, prompt, model_url, start, yolo):
        provider = f'model_providers.mock.base_url="{model_url}/v1"'
        # Codex does not wait for a server to start, and the scripted model answers at once.
        is_registered = "mcp_servers.memwiki" in self.config_file.read_text()
        wait = ["-c", "mcp_servers.memwiki.required=true"] if is_registered else []
        return ["exec", *start, "-c", provider, *wait, prompt], {"MOCK_API_KEY": DUMMY_KEY}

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
