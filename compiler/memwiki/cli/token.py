"""`memwiki token` and its subcommands."""

import getpass
from collections import deque
from dataclasses import asdict

import click

from memwiki.cli._shared import json_option, print_json, print_table, say
from memwiki.core.home import Home


@click.group()
def command() -> None:
    """Create, list and revoke the gateway's tokens."""


@command.command()
@click.argument("name")
@click.option("--operator", metavar="PERSON", help="Who answers for it. By default, you.")
@click.option(
    "--project", "projects", multiple=True, metavar="NAME", help="Only this project. Repeatable."
)
@click.option(
    "--tools",
    default="read",
    show_default=True,
    metavar="LIST",
    help="Tools, or the groups read and write, with commas between.",
)
@json_option
def create(
    name: str, operator: str | None, projects: tuple[str, ...], tools: str, as_json: bool
) -> None:
    """Print a new token, once. From now on the gateway refuses requests without one."""
    from memwiki.core.config import load_config
    from memwiki.gateway.auth import tokens
    from memwiki.gateway.auth.grants import Grant
    from memwiki.gateway.library import folders_of
    from memwiki.mcp_server.toolbox import named_tools

    home = Home.open()
    if operator is None:
        operator = load_config(home).slots.operator or getpass.getuser()
    allowed = named_tools([tool.strip() for tool in tools.split(",")], "--tools")
    grant = Grant(name, operator, tuple(allowed), folders_of(home, projects))
    secret = tokens.create(home, grant)
    if as_json:
        print_json({**asdict(grant), "token": secret})
        return
    click.echo(secret)
    reach = ", ".join(projects) or "all projects"
    say(f"Keep it now: it is not stored. It may use {tools} on {reach}.", err=True)


@command.command("list")
@json_option
def list_(as_json: bool) -> None:
    """List the tokens, revoked ones included."""
    from memwiki.gateway.auth import tokens

    rows = [
        {**asdict(token.grant), "created": token.created, "revoked": token.revoked or None}
        for token in tokens.load(Home.open())
    ]
    if as_json:
        print_json(rows)
    elif rows:
        table = [
            (
                row["name"],
                row["operator"],
                f"revoked {row['revoked'][:10]}"
                if row["revoked"]
                else f"since {row['created'][:10]}",
                ",".join(row["projects"]) or "all",
                ",".join(row["tools"]),
            )
            for row in rows
        ]
        print_table([("NAME", "OPERATOR", "STATE", "PROJECTS", "TOOLS"), *table])
    else:
        click.echo("There are no tokens. Create one with `memwiki token create NAME`.")


@command.command()
@click.argument("name")
def revoke(name: str) -> None:
    """End a token at once, also for a gateway that is running."""
    from memwiki.gateway.auth import tokens

    tokens.revoke(Home.open(), name)
    say(f"Revoked {name}.")


@command.command()
@click.option("--limit", type=click.IntRange(1, 10**9), default=50, show_default=True)
@json_option
def audit(limit: int, as_json: bool) -> None:
    """Show the latest writes through the gateway, refused ones included."""
    from memwiki.gateway.audit import entries

    rows = list(deque(entries(Home.open()), limit))
    columns = ("at", "token", "operator", "address", "tool", "project", "target", "outcome")
    if as_json:
        print_json(rows)
    elif rows:
        table = [[row[column] for column in columns] for row in rows]
        print_table([list(map(str.upper, columns)), *table])
    else:
        click.echo("Nothing has been written through the gateway.")
