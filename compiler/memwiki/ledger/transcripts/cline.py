"""Cline's sessions: one document of messages, and beside it one that names the folder."""

import re
from collections.abc import Iterator
from pathlib import Path

from memwiki.ledger.transcripts._blocks import BlockTranscript
from memwiki.ledger.transcripts._format import from_milliseconds
from memwiki_hooks import files
from memwiki_hooks.agents import items, mapping, string
from memwiki_hooks.agents.cline import AGENT
from memwiki_hooks.observation import Json, Observation


class ClineTranscript(BlockTranscript):
    document_key = "version"

    @staticmethod
    def find_all() -> Iterator[Path]:
        return Path(AGENT.folder(), "data", "sessions").glob("*/*.messages.json")

    def locate(self, path: Path) -> None:
        beside = path.with_name(path.name.removesuffix(".messages.json") + ".json")
        self.cwd = self.cwd or string(files.read_json(str(beside)), "cwd")

    @staticmethod
    def unpack(document: Json) -> Iterator[Json]:
        if "messages" in document:
            yield {"cline": string(document, "sessionId")}
        yield from (row for row in items(document, "messages") if isinstance(row, dict))

    @staticmethod
    def recognises(row: Json) -> bool:
        return bool(string(row, "cline"))

    @staticmethod
    def time_of(row: Json) -> float:
        return from_milliseconds(row.get("ts"))

    def read(self, row: Json) -> Iterator[Observation]:
        self.session = string(row, "cline") or self.session
        if mapping(row, "metadata").get("displayRole") == "system":
            return
        for draft in self.read_message(AGENT, row):
            if draft["kind"] == "prompt":
                draft["text"] = re.sub(r"</?user_input[^>]{0,80}>", "", draft["text"])
            yield draft


FORMAT = ClineTranscript
