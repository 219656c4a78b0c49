"""Messages in the shape of Anthropic's API, which several agents store as they are."""

from collections.abc import Iterator

from memwiki.ledger.transcripts._format import TranscriptFormat, spoken
from memwiki_hooks.agents import items, string
from memwiki_hooks.agents._claude_shaped import ClaudeShaped
from memwiki_hooks.observation import Json, Observation


class BlockTranscript(TranscriptFormat):
    def read_message(self, agent: ClaudeShaped, message: Json) -> Iterator[Observation]:
        blocks, text = items(message, "content"), spoken(message.get("content")).strip()
        calls = [block for block in blocks if string(block, "type") == "tool_use"]
        if text and message.get("role") == "user":
            yield {"kind": "prompt", "text": text}
        elif text:
            yield {"kind": "note" if calls else "reply", "text": text}
        for call in calls:
            self.open_call(string(call, "id"), string(call, "name"), call.get("input"))
        for block in (block for block in blocks if string(block, "type") == "tool_result"):
            result = block.get("content")
            error = spoken(result) if block.get("is_error") else None
            yield from self.close_call(agent, string(block, "tool_use_id"), result, error)
