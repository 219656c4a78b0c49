"""The folder of the built site. Its files are disposable, so no write waits for the disk."""

import os
from pathlib import Path, PurePosixPath

from memwiki.wiki import layout
from memwiki_hooks.files import make_folder, modified_ns

# One name for every draft: a killed build leaves at most this file.
_DRAFT = ".draft"


class SiteFolder:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._folders: set[str] = set()

    def write(self, file: str, content: bytes) -> None:
        """Replace a file in one step. An equal one keeps its time, so it is not uploaded again."""
        target, draft = f"{self.root}/{file}", f"{self.root}/{_DRAFT}"
        try:
            with open(target, "rb") as existing:
                if existing.read() == content:
                    return
        except FileNotFoundError:
            make_folder(os.path.dirname(target))
            self._folders.update(map(str, PurePosixPath(file).parents))
        with open(draft, "wb") as output:
            output.write(content)
        os.replace(draft, target)

    def remove(self, file: str) -> None:
        layout.remove(self.root, file)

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
