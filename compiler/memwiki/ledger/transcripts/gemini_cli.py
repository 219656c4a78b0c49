"""Gemini CLI's chats. A message is written again, under the same id, each time it grows."""

import re
from collections.abc import Iterator
from pathlib import Path

from memwiki.ledger.transcripts._format import TranscriptFormat, UnknownRow, spoken
from memwiki_hooks.agents import items, mapping, string
from memwiki_hooks.agents.gemini_cli import AGENT, SUMMARY_ACKNOWLEDGED
from memwiki_hooks.observation import Json, Observation

_WORKSPACE = re.compile(r"Workspace Directories:\W*?\n\s*- (.+)")


class GeminiTranscript(TranscriptFormat):
    @staticmethod
    def find_all() -> Iterator[Path]:
        return Path(AGENT.folder(), "tmp").glob("*/chats/session-*.jsonl")

    @staticmethod
    def recognises(row: Json) -> bool:
        return row.keys() >= {"sessionId", "projectHash"}

    def read(self, row: Json) -> Iterator[Observation]:
        kind, message, text = string(row, "type"), string(row, "id"), spoken(row.get("content"))
        if self.recognises(row):
            self.session = string(row, "sessionId")
        elif kind == "user" and text.startswith("<session_context>"):
            if not self.cwd and (workspace := _WORKSPACE.search(text)):
                self.cwd = workspace[1]
        elif kind == "user" and text.rstrip().endswith("</state_snapshot>"):
            yield {
                "kind": "compaction",
                "id": message,
                "text": text[text.find("<state_snapshot>") :],
            }
        elif kind == "user":
            yield {"kind": "prompt", "id": message, "node": message, "text": text}
        elif kind == "gemini":
            if text.strip() and text != SUMMARY_ACKNOWLEDGED:
                yield {"kind": "note", "id": message, "text": text}
            yield from (_call(call) for call in items(row, "toolCalls") if items(call, "result"))
        elif "$rewindTo" in row:
            yield {"kind": "rewind", "follows": string(row, "$rewindTo")}
        elif kind == "error":
            yield {"kind": "error", "id": message, "text": text}
        elif kind not in ("info", "warning") and not any(key.startswith("$") for key in row):
            raise UnknownRow


def _call(call: Json) -> Observation:
    response = mapping(mapping(call["result"][0], "functionResponse"), "response")
    output, error = string(response, "output"), string(response, "error") or None
    described = AGENT.observe_call(string(call, "name"), call.get("args"), output, error)
    return {"kind": "tool", "id": string(call, "id"), **described}


FORMAT = GeminiTranscript
