"""`memwiki llm`"""

import click

from memwiki.cli._shared import open_workspace, say
from memwiki.core.errors import MemwikiError
from memwiki_hooks.text import counted


@click.command()
@click.option("--dry-run", is_flag=True, help="Print what would be sent. Works with the LLM off.")
@click.option("--retry", is_flag=True, help="End a pause, and try again what was given up.")
@click.option(
    "--days", type=click.IntRange(1, 36500), help="Reach back this far, instead of one week."
)
def command(dry_run: bool, retry: bool, days: int | None) -> None:
    """Have the optional model summarise finished sessions now.

    This covers every project. Once the LLM is on, each compile does it by itself.
    """
    from memwiki.actions import llm
    from memwiki.llm import jobs

    if dry_run and retry:
        raise click.UsageError("--retry changes the queue. Leave it out of a dry run.")
    days = days or jobs.RECENT_DAYS
    with open_workspace(None) as workspace:
        if dry_run:
            requests = llm.due_requests(workspace, days)
            for path, request in requests.items():
                say(f"==> {path} <==\n{request}\n")
            ceiling = sum(request.ceiling for request in requests.values())
            count = counted(len(requests), "request")
            say(f"Nothing was sent: {count}, of at most {ceiling:,} tokens in all.")
            return
        progress = llm.summarise_now(workspace, days, retry=retry)
        left = len(jobs.queue(workspace.catalog, days))
    say(f"Summarised {counted(progress.summarised, 'session')}.")
    if progress.failures:
        raise MemwikiError(progress.failures[-1])
    if left:
        say(f"{counted(left, 'session')} failed earlier. --retry tries again now.")
