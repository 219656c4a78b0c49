"""`memwiki install-mcp`"""

import click

from memwiki.cli.install_hooks import ClientName
from memwiki_hooks import agents

_CLIENTS = {client.name: client for client in agents.known_clients() if client.mcp_name}


@click.command()
@click.option(
    "--client",
    "names",
    type=ClientName(_CLIENTS.values()),
    multiple=True,
    required=True,
    help="Which program gets the tools. May be repeated.",
)
@click.option("--apply", is_flag=True, help="Register it instead of printing the change.")
def command(names: tuple[str, ...], apply: bool) -> None:
    """Register memwiki's MCP server with one client.

    Where the client allows it, the tools then run without asking for approval.
    """
    from memwiki.core.home import Home
    from memwiki.install import dialogue, integrations

    home = Home.installed()
    chosen = [integrations.mcp_of(home, _CLIENTS[name]) for name in dict.fromkeys(names)]
    if not dialogue.install_all(home, chosen, apply=apply):
        raise SystemExit(1)
