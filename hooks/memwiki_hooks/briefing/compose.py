"""The text of a briefing, within its size limit: the handoff first, and nothing lost silently."""

from __future__ import annotations

import time

from memwiki_hooks import fence
from memwiki_hooks.briefing.store import is_ahead
from memwiki_hooks.drift import drift_notes
from memwiki_hooks.text import ago, clean, size

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memwiki_hooks.briefing.shapes import Offer, Standing
    from memwiki_hooks.observation import Place

LARGEST_BRIEFING = 8000
LARGEST_HANDOFF = 6000
RUNNING_SECONDS = 30 * 60
_LARGEST_NOTES = 600
_LARGEST_LIST = 520


def compose(
    lead: str,
    offers: list[Offer],
    pages: list[Standing],
    notes: list[str],
    place: Place | None,
    news: str = "",
) -> str:
    """`lead` introduces the first offer, which is given in full. The others are only named.

    A workstream's `news` comes first, and takes its room from the handoff.
    """
    offer, others = next(iter(offers), None), [offer for offer in offers[1:] if not offer["minor"]]
    parts = [cut("\n".join(notes), _LARGEST_NOTES), news]
    if offer:
        drift = drift_notes(offer, place) if place else []
        parts += [cut(" ".join([f"{lead} {_age(offer)}", *drift]), _LARGEST_NOTES)]
        where = f"`memwiki handoff show {offer['id']}`"
        parts += [cut(offer["text"], LARGEST_HANDOFF - size(news), where)]
    listed = _listing("Other open handoffs (`memwiki handoff show ID`):", list(map(_line, others)))

    def room() -> int:
        return LARGEST_BRIEFING - size(_enclose([*parts, listed]))

    def omissions(left_out: list[Standing], limit: int = _LARGEST_LIST) -> str:
        heading = "Left out for size (`memwiki read-page --path P`):"
        return _listing(heading, [page["path"] for page in left_out], limit)

    if offer and offer["background"]:
        parts.append(cut(offer["background"], (room() - size(omissions(pages))) * 2 // 3))
    parts, listed = [*parts, listed if room() > 0 else ""], ""
    omitted: list[Standing] = []
    for index, page in enumerate(pages):
        text = f"## {page['label']}\n\n{page['text']}"
        needed = size(text) + size(omissions(omitted + pages[index + 1 :])) + 4
        if page["text"] is not None and needed <= room():
            parts.append(text)
        else:
            omitted.append(page)
    parts.append(omissions(omitted, min(room() - 2, _LARGEST_LIST)))
    return _enclose(parts) if any(parts) else ""


def cut(text: str, limit: int, where: str = "") -> str:
    """The whole lines that fit in `limit` bytes."""
    if size(text) <= limit:
        return text
    mark = f"\n[Cut for size. See {where}.]" if where else " […]"
    head = text.encode("utf-8", "replace")[: max(limit - size(mark), 0)].decode("utf-8", "ignore")
    lines = head.rpartition("\n")[0]
    return (lines if len(lines) > len(head) // 2 else head).rstrip() + mark if head else ""


def _enclose(parts: list[str]) -> str:
    return fence.enclose(clean("\n\n".join(filter(None, parts))))


def _age(offer: Offer) -> str:
    if is_ahead(dated := offer.get("dated", offer["updated"])):
        return "dated in the future: a clock is or was wrong, so its age is unknown."
    idle = time.time() - dated
    is_running = not offer["ended"] and idle < RUNNING_SECONDS and dated == offer["updated"]
    return f"from {ago(idle)}{'; that session may still be running' if is_running else ''}."


def _line(offer: Offer) -> str:
    dated = offer.get("dated", offer["updated"])
    age = "dated in the future" if is_ahead(dated) else ago(time.time() - dated)
    origin = filter(None, [offer["agent"], offer["branch"], age])
    return f"{offer['id']}: {offer['title']} ({', '.join(origin)})"


def _listing(heading: str, items: list[str], limit: int = _LARGEST_LIST) -> str:
    """As many items as fit, and a count of the rest."""
    text = heading
    for index, item in enumerate(items):
        if size(f"{text}\n- {item}\n- and 1,000 more") > limit:
            text += f"\n- and {len(items) - index:,} more"
            break
        text += f"\n- {item}"
    return text if items and size(text) <= limit else ""
