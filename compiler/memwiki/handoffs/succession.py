"""Whether a session carried on the work of a handoff that it was given."""

import re

from memwiki.handoffs.offers import Handoff
from memwiki.handoffs.prepare import offer_of
from memwiki.sessions.facts import Facts
from memwiki.wiki import layout
from memwiki_hooks.briefing.choice import relevance, topics

_FILE_NAME = re.compile(r"(?<!\S)\S+\.[a-z]{1,4}\b")
_CARRY_ON = re.compile(
    r"(?i)\b(?:continue|carry on|\Aback to|go on|keep going|resume|pick up|left off|where were we"
    r"|finish|proceed|next steps?|what.?s next|handoff|weiter(?:machen)?|fortsetzen|fortfahren)\b"
)


def predecessor(facts: Facts, handoffs: list[Handoff]) -> str:
    """The key of the session that this one continues. Being briefed is not enough."""
    given = {handoff.entry.path: handoff for handoff in handoffs}
    # One may have been renamed since it was given.
    of_session = {handoff.entry.session: handoff for handoff in reversed(handoffs)}
    request = next((exchange.request for exchange in facts.exchanges if exchange.request), "")
    edited = {file.path for file in facts.files}
    # Naming a file is no sign of the same work: a typo may be fixed in it too.
    asked = topics(_FILE_NAME.sub("", request))
    # The last one given was chosen by the first prompt, if there are two.
    for path in reversed(facts.received[:2]):
        key = layout.session_key_in(path)
        if handoff := given.get(path) or (of_session.get(key) if key else None):
            offer = offer_of(handoff, [])
            on_topic = not asked or not asked.isdisjoint(offer["topics"] + offer["title_topics"])
            same_files = 2 * len(edited & offer["seen"].keys()) > len(edited)
            if relevance(asked, offer) or (on_topic and (same_files or _CARRY_ON.search(request))):
                return handoff.entry.session
    return ""
