"""What a handoff's author saw of the files that it names, short enough for front matter."""

import re
from collections.abc import Iterable

from memwiki.wiki.pages import Page
from memwiki_hooks import files
from memwiki_hooks.drift import seen_token

_MOST_FILES = 12
_NAME = re.compile(r"`([^`\n]{1,300})`|(?<![\w./-])([\w/.-]{1,200}\.\w{1,8})\b")


def seen_value(checksums: Iterable[tuple[str, str]]) -> str:
    """For the key `seen`, from each file's path and checksum."""
    tokens = [seen_token(path, checksum) for path, checksum in checksums if checksum]
    return " ".join(tokens[:_MOST_FILES])


def seen_now(text: str, root: str) -> str:
    """The value of `seen` for a text that names files of this checkout."""
    checksums = ((path, files.checksum(f"{root}/{path}")) for path in _names_in(text))
    return seen_value(pair for pair in checksums if pair[1] != files.GONE)


def seen_files(page: Page) -> dict[str, str]:
    """Each named file's token."""
    tokens = {token[:5]: token for token in page.text("seen").split()}
    keys = {path: seen_token(path, "") for path in (_names_in(page.body) if tokens else [])}
    return {path: tokens[key] for path, key in keys.items() if key in tokens}


def _names_in(text: str) -> list[str]:
    """A page must not make a hook read a file outside the checkout."""
    names = dict.fromkeys(quoted or bare for quoted, bare in _NAME.findall(text))
    return [name for name in names if name[0] not in "/~" and ".." not in name.split("/")]
