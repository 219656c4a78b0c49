"""What `setup`, `install-hooks` and `uninstall` tell the user while they work."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import click

from memwiki.core.errors import MemwikiError, explain
from memwiki.core.home import Home
from memwiki.install import changes
from memwiki.install.changes import Change, HooksFileError
from memwiki.install.inspection import inspect_agent
from memwiki.install.launcher import hook_command
from memwiki_hooks.agents import Agent
from memwiki_hooks.redaction import Redactor

_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def for_each_agent(agents: Iterable[Agent], action: Callable[[Agent], None]) -> bool:
    """Carry on past an agent that fails, and return whether none did."""
    succeeded = True
    for agent in agents:
        try:
            action(agent)
        except (MemwikiError, OSError) as error:
            click.ClickException(explain(error)).show()
            succeeded = False
    return succeeded


def preview_install(home: Home, agent: Agent) -> None:
    with _snippet_on_failure(home, agent):
        change = changes.plan_install(home, agent)
    if change.is_needed:
        _show_diff(change)
        click.echo(f"{agent.title}: nothing was changed. Add --apply to make this change.")
    else:
        _report_installed(home, change)


def install(home: Home, agent: Agent) -> None:
    with _snippet_on_failure(home, agent):
        change = changes.plan_install(home, agent)
        changes.install(home, change)
    _report_installed(home, change)


def offer_install(home: Home, agent: Agent) -> None:
    """Describe the change, and make it if someone at a terminal agrees."""
    with _snippet_on_failure(home, agent):
        change = changes.plan_install(home, agent)
    if change.is_needed:
        click.echo(f"{agent.title}: memwiki would add to {change.path}")
        click.echo(f"  the command  {hook_command(home, agent.name, 'EVENT')}")
        click.echo(f"  on           {', '.join(agent.events)}")
        if not sys.stdin.isatty():
            click.echo("  Nothing was changed: there is no terminal to ask at. Add --yes to agree.")
            return
        if not click.confirm("  Install these hooks?", default=True):
            return
    install(home, agent)


def uninstall(home: Home, agent: Agent, *, apply: bool) -> None:
    change = changes.plan_uninstall(home, agent)
    if not change.is_needed:
        click.echo(f"{agent.title}: no hooks to remove.")
    elif apply:
        changes.uninstall(change)
        click.echo(f"{agent.title}: removed the hooks from {change.path}.")
    else:
        _show_diff(change)
        click.echo(f"{agent.title}: nothing was changed. Add --apply to make this change.")


@contextmanager
def _snippet_on_failure(home: Home, agent: Agent) -> Iterator[None]:
    try:
        yield
    except HooksFileError:
        click.echo(f"To install by hand, merge this into {agent.hooks_file()}:")
        click.echo(changes.snippet(home, agent))
        raise


def _report_installed(home: Home, change: Change) -> None:
    agent, backup = change.agent, changes.backup_path(change.agent)
    outcome = "installed the hooks in" if change.is_needed else "the hooks are already in"
    click.echo(f"{agent.title}: {outcome} {change.path}.")
    if change.is_needed and backup.exists():
        click.echo(f"  The file as it was: {backup}")
    for cause, remedy in inspect_agent(home, agent).faults:
        click.secho(f"  {cause}. {remedy}", fg="yellow")


def _show_diff(change: Change) -> None:
    # The lines around ours may hold API keys, and an agent may be reading this output.
    for line in Redactor()(change.diff()).split("\n"):
        click.secho(line, fg=_DIFF_COLOURS.get(line[:1]))
