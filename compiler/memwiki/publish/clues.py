"""Related pages are those that share rare clues: words of their titles, tags and file names.

Only rare clues count. They say the most, and one new page then alters few others.
"""

import re
from collections import Counter

from memwiki.publish.state import BuildState
from memwiki.text.terms import key_terms, slug
from memwiki.wiki.entry import Entry
from memwiki.wiki.pages import Page

MOST_HOLDERS = 8
MOST_CLUES = 40
# These repeat what other pages say.
KINDS_WITHOUT_CLUES = ("handoff", "log", "index", "status")

_FILE_NAME = re.compile(r"`(?:[\w.-]{1,80}/){0,12}([\w-]{1,80}\.[a-z]{1,5})`")
_EVIDENCE_NEEDED = 2


def clues_in(entry: Entry, page: Page) -> list[str]:
    clues = [
        *(f"tag {slug(tag)}" for tag in page.texts("tags")),
        *(f"word {term}" for term in sorted(key_terms(entry.title)) if not term.isdecimal()),
        *(f"file {name}" for name in _FILE_NAME.findall(page.body)),
    ]
    return [f"{clue} in {entry.scope}" for clue in dict.fromkeys(clues)][:MOST_CLUES]


def related(state: BuildState, path: str) -> list[str]:
    """The related pages, best first. One shared word is chance; two, a tag or a file are not."""
    evidence = Counter[str]()
    for clue in state.recall("clues", path) or []:
        for other in state.sharing_clue(path, clue, MOST_HOLDERS):
            evidence[other] += 1 if clue.startswith("word ") else 2
    ranked = sorted(evidence, key=lambda other: (-evidence[other], other))
    return [other for other in ranked if evidence[other] >= _EVIDENCE_NEEDED]
