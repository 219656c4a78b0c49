"""`memwiki install-hooks`"""

from functools import partial

import click

from memwiki_hooks import agents


@click.command()
@click.option(
    "--agent",
    "names",
    type=click.Choice(agents.names()),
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
    from memwiki.install import dialogue
    from memwiki.install.launcher import known_agents

    chosen = [agent for agent in known_agents() if agent.name in names]
    action = dialogue.install if apply else dialogue.preview_install
    if not dialogue.for_each_agent(chosen, partial(action, Home.open())):
        raise SystemExit(1)
