"""Kimi Code's wire logs. Only a log's path names its session."""

from collections.abc import Iterator
from pathlib import Path

from memwiki.ledger.transcripts._format import (
    TranscriptFormat,
    UnknownRow,
    from_milliseconds,
    spoken,
)
from memwiki_hooks.agents import mapping, string
from memwiki_hooks.agents.kimi_code import AGENT
from memwiki_hooks.observation import Json, Observation


class KimiTranscript(TranscriptFormat):
    @staticmethod
    def find_all() -> Iterator[Path]:
        return Path(AGENT.folder(), "sessions").glob("*/*/agents/main/wire.jsonl")

    def locate(self, path: Path) -> None:
        if path.match("*/agents/*/wire.jsonl"):
            self.session = path.parents[2].name
            self.subagent = "" if path.parent.name == "main" else path.parent.name

    @staticmethod
    def recognises(row: Json) -> bool:
        return row.get("type") == "metadata" and "protocol_version" in row

    @staticmethod
    def time_of(row: Json) -> float:
        return from_milliseconds(row.get("time"))

    def read(self, row: Json) -> Iterator[Observation]:
        kind = string(row, "type")
        self.cwd = string(mapping(row, "environmentDisclosure"), "cwd") or self.cwd
        if kind == "turn.prompt" and mapping(row, "origin").get("kind") == "user":
            yield {"kind": "prompt", "text": spoken(row.get("input"))}
        elif kind == "context.append_loop_event":
            yield from self._step(mapping(row, "event"))
        elif kind == "context.apply_compaction":
            yield {"kind": "compaction", "text": string(row, "summary")}
        elif not kind:
            raise UnknownRow

    def _step(self, event: Json) -> Iterator[Observation]:
        kind, call = string(event, "type"), string(event, "toolCallId")
        if kind == "content.part" and (text := string(mapping(event, "part"), "text")):
            yield {"kind": "note", "text": text}
        elif kind == "tool.call":
            self.open_call(call, string(event, "name"), event.get("args"))
        elif kind == "tool.result":
            result = mapping(event, "result")
            error = spoken(result.get("output")) if result.get("isError") else None
            yield from self.close_call(AGENT, call, result, error)


FORMAT = KimiTranscript
