"""Making text shorter without making it wrong."""

import re

LONGEST_SENTENCE = 420

LIST_MARK = re.compile(r"\s*(?:[-*+•]|\d{1,2}[.)])\s+(?:\[[ xX]\]\s+)?")
_LINK = re.compile(r"!?\[([^\[\]\n]{1,200})\]\(([^()\n]{1,400})\)")


def shorten(text: str, limit: int = LONGEST_SENTENCE) -> str:
    """Cut an overlong sentence at the end of a clause, or failing that of a word."""
    if len(text) <= limit:
        return text
    head = text[: limit - 1]
    if head.count("`") % 2 and head.rindex("`") > limit // 3:
        head = head[: head.rindex("`")]
    clause = max(map(head.rfind, (", ", "; ", " — ", " - ", ": ", ". ")))
    cut = clause if clause > limit * 0.6 else head.rfind(" ")
    return (head[:cut] if cut > limit // 3 else head).rstrip() + "…"


def without_links(text: str) -> str:
    """A link to a file gives its label. An address stays, since it cannot be found again."""

    def label_of(link: re.Match[str]) -> str:
        label, target = link.groups()
        is_address = target.startswith(("http://", "https://")) and target != label
        return f"{label} ({target})" if is_address else label

    return _LINK.sub(label_of, text) if "](" in text else text
