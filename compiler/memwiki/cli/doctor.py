"""`memwiki doctor`"""

import os

import click

from memwiki.cli._shared import json_option, print_json
from memwiki.core.home import Home
from memwiki_hooks.text import clean

_COLOURS = {"ok": "green", "note": "yellow", "fail": "red"}


@click.command()
@json_option
def command(as_json: bool) -> None:
    """Check hooks, capture, the wiki and sync, and say how to mend them.

    Exits with 1 if something needs mending.
    """
    from memwiki.actions.doctor import examine

    findings = list(examine(Home.open()))
    if as_json:
        print_json([finding._asdict() for finding in findings])
    for level, subject, message, remedy in [] if as_json else findings:
        line = f"{click.style(level.ljust(4), fg=_COLOURS[level])}  {subject}: {clean(message)}"
        click.echo(line, color=False if os.environ.get("NO_COLOR") else None)
        if remedy:
            click.echo(f"      {clean(remedy)}")
    if any(finding.level == "fail" for finding in findings):
        raise SystemExit(1)
