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
    from memwiki.wiki import editing, history, layout

    with open_workspace(project, create=True) as workspace:
        seeds = bootstrap.seeds(Path.cwd().resolve(), workspace.project.name, workspace.sanitize)
        if polish:
            from memwiki.actions import bootstrap as bootstrap_actions
            from memwiki.actions import llm

            llm.require_consent(workspace)
            if dry_run:
                request = bootstrap_actions.request_for(workspace, seeds)
                say(f"{request}\n\nNothing was sent or written.")
                return
            llm.require_provider(workspace)
            seeds = bootstrap_actions.polish(workspace, seeds)
        if dry_run:
            say("\n".join(f"==> {seed.path} <==\n{seed.content}" for seed in seeds))
            say(f"Nothing was written. Without --dry-run these are {counted(len(seeds), 'page')}.")
            return
        wiki, scopes = workspace.home.wiki, workspace.scopes
        with workspace.writing() as changed:
            written = {seed: bootstrap.plant(wiki, scopes, seed) for seed in seeds}
            changed.extend(filter(None, written.values()))
            for path in bootstrap.outdated_twins(wiki, scopes, seeds):
                history.keep_version(workspace.home, path)
                editing.delete_page(wiki, path)
                changed.append(path)
                say(f"Removed {layout.split(path)[1]}, whose record has another status now.")
    for seed, path in written.items():
        say(f"{'Wrote' if path else 'Kept '} {seed.path}: {seed.title}")
