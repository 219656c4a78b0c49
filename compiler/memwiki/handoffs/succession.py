"""Whether a session carried on the work of a handoff that it was given."""

import re

from memwiki.handoffs.offers import Handoff
from memwiki.handoffs.prepare import offer_of
from memwiki.sessions import cues
from memwiki.sessions.digest import Digest
from memwiki.sessions.requests import read_request
from memwiki.wiki import layout
from memwiki_hooks.briefing.choice import relevance, topics

_FILE_NAME = re.compile(r"(?<!\S)\S+\.[a-z]{1,4}\b")


def predecessor(digest: Digest, handoffs: list[Handoff]) -> str:
    """The key of the session that this one continues. Being briefed is not enough."""
    given = {handoff.entry.path: handoff for handoff in handoffs}
    # One may have been renamed since it was given.
    of_session = {it.entry.session: it for it in reversed(handoffs) if it.entry.session}
    request = read_request(next((turn.prompt for turn in digest.turns if turn.prompt), ""))
    edited = {file.path for file in digest.files}
    # Naming a file is no sign of the same work: a typo may be fixed in it too.
    asked = topics(_FILE_NAME.sub("", request.text))
    says_carry_on = cues.CARRY_ON.search(cues.normalise(request.text))
    # The last one given was chosen by the first prompt, if there are two.
    for path in reversed(digest.received[:2] if not digest.minor else []):
        if handoff := given.get(path) or of_session.get(layout.session_key_in(path)):
            offer = offer_of(handoff, [])
            on_topic = not asked or not asked.isdisjoint(offer["topics"] + offer["title_topics"])
            same_files = 2 * len(edited & offer["seen"].keys()) > len(edited)
            if relevance(asked, offer) or (on_topic and (says_carry_on or same_files)):
                return handoff.entry.session
    return ""
