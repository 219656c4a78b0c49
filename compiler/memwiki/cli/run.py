"""`memwiki run`"""

import click

from memwiki.cli._shared import open_workspace, say
from memwiki_hooks.agents import resumable_agents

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
    from memwiki.actions.run import choose_workstream
    from memwiki.workstreams import launch

    named, *arguments = words
    with open_workspace(None) as workspace:
        stream, agent = choose_workstream(workspace, name, named, lambda line: say(line, err=True))
    assert workspace.place is not None
    prepared = launch.prepare(stream, workspace.place, agent, arguments, fresh=fresh, yolo=yolo)
    say(prepared.notice, err=True)
    prepared.start()
