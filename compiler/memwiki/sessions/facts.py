"""The candidate statements of a handoff."""

from dataclasses import dataclass
from enum import StrEnum


class Section(StrEnum):
    """In the order of the page. Each value is its heading."""

    GOAL = "Goal"
    CURRENT = "Current request"
    CONSTRAINTS = "Constraints"
    STATE = "Where things stand"
    NEXT = "Next steps"
    QUESTIONS = "Open questions"
    DECISIONS = "Decisions"
    DEAD_ENDS = "Dead ends"
    CHECKS = "Checks"
    FILES = "Files"
    COMMITS = "Commits"
    STORY = "Earlier in the session"


# What a handoff says of a last turn that has no reply, by the turn's ending.
ABRUPT_ENDINGS = {
    "error": "The last turn ended with an error from the model's service.",
    "interrupt": "The user interrupted the last turn.",
    "": "The last turn had not finished when this was recorded.",
}


@dataclass(frozen=True)
class Fact:
    section: Section
    text: str
    weight: float  # about 10 for what must be there, and 1 for what is barely worth its bytes
    turn: int = 0
    place: int = 0  # within the turn
    quoted: bool = False  # the user's own words
    leads: bool = False  # the main sentence of a prompt, or the first of its answer
