"""`memwiki curator`"""

import click

from memwiki.cli._shared import json_option, open_workspace, print_json, project_option, say
from memwiki_hooks.text import counted


@click.command()
@click.option("--apply", is_flag=True, help="Mend links to moved pages, and delete exact copies.")
@project_option
@json_option
def command(apply: bool, project: str | None, as_json: bool) -> None:
    """Report cold, duplicate and outdated pages, and dangling links."""
    from memwiki.actions.curator import curate

    with open_workspace(project) as workspace:
        rows = curate(workspace, repair=apply)
    if as_json:
        print_json(rows)
        return
    for row in rows:
        done = " (repaired)" if row["repaired"] else ""
        say(f"{row['kind']}: {row['path']} {row['message']}{done}")
    if repaired := sum(row["repaired"] for row in rows):
        say(f"Made {counted(repaired, 'repair')}. `memwiki restore-page --path P` undoes one.")
    elif repairable := sum(row["repairable"] for row in rows):
        say(f"`memwiki curator --apply` repairs {repairable} of these.")
    elif not rows:
        say("Nothing needs attention.")
