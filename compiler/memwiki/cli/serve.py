"""`memwiki serve`"""

from contextlib import suppress

import click

from memwiki.core.home import Home


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8766, show_default=True, help="0 picks one."
)
@click.option(
    "--dangerously-let-anyone-read",
    "allow_anyone",
    is_flag=True,
    help="With no authentication configured, serve the whole wiki to whoever reaches it.",
)
def command(host: str, port: int, allow_anyone: bool) -> None:
    """Serve the site, a JSON API and MCP over HTTP.

    It is for tools that cannot read files. On loopback it needs no token until one exists; on any
    other address it needs one from the start. See `memwiki token`.
    """
    from memwiki.core.config import load_config
    from memwiki.core.restart import Staleness, restart
    from memwiki.gateway.server import listening
    from memwiki_hooks.compiler import compile_soon

    home = Home.open()
    staleness, config, reason = Staleness(home), load_config(home, needs="gateway"), ""
    with listening(home, config, host, port, allow_anyone=allow_anyone) as gateway:
        compile_soon(str(home))  # so that the site is there, and current
        click.echo(f"Serving {gateway.url}/ with the API at /api/v1 and MCP at /mcp")
        click.echo("\n".join(gateway.notices), err=True)
        with suppress(KeyboardInterrupt):
            reason = gateway.run(staleness)
    if reason:
        click.echo(f"Restarting, because {reason}.", err=True)
        restart(["--port", gateway.url.rpartition(":")[2]] if port == 0 else [])
