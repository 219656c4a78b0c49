"""`memwiki lint`"""

import click

from memwiki.cli._shared import json_option, open_workspace, print_json, project_option, say
from memwiki_hooks.text import counted


@click.command()
@click.option(
    "--limit",
    type=click.IntRange(0),
    default=20,
    show_default=True,
    help="Compare at most this many new pairs of pages.",
)
@click.option("--dry-run", is_flag=True, help="Print what would be sent. Works with the LLM off.")
@project_option
@json_option
def command(limit: int, dry_run: bool, project: str | None, as_json: bool) -> None:
    """Find pages that contradict each other. Needs the optional model."""
    from memwiki.actions import lint, llm

    if dry_run and as_json:
        raise click.UsageError("A dry run prints requests as text. Leave out --json.")
    with open_workspace(project) as workspace:
        llm.require_consent(workspace)
        if not dry_run:
            llm.require_provider(workspace)
        pairs = lint.candidate_pairs(workspace)
    new = [pair for pair in pairs if pair.verdict is None][:limit]
    if dry_run:
        for pair in new:
            say(f"==> {' and '.join(pair.names)} <==\n{pair.request}\n")
        say(f"Nothing was sent: {counted(len(new), 'request')}.")
        return
    failure = lint.compare(workspace, new)
    found = lint.contradictions_as_json(pairs)
    left = sum(pair.verdict is None for pair in pairs)
    if as_json:
        print_json(found)
    else:
        for row in found:
            say(row["reason"])
            for side in (row["first"], row["second"]):
                say(f"  {side['path']}: “{side['quote']}”")
        compared = counted(len(pairs) - left, "pair")
        say(f"{counted(len(found), 'contradiction')} in {compared} of related pages.")
    if failure:
        raise failure
    if left:
        say(f"{counted(left, 'pair')} to go. Run this again to go on.", err=True)
