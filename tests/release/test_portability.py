"""What the oldest supported Python cannot be trusted with."""

import re

from tests.support.tools import REPOSITORY


def test_no_pattern_repeats_a_group_possessively():
    """Python 3.11.2, which Debian 12 ships, matches those wrongly. An atomic group is safe."""
    sources = [file for top in ("hooks", "compiler") for file in (REPOSITORY / top).rglob("*.py")]
    possessive = re.compile(r"(?<!\\)\)(?:[*+?]|\{[\d,]+\})\+")

    assert sources
    assert [file.name for file in sources if possessive.search(file.read_text("utf-8"))] == []
