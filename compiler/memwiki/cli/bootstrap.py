"""`memwiki bootstrap`"""

from pathlib import Path

import click

from memwiki.cli._shared import open_workspace, project_option, say
from memwiki_hooks.text import counted


@click.command()
@click.option("--dry-run", is_flag=True, help="Print the pages instead of writing them.")
@click.option("--polish", is_flag=True, help="Have the optional model write each note's opening.")
@project_option
def command(dry_run: bool, polish: bool, project: str | None) -> None:
    """Seed the wiki from this repository's history and documents.

    Running it again brings those pages up to date, and keeps your edits to them.
    """
    from memwiki.actions import bootstrap
    from memwiki.upkeep.bootstrap import seeds_from

    with open_workspace(project, create=True) as workspace:
        seeds = seeds_from(Path.cwd().resolve(), workspace.project.name, workspace.sanitize)
        if dry_run and polish:
            request = bootstrap.request_for_openings(workspace, seeds)
            say(f"{request}\n\nNothing was sent or written.")
            return
        if dry_run:
            say("\n".join(f"==> {seed.path} <==\n{seed.content}" for seed in seeds))
            say(f"Nothing was written. Without --dry-run these are {counted(len(seeds), 'page')}.")
            return
        if polish:
            seeds = bootstrap.add_openings(workspace, seeds)
        written, removed = bootstrap.write(workspace, seeds)
    for path in removed:
        say(f"Removed {path}, whose record has another status now.")
    for seed in seeds:
        say(f"{'Wrote' if seed in written else 'Kept '} {seed.path}: {seed.title}")
