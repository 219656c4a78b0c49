"""Asking for an opening paragraph for the notes that `bootstrap` draws from a repository."""

from pydantic import BaseModel, Field

from memwiki.llm.providers import Request
from memwiki.llm.tasks.grounding import Ground
from memwiki.llm.tasks.summarise import drop_unsupported_sentences
from memwiki.text.markup import as_text, code

NOTES = [f"notes/{name}.md" for name in ("overview", "history", "earlier-decisions", "conventions")]
LONGEST_PAGE = 7000
_TASK = (
    "`pages` were drawn by rules from a repository's documents and git log. For each, write an "
    "opening that tells a developer who is new to the project what matters most in it."
)


class Opening(BaseModel):
    path: str
    text: str = Field(description="Two to four sentences")


class Openings(BaseModel):
    openings: list[Opening]


def request_for(pages: dict[str, str]) -> Request[Openings]:
    """`pages` maps paths to redacted texts."""
    return Request(_TASK, {"pages": pages}, Openings, 1500)


def supported_openings(reply: Openings, request: Request[Openings]) -> dict[str, str]:
    """By path, those sentences of each opening that the pages bear out."""
    pages = request.data["pages"]
    ground = Ground("\n".join(pages.values()))
    return {
        opening.path: drop_unsupported_sentences(opening.text, ground)
        for opening in reply.openings
        if opening.path in pages
    }


def with_opening(page: str, opening: str | None, model: str) -> str:
    """Put the opening below the page's heading. The cited facts stay as they are."""
    heading, _, rest = page.partition("\n")
    return f"{heading}\n\n{as_text(opening)} (By {code(model)}.)\n{rest}" if opening else page
