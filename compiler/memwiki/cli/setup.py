"""`memwiki setup`"""

from functools import partial
from urllib.parse import urlsplit

import click

from memwiki.core.errors import MemwikiError
from memwiki.core.home import Home


@click.command()
@click.option("--remote", metavar="URL", help='s3://BUCKET/PREFIX, file:///FOLDER, or "" for none.')
@click.option("--endpoint", metavar="URL", help="The address of an S3 server other than AWS.")
@click.option("--profile", metavar="NAME", help="The AWS profile that holds the bucket's keys.")
@click.option("--yes", "-y", is_flag=True, help="Install the hooks without asking.")
def command(remote: str | None, endpoint: str | None, profile: str | None, yes: bool) -> None:
    """Find your agents and install the hooks, after asking.

    Run it again whenever you like: after moving or reinstalling memwiki, it repairs the hooks.
    """
    from memwiki.core.config import load_config
    from memwiki.install import dialogue
    from memwiki.install.inspection import is_present
    from memwiki.install.launcher import known_agents, write_launcher

    home = Home.open()
    load_config(home)  # a mistake in it is reported before anything changes
    given = {"remote": remote, "endpoint": endpoint, "profile": profile}
    if settings := {name: value.strip() for name, value in given.items() if value is not None}:
        _store_sync_settings(home, settings)
    write_launcher(home)
    click.echo(f"The data folder is {home}.")

    present = [agent for agent in known_agents() if is_present(agent)]
    if not present:
        titles = ", ".join(agent.title for agent in known_agents())
        click.echo(f"Found no agent. Install one ({titles}) and run `memwiki setup` again.")
    action = dialogue.install if yes else dialogue.offer_install
    succeeded = dialogue.for_each_agent(present, partial(action, home))

    click.echo("`memwiki doctor` checks the set-up, and `memwiki import` brings in past sessions.")
    if not succeeded:
        raise SystemExit(1)


def _store_sync_settings(home: Home, settings: dict[str, str]) -> None:
    from memwiki.core.config import save_settings
    from memwiki.sync.remote import parse_remote

    if settings.get("remote"):
        parse_remote(settings["remote"])
    if settings.get("endpoint") and not _is_server_address(settings["endpoint"]):
        raise MemwikiError(
            "--endpoint is not a server's address. Write it as https://HOST or http://HOST:PORT, "
            "without a user name or password."
        )
    save_settings(home, "sync", settings)
    click.echo(f"Stored in {home.config_file}: {', '.join(settings)}.")
    if settings.get("remote"):
        click.echo("`memwiki sync` makes the first exchange with the remote.")


def _is_server_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        has_server = bool(parts.hostname) and parts.port != 0  # a malformed port raises
    except ValueError:
        return False
    return has_server and parts.scheme in ("http", "https") and "@" not in parts.netloc
