"""Whether a session carried on the work of a handoff that it was given."""

from memwiki.digest import cues
from memwiki.digest.requests import read_request
from memwiki.digest.session import Digest
from memwiki.handoffs.offers import Handoff
from memwiki.handoffs.prepare import offer_of
from memwiki_hooks.briefing.choice import relevance, topics

_FEW_WORDS = 4


def predecessor(digest: Digest, handoffs: list[Handoff]) -> str:
    """The key of the session that this one continues. Being briefed is not enough."""
    given = {handoff.entry.path: handoff for handoff in handoffs}
    request = read_request(next((turn.prompt for turn in digest.turns if turn.prompt), ""))
    says_carry_on = request.topic_words <= _FEW_WORDS and (
        cues.CARRY_ON.search(cues.normalise(request.text))
    )
    edited = {file.path for file in digest.files}
    # The last one given was chosen by the first prompt, if there are two.
    for path in reversed(digest.received[:2] if not digest.minor else []):
        if handoff := given.get(path):
            offer = offer_of(handoff, [])
            is_related = relevance(topics(request.text), offer) or (
                2 * len(edited & offer["seen"].keys()) > len(edited)
                and (not request.names_task or topics(request.text) & {*offer["topics"]})
            )
            if says_carry_on or is_related:
                return handoff.entry.session
    return ""
