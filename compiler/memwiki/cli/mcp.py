"""`memwiki mcp`"""

import click

from memwiki.core.home import Home


@click.command()
@click.option("--client", "--agent", default="", metavar="NAME", help="The agent that is served.")
@click.option("--rules", "print_rules", is_flag=True, help="Only print the server's instructions.")
def command(client: str, print_rules: bool) -> None:
    """Serve the memory's tools to an agent, over standard input and output.

    Agents start this themselves, once `memwiki install-mcp` has registered it.
    """
    from memwiki.core.config import load_config
    from memwiki.tools.server import local_server, rules

    config = load_config(Home.open())
    if print_rules:
        click.echo(rules(config), nl=False)
    else:
        local_server(config, client).run()
