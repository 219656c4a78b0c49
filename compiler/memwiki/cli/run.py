"""`memwiki run`"""

import shutil
from typing import TYPE_CHECKING

import click

from memwiki.cli._shared import open_workspace, say
from memwiki.cli.workstream import current_scopes
from memwiki.core.errors import MemwikiError, explain

if TYPE_CHECKING:
    from memwiki.pipeline.workspace import Workspace
    from memwiki_hooks.agents import Agent


class PassingThrough(click.Command):
    """Takes our options wherever they stand. Click would also pick letters out of `-mhaiku`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ours: list[str] = []
        theirs: list[str] = []
        words = iter(args)
        for word in words:
            if word == "--":
                theirs += words
            elif word == "--workstream":
                ours += [word, next(words, "")]
            elif word in ("--fresh", "--yolo") or word.startswith("--workstream="):
                ours.append(word)
            else:
                (ours if word in ctx.help_option_names and not theirs else theirs).append(word)
        return super().parse_args(ctx, [*ours, "--", *theirs])


@click.command(cls=PassingThrough)
@click.argument("words", nargs=-1, metavar="[AGENT] [ARGUMENTS]...")
@click.option("--workstream", "name", metavar="NAME", help="Continue or begin this one.")
@click.option("--fresh", is_flag=True, help="Start a new session of the agent in the workstream.")
@click.option("--yolo", is_flag=True, help="Give the agent its own flag for skipping approvals.")
def command(words: tuple[str, ...], name: str | None, fresh: bool, yolo: bool) -> None:
    """Run an agent in a workstream, where it resumes and learns what others did.

    AGENT is claude, codex, gemini, opencode, qwen, copilot or pi. By default the latest workstream
    goes on with its last agent. Other arguments, and all after `--`, go to the agent.
    """
    from memwiki.workstreams import launch, natives, streams
    from memwiki_hooks import system

    is_named = bool(words) and not words[0].startswith("-")
    agent = natives.agent_called(words[0]) if is_named else None
    with open_workspace(None) as workspace:
        if name is not None and (not name or workspace.sanitize.redact(name) != name.strip()):
            raise MemwikiError("That name is empty or seems to hold a secret. Choose another.")
        if workspace.config.workstreams.sync:
            _exchange(workspace)
        scopes = current_scopes(workspace)
        stream = streams.find(workspace.home, scopes, name or "", create=is_named)
        agent = agent or natives.agent_called(stream.last_use[1])
        _check(workspace, agent)
    prepared = launch.prepare(stream, agent, words[is_named:], fresh=fresh, yolo=yolo)
    say(prepared.notice, err=True)
    system.become(prepared.command, prepared.env)


def _check(workspace: "Workspace", agent: "Agent") -> None:
    from memwiki.install.inspection import inspect
    from memwiki.install.integrations import hooks_of

    if not shutil.which(agent.program):
        raise MemwikiError(
            f"`{agent.program}` is not on the PATH. Install {agent.title}, or name another agent."
        )
    hooks = hooks_of(workspace.home, agent)
    state = inspect(hooks)
    if not (state.installed or state.faults):
        raise MemwikiError(f"{agent.title} has no memwiki hooks. Run `{hooks.command}`.")
    for cause, remedy in state.faults:
        say(f"Warning: {cause}. {remedy}", err=True)


def _exchange(workspace: "Workspace") -> None:
    """Share what was done before the setting was on, and get other machines' work."""
    from memwiki.core import locks
    from memwiki.pipeline import stages
    from memwiki.workstreams.streams import all_workstreams

    home, config = workspace.home, workspace.config
    for stream in all_workstreams(home, current_scopes(workspace)):
        stream.share()
    if config.sync.remote:
        try:
            with locks.holding(home, locks.SYNC):
                stages.sync(home, config)
        except (MemwikiError, OSError) as error:
            say(f"Warning: going on with local files. {explain(error)}", err=True)
