"""The folder of the built site. Its files are disposable, so no write waits for the disk."""

import os
from pathlib import Path, PurePosixPath

from memwiki.publish import addresses
from memwiki.publish.search.scripts import opening_of
from memwiki.wiki import layout
from memwiki_hooks.files import make_folder, modified_ns, read_regular

# One name for every draft: a killed build leaves at most this file.
_DRAFT = ".draft"
_OWN_ASSETS = "assets/memwiki/"
_ICON = f"{_OWN_ASSETS}icon.svg"
_HEAD_BYTES = 4096
# Material names these after their content, so another site in the folder may use the same files.
SHARED_ASSETS = "assets/stylesheets/"


class ForeignFileError(Exception):
    """Someone else's file is where one of ours belongs."""


class SiteFolder:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._folders: set[str] = set()

    def write(self, file: str, content: bytes) -> None:
        """Replace a file in one step. An equal one keeps its time, so it is not uploaded again."""
        target, draft = f"{self.root}/{file}", f"{self.root}/{_DRAFT}"
        try:
            with open(target, "rb") as existing:
                old = existing.read()
            if old == content:
                return
            # A power cut can leave a file of ours blank.
            if not _is_ours(file, old[:_HEAD_BYTES]) and old.strip(b"\0"):
                raise ForeignFileError(file)
        except FileNotFoundError:
            make_folder(os.path.dirname(target))
            self._folders.update(map(str, PurePosixPath(file).parents))
        with open(draft, "wb") as output:
            output.write(content)
        os.replace(draft, target)

    def remove(self, file: str) -> bool:
        """False if the file is someone else's, and so stays."""
        head = read_regular(f"{self.root}/{file}", _HEAD_BYTES)
        is_ours = head is not None and _is_ours(file, head)
        if is_ours or not os.path.lexists(self.root / file):  # its empty folders may be left
            layout.remove(self.root, file)
        return is_ours

    def has(self, file: str) -> bool:
        return (self.root / file).is_file()

    def stamps(self) -> dict[str, int]:
        """The time of each folder, which moves when a file in it comes or goes."""
        times = {name: modified_ns(f"{self.root}/{name}") for name in sorted(self._folders)}
        return {name: time for name, time in times.items() if time}

    def is_as_left(self, stamps: dict[str, int] | None) -> bool:
        """Far quicker than listing the files."""
        self._folders = set(stamps or ())
        return bool(stamps) and self.stamps() == stamps

    def files(self) -> set[str]:
        """Hidden names, such as the `.git` of someone who publishes the folder, are not ours."""
        found, start = set(), len(str(self.root)) + 1
        for folder, folders, names in os.walk(self.root):
            folders[:] = [name for name in folders if not name.startswith(".")]
            self._folders.add(folder[start:].replace(os.sep, "/") or ".")
            paths = (
                os.path.join(folder, name) for name in names if name[0] != "." or name == _DRAFT
            )
            found |= {path[start:].replace(os.sep, "/") for path in paths}
        return found


def _is_ours(file: str, head: bytes) -> bool:
    """Told from the file itself, since the cache may be gone.

    Pages and search data reveal where they belong, so a copy in another folder is not ours.
    """
    if file.endswith(".html"):
        return f'<link rel="icon" href="{addresses.href(file, _ICON)}">'.encode() in head
    is_named_by_us = file == _DRAFT or file.startswith((_OWN_ASSETS, SHARED_ASSETS))
    return is_named_by_us or head.startswith(opening_of(file))
