"""The script that agents call, and the command that calls it.

Agents hold only the command, which never changes. Whatever an upgrade may move, the interpreter
and the package, is named in the script alone.
"""

import compileall
import json
import shlex
import subprocess
import sys
from pathlib import Path

import memwiki_hooks
from memwiki.core.files import write_atomically
from memwiki.core.home import Home
from memwiki_hooks import agents

_NAME = "memwiki-hook"
_BROKEN = (
    "memwiki warning: nothing is being recorded, because the Python installation that its hooks "
    "use is gone. Reinstall memwiki and run `memwiki setup`."
)
_SCRIPT = """\
#!/bin/sh
# Written by memwiki. It runs in every agent turn, so it uses shell built-ins alone.
home={home}
python={python}
packages={packages}

if [ -x "$python" ] && [ -r "$packages/memwiki_hooks/main.py" ]; then
    export MEMWIKI_HOME="${{MEMWIKI_HOME:-$home}}"
    exec "$python" -I -S -X utf8 -c '
import os, sys
try:
    sys.path.append(sys.argv.pop(1))
    from memwiki_hooks.main import main
    main()
finally:
    os._exit(0)
' "$packages" "$@"
fi

case "$1 $2" in
{warnings}
esac
exit 0
"""


def launcher_path(home: Home) -> Path:
    return home.bin / _NAME


def write_launcher(home: Home) -> Path:
    """Point the data folder's launcher at this installation of memwiki."""
    package = Path(memwiki_hooks.__file__).parent
    compileall.compile_dir(package, quiet=2)
    script = _SCRIPT.format(
        home=shlex.quote(str(home)),
        # Unresolved: hooks start the compiler with it, which needs the virtualenv's packages.
        python=shlex.quote(sys.executable),
        packages=shlex.quote(str(package.parent)),
        warnings="\n".join(map(_warning, known_agents())),
    )
    home.create()
    path = launcher_path(home)
    write_atomically(path, script.encode("utf-8", "surrogateescape"))
    path.chmod(0o700)
    return path


def launcher_works(home: Home) -> bool:
    """Whether the launcher still reaches an interpreter and the hooks."""
    try:
        probe = subprocess.run(
            [launcher_path(home), "--help"], input=b"", capture_output=True, timeout=10, check=False
        )
    except (OSError, subprocess.TimeoutExpired):
        return False
    return b"usage:" in probe.stderr


def hook_command(home: Home, agent_name: str, event: str) -> str:
    return _command(str(launcher_path(home)), agent_name, event)


def is_hook_command(command: str) -> bool:
    """Whether `hook_command` wrote this, for any data folder."""
    try:
        *_, launcher, agent_name, event = shlex.split(command)
    except ValueError:
        return False
    return Path(launcher).name == _NAME and command == _command(launcher, agent_name, event)


def _command(launcher: str, agent_name: str, event: str) -> str:
    # Succeeds in silence once the data folder is deleted, and never forks.
    quoted = shlex.quote(launcher)
    return f"test ! -x {quoted} || exec {quoted} {agent_name} {event}"


def _warning(agent: agents.Agent) -> str:
    start = agent.events[0]
    reply = json.dumps(agent.reply(start, _BROKEN, _BROKEN))
    return f"    '{agent.name} {start}') printf '%s\\n' {shlex.quote(reply)} ;;"


def known_agents() -> list[agents.Agent]:
    return [agent for name in agents.names() if (agent := agents.find(name))]
