"""`memwiki finalize-session`"""

import click

from memwiki.cli._shared import open_workspace, project_option, say


@click.command()
@click.argument("name", metavar="[ID]", required=False)
@click.option("--session", metavar="ID", help="The same as giving ID.")
@click.option("--all", "every", is_flag=True, help="Every open session of the project.")
@project_option
def command(name: str | None, session: str | None, every: bool, project: str | None) -> None:
    """Mark a session as ended, if its agent never said so.

    Without ID, the project's latest open session. Its handoff is offered either way; this only
    removes the warning that it may still be running.
    """
    from memwiki.actions import handoffs

    with open_workspace(project) as workspace:
        ended = handoffs.finalize(workspace, name or session, every=every)
    say("\n".join(f"Ended “{page.title}”." for page in ended) or "There is no open session to end.")
