"""A model's opening paragraph for each of the notes that `bootstrap` draws from a repository."""

from pydantic import BaseModel, Field

from memwiki.actions.workspace import Workspace
from memwiki.core import locks
from memwiki.llm.providers.anthropic import Request, ask
from memwiki.llm.tasks.grounding import Ground
from memwiki.llm.tasks.summarise import drop_unsupported_sentences
from memwiki.text.markup import as_text, code
from memwiki.upkeep.bootstrap import Seed

_POLISHED = ("overview", "history", "earlier-decisions", "conventions")
_LONGEST_PAGE = 7000
_TASK = (
    "`pages` were drawn by rules from a repository's documents and git log. For each, write an "
    "opening that tells a developer who is new to the project what matters most in it."
)


class Opening(BaseModel):
    path: str
    text: str = Field(description="Two to four sentences")


class Openings(BaseModel):
    openings: list[Opening]


def request_for(workspace: Workspace, seeds: list[Seed]) -> Request[Openings]:
    pages = {
        seed.path: workspace.sanitize.redact(seed.content, _LONGEST_PAGE)
        for seed in seeds
        if seed.path in (f"notes/{name}.md" for name in _POLISHED)
    }
    return Request(_TASK, {"pages": pages}, Openings, 1500)


def polish(workspace: Workspace, seeds: list[Seed]) -> list[Seed]:
    """The cited facts stay as they are, below the opening."""
    request, llm = request_for(workspace, seeds), workspace.config.llm
    with locks.holding(workspace.home, locks.LLM):
        reply = ask(workspace.home, llm, request, workspace.sanitize.redact)
    pages = request.data["pages"]
    ground = Ground("\n".join(pages.values()))
    openings = {
        it.path: drop_unsupported_sentences(it.text, ground)
        for it in reply.openings
        if it.path in pages
    }

    def opened(seed: Seed, opening: str) -> Seed:
        heading, _, rest = seed.content.partition("\n")
        return seed._replace(
            content=f"{heading}\n\n{as_text(opening)} (By {code(llm.model)}.)\n{rest}"
        )

    return [opened(it, openings[it.path]) if openings.get(it.path) else it for it in seeds]
