"""Clients that are run for capture, briefing, MCP and import, but never resumed or compacted."""

import subprocess
from pathlib import Path

import tomlkit

from tests.support.clients.base import DUMMY_KEY, PACKAGES, Client
from tests.support.model import Step


def merge_toml(path, settings):
    path.parent.mkdir(parents=True, exist_ok=True)
    earlier = tomlkit.parse(path.read_text()).unwrap() if path.exists() else {}
    path.write_text(tomlkit.dumps(earlier | settings))


class KimiCode(Client):
    name = "kimi-code"
    shell_tool = "Bash"
    mcp_prefix = "mcp__memwiki__"

    def invocation(self, prompt, model_url, start, yolo):
        provider = {"type": "openai", "base_url": f"{model_url}/v1", "api_key": DUMMY_KEY}
        model = {"provider": "mock", "model": "scripted", "max_context_size": 128_000}
        settings = {"default_model": "scripted", "telemetry": False}
        settings |= {"providers": {"mock": provider}, "models": {"scripted": model}}
        merge_toml(Path(self.env["HOME"], ".kimi-code", "config.toml"), settings)
        return [*start, "-p", prompt], {}


class Grok(Client):
    name = "grok"
    shell_tool = "run_terminal_command"

    def use(self, tool, **arguments):
        call = {"tool_name": f"memwiki__{tool}", "tool_input": arguments}
        find = Step(tool="search_tool", arguments={"query": tool})
        return [find, Step(tool="use_tool", arguments=call)]

    def invocation(self, prompt, model_url, start, yolo):
        model = {"model": "scripted", "base_url": f"{model_url}/v1", "api_key": DUMMY_KEY}
        settings = {"model": {"scripted": {**model, "context_window": 128_000}}}
        merge_toml(Path(self.env["HOME"], ".grok", "config.toml"), settings)
        return [*start, "-m", "scripted", "-p", prompt], {"DO_NOT_TRACK": "1"}


class Droid(Client):
    name = "droid"
    mcp_prefix = "memwiki___"

    def shell(self, command):
        risk = {"riskLevel": "low", "riskLevelReason": "It only prints."}
        return "Execute", {"command": command, "summary": "Run it", **risk}

    def use(self, tool, **arguments):
        load = Step(tool="ToolSearch", arguments={"query": f"select:{self.mcp_prefix}{tool}"})
        return [load, *super().use(tool, **arguments)]

    def invocation(self, prompt, model_url, start, yolo):
        model = {"id": "custom:scripted", "model": "scripted", "displayName": "scripted"}
        model |= {"baseUrl": f"{model_url}/v1", "apiKey": DUMMY_KEY}
        model |= {"provider": "generic-chat-completion-api"}
        self.configure(".factory/settings.json", {"customModels": [model], "blockOnMcpLoad": True})
        arguments = ["exec", "--skip-permissions-unsafe", "-m", model["id"], prompt]
        return arguments, {"DO_NOT_TRACK": "1"}


class Cline(Client):
    name = "cline"
    mcp_prefix = "memwiki__"

    @classmethod
    def program(cls):
        return str(PACKAGES / "cline" / "bin" / "cline")  # npm gives it no link

    def shell(self, command):
        return "run_commands", {"commands": [command]}

    def invocation(self, prompt, model_url, start, yolo):
        provider = ["-p", "openai-compatible", "-k", DUMMY_KEY, "-m", "scripted"]
        command = self.command("auth", *provider, "-b", f"{model_url}/v1")
        subprocess.run(command, env=self.env, input=b"", capture_output=True, check=True)
        return ["--act", "--auto-approve", "true", prompt], {"DO_NOT_TRACK": "1"}
