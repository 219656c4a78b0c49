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
    from memwiki.upkeep import bootstrap
    from memwiki.wiki import history, layout

    with open_workspace(project, create=True) as workspace:
        seeds = bootstrap.seeds(Path.cwd().resolve(), workspace.project.name, workspace.sanitize)
        if polish:
            from memwiki.pipeline import model_access, polishing

            model_access.require_consent(workspace)
            if dry_run:
                say(f"{polishing.request_for(workspace, seeds)}\n\nNothing was sent or written.")
                return
            model_access.require_provider(workspace)
            seeds = polishing.polish(workspace, seeds)
        if dry_run:
            say("\n".join(f"==> {seed.path} <==\n{seed.content}" for seed in seeds))
            say(f"Nothing was written. Without --dry-run these are {counted(len(seeds), 'page')}.")
            return
        wiki, scope = workspace.home.wiki, workspace.project.scope
        with workspace.writing() as changed:
            written = [seed for seed in seeds if bootstrap.plant(wiki / scope, seed)]
            changed.extend(f"{scope}/{seed.path}" for seed in written)
            for path in bootstrap.outdated_twins(wiki / scope, seeds):
                history.keep_version(workspace.home, f"{scope}/{path}")
                layout.remove(wiki, f"{scope}/{path}")
                changed.append(f"{scope}/{path}")
                say(f"Removed {path}, whose record has another status now.")
    for seed in seeds:
        say(f"{'Wrote' if seed in written else 'Kept '} {seed.path}: {seed.title}")
