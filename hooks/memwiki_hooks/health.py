"""The last failure of each stage, kept where `doctor` and the next session start find it."""

from __future__ import annotations

import os
import time

from memwiki_hooks import files
from memwiki_hooks.text import ago, clean, clip, one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    class Problem(TypedDict):
        stage: str
        at: float
        message: str


# A fault that persists is reported anew, so an old report is one that has healed.
FRESH_SECONDS = 24 * 3600


def _folder(home: str) -> str:
    return os.path.join(home, "state", "problems")


def report(home: str, stage: str, message: str) -> None:
    problem = {"stage": stage, "at": time.time(), "message": clip(one_line(clean(message)), 400)}
    try:  # noqa: SIM105
        files.write_json(os.path.join(_folder(home), f"{stage}.json"), problem)
    except OSError:
        pass  # with a full or read-only disk there is nowhere left to say so


def clear(home: str, stage: str) -> None:
    path = os.path.join(_folder(home), f"{stage}.json")
    if os.path.exists(path):  # on a read-only disk, even removing nothing fails
        files.remove(path)


def problems(home: str) -> list[Problem]:
    """The current problems, newest first."""
    names = [name for name in files.names_in(_folder(home)) if name.endswith(".json")]
    found = (files.read_json(os.path.join(_folder(home), name), "at") for name in names)
    fresh: list[Problem] = [
        {"stage": entry["stage"], "at": entry["at"], "message": entry["message"]}
        for entry in found
        if entry and abs(time.time() - entry["at"]) < FRESH_SECONDS
    ]
    return sorted(fresh, key=lambda problem: -problem["at"])


def warning(home: str) -> str:
    for problem in problems(home):
        when = ago(time.time() - problem["at"])
        message = clip(problem["message"], 220).rstrip(".")
        return (
            f"memwiki warning: {problem['stage']} failed {when}: {message}. Run `memwiki doctor`."
        )
    return ""
