"""Cursor, built from its documentation. It also runs Claude Code's hooks, with its own payloads."""

from __future__ import annotations

import hashlib
import json
import os

from memwiki_hooks.agents import Agent, items, string
from memwiki_hooks.agents._claude_shaped import KINDS as CLAUDE_KINDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memwiki_hooks.observation import Json, Kind, Observation

_KINDS: dict[str, Kind] = {
    "sessionStart": "start",
    "beforeSubmitPrompt": "prompt",
    "postToolUse": "tool",
    "postToolUseFailure": "tool",
    "afterAgentResponse": "note",
    "stop": "reply",
    "preCompact": "compaction",
    "sessionEnd": "end",
}


class Cursor(Agent):
    name = "cursor"
    title = "Cursor"
    program = "cursor-agent"
    events = tuple(_KINDS)
    default_folder = "~/.cursor"
    hooks_name = "hooks.json"

    def empty_hooks_file(self) -> Json:
        return {"version": 1}

    def hook_entry(self, event: str, command: str) -> Json:
        return {"command": command, "timeout": 10}

    def reply(self, event: str, context: str, notice: str) -> str:
        return json.dumps({"additional_context": context})

    def observe(self, event: str, payload: Json) -> Observation | None:
        kind = _KINDS.get(event) or CLAUDE_KINDS.get(event)
        if kind is None:
            return None
        # The hook itself runs in Cursor's settings folder, which is nobody's project.
        roots = [root for root in items(payload, "workspace_roots") if isinstance(root, str)]
        cwd = string(payload, "cwd") or next(iter(roots), os.environ.get("CURSOR_PROJECT_DIR"))
        if not cwd:
            return None
        session = string(payload, "conversation_id", "session_id")
        draft: Observation = {"kind": kind, "session": session, "cwd": cwd}
        if kind == "tool":
            draft.update(_observe_tool(payload, failed=event.endswith("Failure")))
        elif kind != "start":
            draft["text"] = string(payload, "prompt", "text")
        # Both registrations derive the same id, so the ledger takes the event once.
        identity = json.dumps([draft, string(payload, "generation_id")], sort_keys=True)
        draft["id"] = hashlib.sha256(identity.encode()).hexdigest()[:24]
        return draft


def _observe_tool(payload: Json, *, failed: bool) -> Observation:
    name, arguments = string(payload, "tool_name"), payload.get("tool_input")
    call: Observation = {
        "tool": name,
        "action": "other",
        "call": string(payload, "tool_use_id"),
        "ok": not failed,
        "output": string(payload, "error_message"),
    }
    if name == "Shell":
        call.update({"action": "run", "command": string(arguments, "command")})
        try:
            result = json.loads(string(payload, "tool_output"))
        except ValueError:
            return call
        call["output"] = f"{string(result, 'stdout', 'output')}\n{string(result, 'stderr')}"
        if isinstance(result, dict) and type(result.get("exitCode")) is int:
            call.update({"exit": result["exitCode"], "ok": result["exitCode"] == 0})
    elif name in ("Write", "Delete", "Read"):
        call["action"] = "read" if name == "Read" else "edit"
        call["files"] = [string(arguments, "file_path", "path")]
    return call


AGENT = Cursor()
