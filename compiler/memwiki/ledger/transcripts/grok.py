"""Grok Build's session updates, in the Agent Client Protocol. The path names the folder."""

from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from memwiki.ledger.transcripts._format import TranscriptFormat, UnknownRow, from_milliseconds
from memwiki_hooks.agents import mapping, string
from memwiki_hooks.agents.grok import AGENT
from memwiki_hooks.observation import Json, Kind, Observation

_SPEAKERS: dict[str, Kind] = {"user_message_chunk": "prompt", "agent_message_chunk": "note"}


class GrokTranscript(TranscriptFormat):
    @staticmethod
    def find_all() -> Iterator[Path]:
        return Path(AGENT.folder(), "sessions").glob("*/*/updates.jsonl")

    def locate(self, path: Path) -> None:
        if (folder := unquote(path.parent.parent.name)).startswith("/"):
            self.cwd = folder

    @staticmethod
    def recognises(row: Json) -> bool:
        return row.get("method") == "_x.ai/session/update"

    @staticmethod
    def time_of(row: Json) -> float:
        return from_milliseconds(mapping(mapping(row, "params"), "_meta").get("agentTimestampMs"))

    def read(self, row: Json) -> Iterator[Observation]:
        self.session = string(mapping(row, "params"), "sessionId") or self.session
        update = mapping(mapping(row, "params"), "update")
        kind, call = string(update, "sessionUpdate"), string(update, "toolCallId")
        if kind in _SPEAKERS:
            yield {"kind": _SPEAKERS[kind], "text": string(mapping(update, "content"), "text")}
        elif kind == "tool_call":
            self.open_call(call, string(update, "title"), update.get("rawInput"))
        elif kind == "tool_call_update" and update.get("status") in ("completed", "failed"):
            result = mapping(update, "rawOutput")
            failed = update["status"] == "failed" and "exit_code" not in result
            yield from self.close_call(AGENT, call, result, "" if failed else None)
        elif not kind:
            raise UnknownRow


FORMAT = GrokTranscript
