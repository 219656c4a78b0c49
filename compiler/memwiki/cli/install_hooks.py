"""`memwiki install-hooks`"""

from collections.abc import Iterable
from typing import Any

import click

from memwiki_hooks import agents


class ClientName(click.Choice[str]):
    """Also takes a client's program, as `memwiki run` does: `claude` for `claude-code`."""

    def __init__(self, clients: Iterable[agents.Client]) -> None:
        programs = {client.name: client.program for client in clients}
        super().__init__(sorted(programs))
        self._names = {program: name for name, program in programs.items() if program}

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        return super().convert(self._names.get(value, value), param, ctx)

    def get_missing_message(self, param: click.Parameter, ctx: click.Context | None) -> str:
        return f"Choose from {', '.join(self.choices)}."


@click.command()
@click.option(
    "--agent",
    "names",
    type=ClientName(agent for agent in agents.known_agents() if agent.hooks_name),
    multiple=True,
    required=True,
    help="Whose settings to change. May be repeated.",
)
@click.option("--apply", is_flag=True, help="Make the change instead of printing it.")
def command(names: tuple[str, ...], apply: bool) -> None:
    """Add memwiki's hooks to one agent's settings.

    Everything else in the file stays as it is, and a backup is kept beside it.
    """
    from memwiki.core.home import Home
    from memwiki.install import dialogue, integrations

    home = Home.installed()
    chosen = [
        integrations.hooks_of(home, agent) for agent in agents.known_agents() if agent.name in names
    ]
    if not dialogue.install_all(home, chosen, apply=apply):
        raise SystemExit(1)
