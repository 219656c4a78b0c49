"""Copilot CLI's event logs."""

from collections.abc import Iterator
from pathlib import Path

from memwiki.ledger.transcripts._format import TranscriptFormat, UnknownRow
from memwiki_hooks.agents import items, mapping, string
from memwiki_hooks.agents.copilot import AGENT
from memwiki_hooks.observation import Json, Observation


class CopilotTranscript(TranscriptFormat):
    @staticmethod
    def find_all() -> Iterator[Path]:
        return Path(AGENT.folder(), "session-state").glob("*/events.jsonl")

    @staticmethod
    def recognises(row: Json) -> bool:
        return row.get("type") == "session.start" and "sessionId" in mapping(row, "data")

    def read(self, row: Json) -> Iterator[Observation]:
        kind, data = string(row, "type"), mapping(row, "data")
        call = string(data, "toolCallId")
        self.subagent = string(row, "agentId") or string(data, "parentToolCallId")
        if kind in ("session.start", "session.resume"):
            context = mapping(data, "context")
            self.session = string(data, "sessionId") or self.session
            self.cwd, self.branch = string(context, "cwd") or self.cwd, string(context, "branch")
        elif kind == "user.message":
            yield {"kind": "prompt", "text": string(data, "content")}
        elif kind == "assistant.message":
            if text := string(data, "content").strip():
                yield {"kind": "note" if items(data, "toolRequests") else "reply", "text": text}
        elif kind == "tool.execution_start":
            self.open_call(call, string(data, "toolName"), data.get("arguments"))
        elif kind == "tool.execution_complete":
            error = None if data.get("success") else string(mapping(data, "error"), "message")
            yield from self.close_call(AGENT, call, data.get("result"), error)
        elif kind == "session.compaction_complete" and data.get("success"):
            yield {"kind": "compaction", "text": string(data, "summaryContent")}
        elif kind == "session.error":
            yield {"kind": "error", "text": string(data, "message")}
        elif kind == "abort":
            yield {"kind": "interrupt"}
        elif not (kind and "data" in row):
            raise UnknownRow


FORMAT = CopilotTranscript
