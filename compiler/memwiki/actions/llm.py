"""The model as commands see it: whether a project may use it, and what it has cost."""

from typing import Any

from memwiki.actions.workspace import Workspace
from memwiki.core import locks
from memwiki.core.errors import MemwikiError
from memwiki.core.times import iso
from memwiki.knowledge.proposals import count_pending
from memwiki.ledger.store import Ledger
from memwiki.llm import jobs
from memwiki.llm.account import Account
from memwiki.llm.consent import has_opted_out
from memwiki.wiki.catalog import Order
from memwiki_hooks.observation import Place


def require_provider(workspace: Workspace) -> None:
    if not workspace.config.llm.provider:
        raise MemwikiError(
            'The LLM is off. Set provider = "anthropic" under [llm] in '
            f"{workspace.home.config_file}, or add --dry-run to see what would be sent."
        )


def require_consent(workspace: Workspace) -> None:
    family = workspace.projects.family(workspace.project)
    if has_opted_out(workspace.config.llm, family, _places(workspace), workspace.sanitize):
        raise MemwikiError(
            f"{workspace.project.name} has opted out of the LLM. See `llm` in its .memwiki.toml, "
            "and skip_projects under [llm]."
        )


def usage(workspace: Workspace) -> dict[str, Any]:
    llm, account = workspace.config.llm, Account.load(workspace.home)
    queue = jobs.queue(workspace.catalog)
    given_up = sum(job.is_given_up for job in queue)
    return {
        "model": llm.model,
        "tokens_today": account.tokens,
        "daily_tokens": llm.daily_tokens,
        "requests_today": account.requests,
        "tokens_total": account.total_tokens,
        "paused_until": iso(account.paused_until) if account.is_paused else None,
        "waiting": len(queue) - given_up,
        "given_up": given_up,
        "pending_proposals": count_pending(workspace.catalog, workspace.scopes),
    }


def _places(workspace: Workspace) -> list[Place]:
    """For a project that was named, where its last session here took place."""
    if workspace.place:
        return [workspace.place]
    home, scopes = workspace.home, workspace.scopes
    for page in workspace.catalog.pages(scopes, ["session"], order=Order.NEWEST):
        with locks.holding(home, locks.INGEST):
            ledger = Ledger.load(jobs.ledger_of(home, page.session))
        if ledger:
            return [it["place"] for it in ledger.observations if "place" in it]
    return []
