import json

import click


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(as_json: bool) -> None:
    """Check that the bucket answers us and refuses strangers.

    It only reads, and exits with 1 on any problem, so that a monitor can run it each minute.
    """
    from memwiki.core.config import load_config
    from memwiki.core.home import Home
    from memwiki.sync.probe import probe
    from memwiki.sync.remote import parse_remote

    config = load_config(Home.open()).sync
    problems = probe(config)
    if as_json:
        found = [{"cause": cause, "remedy": remedy} for cause, remedy in problems]
        click.echo(json.dumps({"ok": not problems, "problems": found}))
    elif not problems:
        click.echo(f"{parse_remote(config.remote)} answers us and is closed to strangers.")
    if problems:
        causes, remedies = zip(*problems, strict=True)
        raise click.ClickException(" ".join([*causes, *dict.fromkeys(remedies)]))
