"""Briefing a session from what the compiler has prepared."""

from __future__ import annotations

import os

from memwiki_hooks import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memwiki_hooks.observation import Observation
    from memwiki_hooks.settings import Settings


def brief(settings: Settings, event: Observation, cwd: str) -> tuple[str, str]:
    """The context for the model and a notice for the user. Notes in `event` what was given."""
    if "subagent" in event:
        return "", ""
    path = os.path.join(memory_folder(settings.home), f"{event['agent']}-{event['session']}.json")
    memory = files.read_json(path) or {}
    if event["kind"] == "prompt" and not memory.pop("awaits_prompt", False):
        return "", ""

    from memwiki_hooks.briefing import start

    if event["kind"] == "start":
        answer = start.at_start(settings, event, cwd, memory)
    else:
        answer = start.at_first_prompt(settings.home, event, memory)
    try:  # noqa: SIM105
        files.write_json(path, memory)
    except OSError:
        pass  # a briefing that may be repeated is better than none
    return answer


def memory_folder(home: str) -> str:
    """Where hooks note what each session has been told."""
    return os.path.join(home, "cache", "sessions")
