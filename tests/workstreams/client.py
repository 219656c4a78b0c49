"""Keeps sessions as Claude Code or Codex does, and works as its standard input says."""

import json
import subprocess
import sys
import uuid
from pathlib import Path

from memwiki_hooks import agents
from tests.support.sessions import Session

_FILES = {"claude-code": "projects/shop/{}.jsonl", "codex": "sessions/2026/01/01/rollout-{}.jsonl"}


def main():
    program, *arguments = sys.argv
    plan = json.load(sys.stdin)
    agent = agents.find("codex" if program.endswith("codex") else "claude-code")
    resumes = agent.resume_with in arguments
    name = arguments[arguments.index(agent.resume_with) + 1] if resumes else str(uuid.uuid4())
    session = Session(Path.cwd(), agent.name, name)
    briefing = session.start("resume" if resumes else "startup")
    if plan["prompt"]:
        file = Path(agent.folder(), _FILES[agent.name].format(name))
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
        session.prompt(plan["prompt"])
        for command in plan.get("commands", []):
            call = {"tool_name": "Bash", "tool_input": {"command": command}}
            session.send("PostToolUse", tool_use_id=str(uuid.uuid4()), **call)
        session.stop(plan["reply"])
    result = {"arguments": arguments, "session": name}
    if plan.get("starts_another"):
        inner = Session(plan.get("there", Path.cwd()), plan["starts_another"], "inner")
        result["inner_briefing"] = inner.start()
        inner.work("Count the pears.")
    if plan.get("clears"):
        session.end()
        subprocess.run(
            [sys.executable, "-m", "memwiki", "compile", "--no-site"], check=True, stdout=2
        )
        briefing = Session(Path.cwd(), agent.name, "cleared").start("clear")
    print(json.dumps({**result, "briefing": briefing}))
