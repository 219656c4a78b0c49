"""Best-effort removal of secrets. Every rule takes time linear in the text."""

from __future__ import annotations

import re

from memwiki_hooks.fence import without_own_text
from memwiki_hooks.redaction.formats import PERSONAL, RULES
from memwiki_hooks.text import clean, clip, without_blocks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

MASK = "[REDACTED]"
_PRIVATE_MASK = "[private]"
# Far more than is ever stored, so that a secret at a stored text's edge is seen whole.
WINDOW = 100_000

_SECRET_NAME_PARTS = ("pass", "pwd", "secret", "token", "key", "credential", "auth", "sig")
_KEY_EDGE = r"-----{}[ A-Z0-9]{{0,30}} PRIVATE KEY(?: BLOCK)?-----"


class Redactor:
    def __init__(
        self, patterns: Iterable[str] = (), allow: Iterable[str] = (), *, personal: bool = False
    ) -> None:
        self._patterns = [_user_pattern(pattern) for pattern in (*patterns, *PERSONAL * personal)]
        self._allowed = [_user_pattern(pattern) for pattern in allow]

    def __call__(self, text: str, limit: int = WINDOW) -> str:
        """Redact first, cut second."""
        text = clip(_without_private_blocks(without_own_text(clean(text))), WINDOW)
        kept, position = [], 0
        for start, end in sorted(self._secrets(text)):
            if start >= position:
                kept += [text[position:start], MASK]
            position = max(position, end)
        return clip(("".join(kept) + text[position:]).strip(), limit)

    def _secrets(self, text: str) -> Iterator[tuple[int, int]]:
        for start, end in self._suspects(text):
            found = text[start:end]
            if found and found != MASK and not any(ok.fullmatch(found) for ok in self._allowed):
                yield start, end

    def _suspects(self, text: str) -> Iterator[tuple[int, int]]:
        lowered = text.lower()
        # Compiling a pattern costs more than the rest of a hook, so each waits for its cue.
        cued = [re.compile(pattern) for cue, pattern in RULES if cue in lowered]
        for pattern in cued + self._patterns:
            group = "secret" if "secret" in pattern.groupindex else 0
            yield from (match.span(group) for match in pattern.finditer(text))
        if any(part in lowered for part in _SECRET_NAME_PARTS):
            from memwiki_hooks.redaction.assignments import assigned_secrets

            yield from assigned_secrets(text)


def masks_in(text: str) -> int:
    return text.count(MASK) + text.count(_PRIVATE_MASK)


def _without_private_blocks(text: str) -> str:
    if "<private" in text.lower():
        text = without_blocks(
            text, r"<private(?:\s[^<>]{0,200})?>", r"<\\?/private\s*>", _PRIVATE_MASK
        )
    if "PRIVATE KEY" in text:
        text = without_blocks(text, _KEY_EDGE.format("BEGIN"), _KEY_EDGE.format("END"), MASK)
    return text


def _user_pattern(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except re.error:
        # The compiler reports the mistake. Until then the likeliest meaning is the text itself.
        return re.compile(re.escape(pattern))
