"""`memwiki install-hooks`"""

import click

from memwiki_hooks import agents


@click.command()
@click.option(
    "--agent",
    "names",
    type=click.Choice([agent.name for agent in agents.known_agents() if agent.hooks_name]),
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

    home = Home.open()
    chosen = [integrations.hooks_of(home, it) for it in agents.known_agents() if it.name in names]
    if not dialogue.install_all(home, chosen, apply=apply):
        raise SystemExit(1)
