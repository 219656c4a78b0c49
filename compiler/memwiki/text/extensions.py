"""What GitHub and Obsidian add to Markdown: task boxes, callouts and table rows."""

import re
from collections.abc import Iterable

TASK_BOX = re.compile(r"\[([ xX])\] ")
CALLOUT = re.compile(r"\[!([A-Za-z]+)\][+-]? *")

_CELL = re.compile(
    r"((?:\\.|(?<!`)(`{1,3})(?!`).{1,400}?(?<!`)\2(?!`)|\[\[[^\[\]]{1,400}\]\]|[^|])*)(?:\||\Z)"
)


def box_of(task: re.Match[str]) -> str:
    return "☐ " if task[1] == " " else "☑ "


def table_cells(row: str) -> list[str]:
    """Split a table row into cells. A bar in a code span or a wikilink ends no cell."""
    row = row.strip().removeprefix("|")
    cells = (found[1] for found in _CELL.finditer(row) if found[0])
    return [cell.strip().replace("\\|", "|") for cell in cells]


def table_row(cells: Iterable[str]) -> str:
    """Join cells into a row, escaping bars: a parser ends a cell at one even in a code span."""
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"
