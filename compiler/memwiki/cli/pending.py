"""`memwiki pending`"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from memwiki.cli._shared import (
    json_option,
    open_workspace,
    print_json,
    print_table,
    project_option,
    say,
    since,
)
from memwiki.core.errors import MemwikiError
from memwiki.core.times import iso
from memwiki_hooks.text import one_line

if TYPE_CHECKING:
    from memwiki.actions.workspace import Workspace
    from memwiki.knowledge.proposals import Proposal
    from memwiki.llm.tasks.improve import Improver

id_argument = click.argument("name", metavar="ID")


@click.group(invoke_without_command=True)
@project_option
@json_option
@click.pass_context
def command(context: click.Context, project: str | None, as_json: bool) -> None:
    """Review the changes that the optional model proposed."""
    if context.invoked_subcommand is None:
        context.invoke(list_, project=project, as_json=as_json)
    else:
        given = {"project": project, "as_json": as_json}
        context.default_map = {context.invoked_subcommand: given}


@command.command("list")
@click.option("--all", "everything", is_flag=True, help="The whole trail, decided ones too.")
@project_option
@json_option
def list_(everything: bool, project: str | None, as_json: bool) -> None:
    """List the proposals that wait for approval."""
    from memwiki.knowledge.proposals import PENDING, trail

    with open_workspace(project) as workspace:
        proposals = trail(workspace.catalog, workspace.scopes)
        rows = [_describe(workspace, it) for it in proposals if everything or it.state == PENDING]
    if as_json:
        print_json(rows)
    elif rows:
        print_table(
            [(it["id"], it["state"], since(it["at"]), it["path"], it["title"]) for it in rows]
        )
    else:
        earlier = f" --all lists the {len(proposals):,} that were decided." * bool(proposals)
        say(f"No proposal is waiting.{earlier}")


@command.command()
@id_argument
@project_option
@json_option
def show(name: str, project: str | None, as_json: bool) -> None:
    """Show a proposal's diff, its evidence and what became of it."""
    with open_workspace(project) as workspace:
        row = _describe(workspace, _find(workspace, name))
    if as_json:
        print_json(row)
        return
    print_table(
        [
            (row["id"], f"{row['title']} ({row['state']})"),
            ("Proposed", f"by {row['model']} {since(row['at'])}, from {row['source']}"),
            ("Evidence", f"“{row['evidence']}”"),
            *(
                (it["outcome"].capitalize(), f"{since(it['at'])}, by {it['by']}")
                for it in row["trail"]
            ),
        ]
    )
    say(f"\n{row['diff']}")


@command.command()
@id_argument
@project_option
def approve(name: str, project: str | None) -> None:
    """Apply a proposal, unless its page has changed since."""
    with _deciding(project, name) as (improver, proposal, by):
        is_applied = improver.apply(proposal, by)
    if not is_applied:
        raise MemwikiError(
            f"The page has changed since {proposal.id} was proposed, so it was not applied. "
            f"`memwiki pending show {proposal.id}` has its text, to add by hand."
        )
    say(f"Applied {proposal.id}. `memwiki pending revert {proposal.id}` undoes it.")


@command.command()
@id_argument
@project_option
def reject(name: str, project: str | None) -> None:
    """Decline a proposal, and any like it in future."""
    with _deciding(project, name) as (improver, proposal, by):
        improver.reject(proposal, by)
    say(f"Rejected {proposal.id}.")


@command.command()
@id_argument
@project_option
def revert(name: str, project: str | None) -> None:
    """Take an applied proposal out of its page. It will not be proposed again."""
    with _deciding(project, name) as (improver, proposal, by):
        improver.revert(proposal, by)
    say(f"Reverted {proposal.id}.")


@contextmanager
def _deciding(project: str | None, name: str) -> Iterator[tuple["Improver", "Proposal", str]]:
    from memwiki.llm.tasks.improve import Improver

    with open_workspace(project) as workspace, workspace.writing():
        author = workspace.author()
        improver = Improver(workspace.catalog, workspace.scopes, author.machine)
        yield improver, _find(workspace, name), author.agent or "a person"


def _find(workspace: "Workspace", name: str) -> "Proposal":
    from memwiki.knowledge.proposals import trail

    for proposal in trail(workspace.catalog, workspace.scopes):
        if proposal.id == name.strip().lower():
            return proposal
    raise MemwikiError(f"There is no proposal {name!r} here. See `memwiki pending list --all`.")


def _describe(workspace: "Workspace", proposal: "Proposal") -> dict[str, Any]:
    from memwiki.wiki.paths import shown

    change, path = proposal.change(workspace.catalog), shown(workspace.scopes, proposal.page)
    return {
        "id": proposal.id,
        "state": proposal.state,
        "at": iso(proposal.record.at),
        "path": path,
        "title": one_line(change.title),
        "evidence": one_line(change.evidence),
        "source": shown(workspace.scopes, change.source),
        "model": change.model,
        "diff": change.diff(path),
        "trail": [
            {"outcome": it.event, "at": iso(it.at), "by": f"{it.agent} on {it.machine}"}
            for it in proposal.outcomes
        ],
    }
