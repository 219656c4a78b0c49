"""`memwiki uninstall`"""

from functools import partial

import click

from memwiki_hooks import agents


@click.command()
@click.option(
    "--agent",
    "names",
    type=click.Choice(agents.names()),
    multiple=True,
    default=agents.names(),
    help="Only this agent. May be repeated.",
)
@click.option("--apply", is_flag=True, help="Make the change instead of printing it.")
def command(names: tuple[str, ...], apply: bool) -> None:
    """Take memwiki's hooks out of every agent. The wiki stays."""
    from memwiki.core.home import Home
    from memwiki.install import dialogue
    from memwiki.install.launcher import known_agents

    home = Home.open()
    chosen = [agent for agent in known_agents() if agent.name in names]
    succeeded = dialogue.for_each_agent(chosen, partial(dialogue.uninstall, home, apply=apply))
    if apply and home.root.exists():
        click.echo(f"The wiki and its settings are still in {home}.")
    if not succeeded:
        raise SystemExit(1)
