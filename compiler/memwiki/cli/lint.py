"""`memwiki lint`"""

from typing import TYPE_CHECKING, Any

import click

from memwiki.cli._shared import json_option, open_workspace, print_json, project_option, say
from memwiki.core.errors import MemwikiError
from memwiki_hooks.text import counted, one_line

if TYPE_CHECKING:
    from memwiki.actions.lint import Pair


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
    from memwiki.actions import lint
    from memwiki.actions import llm as llm_actions
    from memwiki.core import locks
    from memwiki.wiki.paths import shown

    if dry_run and as_json:
        raise click.UsageError("A dry run prints requests as text. Leave out --json.")
    with open_workspace(project) as workspace:
        llm_actions.require_consent(workspace)
        if not dry_run:
            llm_actions.require_provider(workspace)
        scopes, pairs = workspace.scopes, lint.candidate_pairs(workspace)
    new = [pair for pair in pairs if pair.verdict is None][:limit]
    if dry_run:
        for pair in new:
            names = (shown(scopes, entry.path) for entry in (pair.first, pair.second))
            say(f"==> {' and '.join(names)} <==\n{pair.request}\n")
        say(f"Nothing was sent: {counted(len(new), 'request')}.")
        return
    with locks.holding(workspace.home, locks.LLM):
        failure = _compare(new)
    found: list[dict[str, Any]] = [
        {
            "first": {"path": shown(scopes, pair.first.path), "quote": one_line(it.first)},
            "second": {"path": shown(scopes, pair.second.path), "quote": one_line(it.second)},
            "reason": one_line(it.reason),
        }
        for pair in pairs
        for it in (pair.verdict.contradictions if pair.verdict else [])
    ]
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


def _compare(pairs: list["Pair"]) -> MemwikiError | None:
    """One bad reply does not hold up the other pairs. Returns the last failure."""
    from memwiki.llm.account import MOST_BAD_REPLIES
    from memwiki.llm.providers.anthropic import BadReplyError

    failures: list[MemwikiError] = []
    for pair in pairs:
        try:
            pair.compare()
        except MemwikiError as error:
            failures.append(error)
            if len(failures) == MOST_BAD_REPLIES or not isinstance(error, BadReplyError):
                break
    return failures[-1] if failures else None
