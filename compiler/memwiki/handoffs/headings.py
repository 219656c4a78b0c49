"""The sections of a compiled handoff, in the order of the page."""

from enum import StrEnum


class Heading(StrEnum):
    STATE = "State"
    OPEN = "Open"
    # A model's, and those of handoffs that memwiki 0.1 compiled.
    GOAL = "Goal"
    CONSTRAINTS = "Constraints"
    STANDING = "Where things stand"
    NEXT = "Next steps"
    QUESTIONS = "Open questions"
    DEAD_ENDS = "Dead ends"

    CURRENT = "Current task"
    ANSWER = "Last answer"
    FULLER = "Last full answer"
    PLAN = "Plan"
    DECISIONS = "Decisions"
    REFUSED = "Refused or undone"
    CHECKS = "Checks"
    COMMITS = "Commits"
    FILES = "Files"
    NOTES = "Said along the way"
    EARLIER = "Earlier in the session"


Sections = dict[str, str]  # the Markdown under each heading
