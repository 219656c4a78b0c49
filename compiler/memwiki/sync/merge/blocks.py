"""Generated pages that two copies of one ledger have continued, as after restoring a backup."""

from typing import NamedTuple

from memwiki.sync.merge.contents import merge
from memwiki.wiki import layout
from memwiki.wiki.generated import Block, last_block
from memwiki.wiki.origin import ORIGIN
from memwiki.wiki.pages import Page, parse_page, with_front_matter
from memwiki_hooks.fence import BLOCK_BEGIN

_PLACE = f"{BLOCK_BEGIN} of the last block -->"
# The compiler sets these anew on every turn.
_COMPILED = (
    *("updated", "asked", "agent", "machine", "branch", "commit", "worktree", "seen"),
    *("summary", "summarised_by", "ended", "minor", "continues", ORIGIN),
)


class _Generated(NamedTuple):
    page: Page
    block: Block  # the last one

    @property
    def block_text(self) -> str:
        return self.page.body[self.block.start : self.block.end]

    def frame(self, *without: str) -> bytes:
        """The page with a placeholder for its last block, and without these keys."""
        body = self.page.body[: self.block.start] + _PLACE + self.page.body[self.block.end :]
        return with_front_matter(dict.fromkeys(without), body, self.page.front_matter).encode()


def is_next_turn(path: str, old: bytes, new: bytes) -> bool:
    """Whether the compiler has only rewritten its own block."""
    before, after = _parse(path, old), _parse(path, new)
    if not (before and after) or before.block.is_edited or after.block.is_edited:
        return False
    same_frame = before.frame("title", *_COMPILED) == after.frame("title", *_COMPILED)
    return same_frame and before.block.source == after.block.source


def stack_blocks(path: str, base: bytes | None, one: bytes, other: bytes) -> bytes | None:
    """One page with the last block of each. None if people have changed the same text.

    The later block goes below, because the last one is what its compiler rewrites.
    """
    first, second, old = _parse(path, one), _parse(path, other), _parse(path, base or b"")
    if not (first and second) or (first.block.is_edited and second.block.is_edited):
        return None
    earlier, later = sorted((first, second), key=lambda side: side.page.text("updated"))
    keeps_title = old and old.page.text("title") == later.page.text("title")
    outdated = _COMPILED if keeps_title else ("title", *_COMPILED)
    frames = old.frame(*outdated) if old else None, earlier.frame(*outdated), later.frame()
    merged = merge(path, *frames)
    if merged.clashed or merged.content.count(_PLACE.encode()) != 1:
        return None
    blocks = dict.fromkeys(side.block_text for side in (earlier, later))
    return merged.content.replace(_PLACE.encode(), "\n\n".join(blocks).encode())


def _parse(path: str, content: bytes) -> _Generated | None:
    if not layout.is_page(path) or BLOCK_BEGIN.encode() not in content:
        return None
    try:
        page = parse_page(content.decode())
    except UnicodeDecodeError:
        return None
    block = last_block(page)
    return _Generated(page, block) if block else None
