"""`memwiki run`"""

import shutil
from typing import TYPE_CHECKING

import click

from memwiki.cli._shared import open_workspace, say
from memwiki.cli.workstream import current_scopes
from memwiki.core.errors import MemwikiError, explain
from memwiki_hooks.agents import Agent, resumable_agents

if TYPE_CHECKING:
    from memwiki.actions.workspace import Workspace

_PROGRAMS = ", ".join(agent.program for agent in resumable_agents())
_AGENT_NAMES = {name for agent in resumable_agents() for name in (agent.name, agent.program)}
_HELP = f"""Run an agent in a workstream, where it resumes and learns what others did.

AGENT is one of {_PROGRAMS}. By default the latest workstream goes on with its last agent. Other
arguments, and all after `--`, go to the agent.
"""


class PassingThrough(click.Command):
    """Takes our options wherever they stand. Click would also pick letters out of `-mhaiku`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ours: list[str] = []
        theirs: list[str] = []
        agent, words = "", iter(args)
        for word in words:
            is_first = not (agent or theirs)
            if word == "--":
                # Among the agent's arguments it is the agent's too: `--add-dir a b -- PROMPT`.
                theirs += [word, *words] if theirs else words
                if is_first and theirs and theirs[0] in _AGENT_NAMES:
                    agent = theirs.pop(0)
            elif word == "--workstream":
                ours += [word, next(words, "")]
            elif word in ("--fresh", "--yolo") or word.startswith("--workstream="):
                ours.append(word)
            elif is_first and not word.startswith("-"):
                agent = word
            else:
                (ours if is_first and word in ctx.help_option_names else theirs).append(word)
        return super().parse_args(ctx, [*ours, "--", agent, *theirs])


@click.command(cls=PassingThrough, help=_HELP)
@click.argument("words", nargs=-1, metavar="[AGENT] [ARGUMENTS]...")
@click.option("--workstream", "name", metavar="NAME", help="Continue or begin this one.")
@click.option("--fresh", is_flag=True, help="Start a new session of the agent in the workstream.")
@click.option("--yolo", is_flag=True, help="Give the agent its own flag for skipping approvals.")
def command(words: tuple[str, ...], name: str | None, fresh: bool, yolo: bool) -> None:
    from memwiki.workstreams import launch, streams

    named, *arguments = words
    agent = _agent_called(named) if named else None
    with open_workspace(None) as workspace:
        if name is not None and (not name or workspace.sanitize.redact(name) != name.strip()):
            raise MemwikiError("That name is empty or seems to hold a secret. Choose another.")
        if workspace.config.workstreams.sync:
            _exchange(workspace)
        scopes = current_scopes(workspace)
        stream = streams.find(workspace.home, scopes, name or "", create=bool(named))
        if agent is None and stream.last_use.agent not in _AGENT_NAMES:
            raise MemwikiError(
                f"Workstream {stream.name} has no last agent to go on with. "
                f"Name one of {_PROGRAMS}."
            )
        agent = agent or _agent_called(stream.last_use.agent)
        _check(workspace, agent)
    assert workspace.place is not None
    prepared = launch.prepare(stream, workspace.place, agent, arguments, fresh=fresh, yolo=yolo)
    say(prepared.notice, err=True)
    prepared.start()


def _agent_called(name: str) -> Agent:
    for agent in resumable_agents():
        if name in (agent.name, agent.program):
            return agent
    raise MemwikiError(
        f"{name!r} is no agent that can run in a workstream. Use one of {_PROGRAMS}, "
        "or put `--` before a prompt for the last agent."
    )


def _check(workspace: "Workspace", agent: Agent) -> None:
    from memwiki.install.inspection import inspect, reasons_for_silence
    from memwiki.install.integrations import hooks_of

    if not shutil.which(agent.program):
        raise MemwikiError(
            f"`{agent.program}` is not on the PATH. Install {agent.title}, or name another agent."
        )
    hooks = hooks_of(workspace.home, agent)
    state = inspect(hooks)
    if not (state.installed or state.faults):
        raise MemwikiError(f"{agent.title} has no memwiki hooks. Run `{hooks.command}`.")
    for cause, remedy in [*state.faults, *reasons_for_silence(workspace.sanitize)]:
        say(f"Warning: {cause}. {remedy}", err=True)


def _exchange(workspace: "Workspace") -> None:
    """Share what was done before the setting was on, and get other machines' work."""
    from memwiki.core import locks
    from memwiki.pipeline.stages import Pass, run
    from memwiki.workstreams.streams import all_workstreams

    home, config = workspace.home, workspace.config
    for stream in all_workstreams(home, current_scopes(workspace)):
        stream.share()
    if config.sync.remote:
        say("memwiki: syncing first.", err=True)  # on a bad network this takes a while
        for error in run(Pass(home), locks.SYNC).errors:
            say(f"Warning: going on with local files. {explain(error)}", err=True)
