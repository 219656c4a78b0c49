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
    from memwiki.actions import llm as llm_actions
    from memwiki.core import locks
    from memwiki.llm import jobs
    from memwiki.llm.account import Account
    from memwiki.pipeline import summarise
    from memwiki_hooks import compiler

    if dry_run and retry:
        raise click.UsageError("--retry changes the queue. Leave it out of a dry run.")
    days = days or jobs.RECENT_DAYS
    with open_workspace(None) as workspace:
        home, config = workspace.home, workspace.config
        workspace.take_in_backlog(everywhere=True)
        if dry_run:
            due = summarise.due_sessions(workspace.catalog, config, days)
            requests = {it.job.page.path: it.request for it in due if it.may_be_sent}
            for path, request in requests.items():
                say(f"==> {path} <==\n{request}\n")
            ceiling = sum(request.ceiling for request in requests.values())
            count = counted(len(requests), "request")
            say(f"Nothing was sent: {count}, of at most {ceiling:,} tokens in all.")
            return
        llm_actions.require_provider(workspace)
        with locks.holding(home, locks.LLM):
            account = Account.load(home)
            if retry:
                jobs.forget_attempts(home)
                account.resume()
                account.save(home)
            elif account.is_paused:
                raise MemwikiError("The LLM is paused after a failure. Add --retry to go on now.")
            progress = summarise.work_off(home, config, days=days)
        left = len(jobs.queue(workspace.catalog, days))
    if progress.summarised:
        compiler.compile_soon(str(home))
    say(f"Summarised {counted(progress.summarised, 'session')}.")
    if progress.failures:
        raise MemwikiError(progress.failures[-1])
    if left:
        say(f"{counted(left, 'session')} failed earlier. --retry tries again now.")
