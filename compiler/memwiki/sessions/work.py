"""What a session's tool calls left behind: files, commits and a todo list."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from memwiki_hooks.observation import Observation, Todo

_SCRATCH = re.compile(r"/\.(?:claude|codex|git)/|\A/(?:private/)?(?:tmp|var/folders)/")
_FINISHED = ("completed", "done", "deleted", "cancelled")
_BRANCH = re.compile(r"\bgit (?:checkout -b|switch (?:-c|--create)) ([\w./-]+)")
_CHORE = re.compile(r"\bg(?:it|h) (commit|push|rebase|pr(?= create))\b")
_UNDO = re.compile(
    r"\bgit (?:revert|restore(?! --staged)|reset --hard|checkout(?: HEAD)? (?:--|\.))"
)


@dataclass(frozen=True)
class EditedFile:
    path: str  # relative to the project's root, if it lies below it
    edits: int
    checksum: str


def edited_files(events: Iterable[Observation], root: str) -> list[EditedFile]:
    """The most recently edited first."""
    counts: Counter[str] = Counter()
    checksums: dict[str, str] = {}
    for event in events:
        checksums |= event.get("checksums", {})
        if event.get("action") == "edit" and event.get("ok", True):
            for path in event.get("files", []):
                counts[path] = counts.pop(path, 0) + 1
    return [
        EditedFile(shown, edits, checksums.get(path, ""))
        for path, edits in reversed(counts.items())
        if not _SCRATCH.search(shown := relative_to(root, path)) and not shown.startswith(".git/")
    ]


def relative_to(root: str, path: str) -> str:
    for separator in "/\\":
        path = path.removeprefix(root.rstrip(separator) + separator)
    return path


def commits(calls: Iterable[Observation]) -> list[str]:
    """Each as `<short hash> <subject>`, oldest first. An amended commit replaces the one before."""
    made: list[str] = []
    for call in calls:
        if "commits" in call:
            made[len(made) - ("--amend" in call.get("command", "")) :] = call["commits"]
    return list(dict.fromkeys(made))


def new_branch(calls: Iterable[Observation]) -> str:
    """The last branch that the session created."""
    commands = (call["command"] for call in calls if "command" in call and call.get("ok", True))
    names = [name for command in commands if "git" in command for name in _BRANCH.findall(command)]
    return names[-1] if names else ""


def chores(calls: Iterable[Observation]) -> set[str]:
    """Which of `commit`, `push`, `rebase` and `pr` these calls did."""
    commands = (call["command"] for call in calls if "command" in call and call.get("ok", True))
    return {name for command in commands for name in _CHORE.findall(command)}


def open_todos(calls: Iterable[Observation]) -> list[Todo]:
    todos: dict[str, Todo] = {}
    for call in calls:
        if "todos" in call and call.get("ok", True):
            todos = {} if call.get("action") == "todos" else todos
            for todo in call["todos"]:
                known = todos.get(todo["id"], todo)
                text, status = todo["text"] or known["text"], todo["status"] or known["status"]
                todos[todo["id"]] = {"id": todo["id"], "text": text, "status": status}
    return [todo for todo in todos.values() if todo["text"] and todo["status"] not in _FINISHED]


def undoes_edits(call: Observation) -> bool:
    return call.get("ok", True) and bool(_UNDO.search(call.get("command", "")))
