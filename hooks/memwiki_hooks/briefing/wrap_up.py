"""The user's word for ending a piece of work."""

from __future__ import annotations

from memwiki_hooks.settings import strings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memwiki_hooks.settings import Settings

DEFAULT_WORDS = ("wrap up", "Abschluss")
# Ours and fixed, so it stands outside the fence that stored text goes into.
REMINDER = (
    "The user has typed memwiki's wrap-up word. Call its `wrap_up` tool once or, lacking that, "
    "run `memwiki wrap-up --status TEXT --log TEXT --handoff TEXT`: the new status note in a few "
    "lines, one sentence for the log, and your handoff (goal, state, decisions, dead ends, next "
    "steps). Then say what you wrote."
)


def is_wrap_up(prompt: str, settings: Settings) -> bool:
    chosen = settings.value("mcp", "wrap_up")
    words = DEFAULT_WORDS if chosen is None else strings(chosen)
    return len(prompt) < 100 and _letters(prompt) in filter(None, map(_letters, words))


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
