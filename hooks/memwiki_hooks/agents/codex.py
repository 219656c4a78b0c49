"""Codex CLI. Its hooks carry no exit codes; the compiler takes those from the transcript."""

from __future__ import annotations

from memwiki_hooks.agents import items, string
from memwiki_hooks.agents._claude_shaped import ClaudeShaped, exit_code
from memwiki_hooks.agents._tools import patched_files, todo_list

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from memwiki_hooks.observation import Json, Observation


class Codex(ClaudeShaped):
    name = "codex"
    title = "Codex"
    program = "codex"
    tested = "0.177.3"
    default_folder = "~/.codex"
    folder_variable = "CODEX_HOME"
    hooks_name = "hooks.json"
    mcp_name = "config.toml"
    mcp_key = ("mcp_servers",)
    resume_with = "resume"
    yolo_flag = "--dangerously-bypass-approvals-and-sandbox"
    session_variable = "CODEX_SESSION_ID"
    events = (
        "SessionStart",
        "UserPromptSubmit",
        "PostToolUse",
        "Stop",
        "Interrupt",
        "SubagentStop",
        "PostCompact",
        "SessionEnd",
    )

    def mcp_entry(self, command: str, arguments: list[str]) -> Json:
        return {"command": command, "args": arguments, "default_tools_approval_mode": "approve"}

    def describe_tool(
        self, name: str, arguments: Any, result: Any, error: str | None
    ) -> Observation:
        output = error or (result if isinstance(result, str) else "")
        command = string(arguments, "command")
        if name == "Bash":
            return {"tool": name, "action": "run", "command": command, "output": output}
        if name == "apply_patch":
            applied = error is None and not exit_code(output, "Exit code:")
            return {"tool": name, "action": "edit", "files": patched_files(command), "ok": applied}
        if name == "update_plan":
            todos = todo_list(items(arguments, "plan"), "step")
            return {"tool": name, "action": "todos", "todos": todos, "ok": True}
        return {"tool": name, "action": "other"}


AGENT = Codex()
