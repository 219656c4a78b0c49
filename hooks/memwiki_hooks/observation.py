"""The one shape that every agent's events take. Hooks import it for type checking only."""

from typing import Any, Literal, NotRequired, TypedDict

Json = dict[str, Any]

Kind = Literal[
    "start",
    "prompt",
    "tool",
    "note",  # what the assistant says between tool calls
    "reply",  # the end of a turn
    "interrupt",
    "error",  # the model's service ended the turn
    "report",  # a subagent's result
    "compaction",
    "recap",  # the agent's own summary of where things stand
    "title",
    "snapshot",  # checksums of the edited files at a checkpoint
    "end",
]

Action = Literal[
    "run",
    "edit",
    "read",
    "todos",  # replaces the todo list
    "todo",  # adds or changes one entry of it
    "plan",  # a plan that the user approved
    "answer",  # the user's answer to a question form
    "other",
]


class Todo(TypedDict):
    id: str
    text: str
    status: str


class Place(TypedDict):
    """Where an event happened, as far as reading a few small files can tell."""

    root: str  # the top of the worktree, else the marker's folder, else the folder itself
    git_dir: str  # shared by all worktrees; empty outside a repository
    created: int  # tells a repository from an earlier one at the same path
    remote: str
    name: str  # given by a marker
    subproject: bool  # the naming marker lies below the root
    branch: str
    commit: str
    no_llm: NotRequired[bool]  # a marker keeps what happens here from the model


class Observation(TypedDict, total=False):
    v: int
    id: str
    at: float
    agent: str
    session: str
    kind: Kind
    cwd: str
    place: Place
    transcript: str
    transcribed: bool  # read from the transcript, not sent by a hook
    subagent: str
    parent: str  # set where a subagent has a session id of its own
    source: str  # why a session started
    received: list[str]  # the handoffs that this event delivered
    text: str
    tool: str
    action: Action
    call: str
    command: str
    checks: list[str]
    ok: bool  # absent while the outcome is unknown
    exit: int
    output: str
    commits: list[str]  # "<short hash> <subject>"
    files: list[str]
    checksums: dict[str, str]
    todos: list[Todo]
