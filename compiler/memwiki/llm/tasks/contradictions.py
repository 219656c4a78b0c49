"""Asking whether two pages contradict each other. Only what both can be quoted for counts."""

from pydantic import BaseModel, Field

from memwiki.llm.providers import Request
from memwiki.llm.tasks.grounding import Ground

LONGEST_PAGE = 4000
_MOST_PER_PAIR = 3
_TASK = (
    "`first` and `second` are two pages of a software project's wiki. List the statements of one "
    "that cannot be true together with a statement of the other. Different subjects, more detail, "
    "or a change that a page itself describes as past are no contradiction. Most pairs have none."
)


class Contradiction(BaseModel):
    first: str = Field(description="The sentence, copied exactly from the first page")
    second: str = Field(description="The sentence, copied exactly from the second page")
    reason: str = Field(description="One sentence on why both cannot hold")


class Comparison(BaseModel):
    contradictions: list[Contradiction]


def request_for(first: str, second: str) -> Request[Comparison]:
    return Request(_TASK, {"first": first, "second": second}, Comparison, 800)


def drop_unquoted(reply: Comparison, request: Request[Comparison]) -> Comparison:
    first, second = Ground(request.data["first"]), Ground(request.data["second"])
    quoted = [
        found
        for found in reply.contradictions
        if found.first != found.second and first.quotes(found.first) and second.quotes(found.second)
    ]
    return Comparison(contradictions=quoted[:_MOST_PER_PAIR])
