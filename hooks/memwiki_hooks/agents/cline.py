"""Cline CLI. A hook is a script named after its event, and prompts are in the transcript."""

from __future__ import annotations

import json
import os

from memwiki_hooks.agents import _tools, items, mapping, string
from memwiki_hooks.agents._claude_shaped import ClaudeShaped

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from memwiki_hooks.observation import Json, Kind, Observation

_KINDS: dict[str, Kind] = {
    "TaskStart": "start",
    "PostToolUse": "tool",
    "TaskComplete": "reply",
    "TaskCancel": "interrupt",
    "TaskError": "error",
    "SessionShutdown": "end",
}


class Cline(ClaudeShaped):
    name = "cline"
    title = "Cline"
    program = "cline"
    tested = "3.0.76"
    default_folder = "~/.cline"
    hooks_name = "hooks/EVENT.sh"
    mcp_name = "data/settings/cline_mcp_settings.json"
    kinds = _KINDS
    events = tuple(_KINDS)
    listens_at = ("tool",)

    def own_files(self, launcher: str, commands: dict[str, str]) -> dict[str, str]:
        # It also runs a file without the suffix, which stays the user's.
        folder = os.path.dirname(self.hooks_file())
        return {
            os.path.join(folder, f"{event}.sh"): f"#!/bin/sh\n# Written by memwiki.\n{command}\n"
            for event, command in commands.items()
        }

    def reply(self, event: str, context: str, notice: str) -> str:
        return json.dumps({"contextModification": context})

    def observe(self, event: str, payload: Json) -> Observation | None:
        session = string(mapping(payload, "sessionContext"), "rootSessionId")
        is_child, call = string(payload, "parent_agent_id"), mapping(payload, "tool_result")
        if is_child and not call:
            return None
        transcript = os.path.join(
            self.folder(), "data/sessions", session, f"{session}.messages.json"
        )
        usual = {
            "session_id": session or payload.get("taskId"),
            "cwd": next(iter(items(payload, "workspaceRoots")), ""),
            "transcript_path": transcript,
            "agent_id": is_child and payload.get("agent_id"),
            "source": "resume",  # a later turn may start too, and needs only what is new
            "text": mapping(payload, "turn").get("outputText"),
            "tool_use_id": call.get("id"),
            "tool_name": call.get("name"),
            "tool_input": call.get("input"),
            "tool_response": call.get("output"),
            "error": call.get("error"),
        }
        return super().observe(event, usual)

    def observe_call(
        self, name: str, arguments: Any, result: Any, error: str | None
    ) -> Observation:
        """One call may run several commands. They count as one, which fails if any does."""
        results = [part for part in (result if isinstance(result, list) else [result]) if part]
        failed = error is not None or any(string(part, "error") for part in results)
        output = error or "\n".join(string(part, "result", "error") for part in results)
        if name == "run_commands":
            arguments = {"command": "\n".join(string(part, "query") for part in results)}
        return {**_tools.observe_call(name, arguments, output, failed=failed), "ok": not failed}


AGENT = Cline()
