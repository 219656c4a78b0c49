"""The command line. Each command is a module here, named after it, that defines `command`.

A command imports the layers below inside its function, so that `--help` stays quick.
"""

import gc
import importlib
import keyword
import sys
from typing import Any

import click

from memwiki.core.errors import MemwikiError, explain

SECTIONS = {
    "Get started": [
        "setup",
        "demo",
        "import",
        "bootstrap",
        "install-hooks",
        "install-mcp",
        "uninstall",
    ],
    "Hand over": ["handoff", "briefing", "wrap-up", "finalize-session", "run", "workstream"],
    "Pages": ["search", "read-page", "write-page", "delete-page", "feedback", "mcp"],
    "Upkeep": ["history", "restore-page", "curator", "purge"],
    "With a model": ["llm", "pending", "lint"],
    "Keep the wiki current": ["compile", "sync", "service", "project"],
    "For tools that cannot read files": ["serve", "token"],
    "See what is going on": ["open", "status", "doctor", "probe"],
}
EXAMPLES = """\b
Examples:
  memwiki setup
  memwiki handoff
  memwiki search what did we decide about the database
  memwiki write-page --path decisions/database.md --pinned --body "# We use SQLite"
"""


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for names in SECTIONS.values() for name in names]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        name = cmd_name.replace("-", "_") + "_" * keyword.iskeyword(cmd_name)
        module = importlib.import_module(f"{__name__}.{name}")
        command: click.Command = module.command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for section, names in SECTIONS.items():
            commands = ((name, self.get_command(ctx, name)) for name in names)
            rows = [(name.ljust(16), it.get_short_help_str(78)) for name, it in commands if it]
            with formatter.section(section):
                formatter.write_dl(rows)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when `head` has seen enough
        except (MemwikiError, OSError) as error:
            raise click.ClickException(explain(error)) from None


@click.group(
    cls=Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog=EXAMPLES,
)
@click.version_option(package_name="memwiki")
def memwiki() -> None:
    """A shared memory for coding agents."""


def main() -> None:
    gc.set_threshold(50_000)  # we make many objects and few cycles
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    memwiki(prog_name="memwiki")
