"""What `setup`, `install-hooks`, `install-mcp` and `uninstall` tell the user while they work."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import click

from memwiki.core.errors import MemwikiError, explain
from memwiki.core.home import Home
from memwiki.install import changes
from memwiki.install.changes import Change, SettingsFileError
from memwiki.install.inspection import inspect
from memwiki.install.integrations import Integration, integrations_of
from memwiki.install.launcher import write_launcher
from memwiki.install.part import Part
from memwiki_hooks.agents import Client
from memwiki_hooks.redaction import Redactor

_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_UNCHANGED = "nothing was changed. Add --apply to make this change."
_Item = TypeVar("_Item")


def for_each(items: Iterable[_Item], action: Callable[[_Item], object]) -> bool:
    """Carry on past one that fails, and return whether none did."""
    succeeded = True
    for item in items:
        try:
            action(item)
        except (MemwikiError, OSError) as error:
            click.ClickException(explain(error)).show()
            succeeded = False
    return succeeded


def install_all(home: Home, integrations: list[Integration], *, apply: bool) -> bool:
    if apply and integrations:
        write_launcher(home)
    return for_each(integrations, lambda it: (_install if apply else _preview)(home, it))


def agrees_to(home: Home, client: Client) -> bool:
    """Describe what installing would add, and ask if there is someone at a terminal."""
    missing = [it for it in integrations_of(home, client) if not _is_installed(it)]
    if not missing:
        return True
    click.echo(f"{client.title}: memwiki would add")
    for integration in missing:
        files = " and ".join(str(part.path) for part in integration.parts)
        click.echo(f"  its {integration.kind} to {files}")
        click.echo(f"    `{integration.command.removesuffix(' --apply')}` prints the change")
    if not sys.stdin.isatty():
        click.echo("  Nothing was changed: there is no terminal to ask at. Add --yes to agree.")
        return False
    return click.confirm("  Install?", default=True)


def uninstall_all(home: Home, clients: list[Client], *, apply: bool) -> bool:
    found: list[Change] = []

    def uninstall(client: Client) -> None:
        for change in (it for it in changes.plan_uninstall(home, client) if it.is_needed):
            found.append(change)
            if apply:
                changes.apply(change)
                click.echo(f"{client.title}: took memwiki out of {change.path}.")
            else:
                _show_diff(change)
                click.echo(f"{client.title}: {_UNCHANGED}")

    succeeded = for_each(clients, uninstall)
    if succeeded and not found:
        click.echo("There is nothing to remove.")
    return succeeded


def _is_installed(integration: Integration) -> bool:
    return inspect(integration, works=lambda _: True).installed


def _preview(home: Home, integration: Integration) -> None:
    needed = [change for change in _plan(home, integration) if change.is_needed]
    for change in needed:
        _show_diff(change)
    if needed:
        click.echo(f"{integration.client.title}: {_UNCHANGED}")
    else:
        _report(integration, [])


def _install(home: Home, integration: Integration) -> None:
    _plan(home, integration)  # so that one bad file leaves the others unchanged too
    made = []
    for part in integration.parts:
        with _snippet_on_failure(part):
            changes.apply(change := changes.plan_install(home, integration.client, part))
        made += [change] if change.is_needed else []
    _report(integration, made)


def _plan(home: Home, integration: Integration) -> list[Change]:
    planned = []
    for part in integration.parts:
        with _snippet_on_failure(part):
            planned.append(changes.plan_install(home, integration.client, part))
    return planned


@contextmanager
def _snippet_on_failure(part: Part) -> Iterator[None]:
    try:
        yield
    except SettingsFileError:
        click.echo(f"To install by hand, merge this into {part.path}:")
        click.echo(part.added_to(""))
        raise


def _report(integration: Integration, made: list[Change]) -> None:
    outcome = "installed" if made else "already has"
    where = integration.parts[0].path
    click.echo(f"{integration.client.title}: {outcome} the {integration.kind} in {where}.")
    for change in made:
        if change.backup.exists():
            click.echo(f"  The file as it was: {change.backup}")
    for cause, remedy in inspect(integration, works=lambda _: True).faults:
        click.secho(f"  {cause}. {remedy}", fg="yellow")


def _show_diff(change: Change) -> None:
    # The lines around ours may hold API keys, and an agent may be reading this output.
    for line in Redactor()(change.diff()).split("\n"):
        click.secho(line, fg=_DIFF_COLOURS.get(line[:1]))
