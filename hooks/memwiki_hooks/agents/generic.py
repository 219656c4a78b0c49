"""Any script or program. The plugins that we install into other agents speak this too."""

from __future__ import annotations

from memwiki_hooks.agents._claude_shaped import ClaudeShaped

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memwiki_hooks.observation import Kind

_KINDS: tuple[Kind, ...] = (
    "start",
    "prompt",
    "tool",
    "note",
    "reply",
    "interrupt",
    "error",
    "compaction",
    "end",
)


class Generic(ClaudeShaped):
    name = "generic"
    title = "Script"
    kinds = {kind: kind for kind in _KINDS}  # noqa: RUF012
    events: tuple[str, ...] = _KINDS
    hooks_name = mcp_name = ""

    def reply(self, event: str, context: str, notice: str) -> str:
        return context


AGENT = Generic()
