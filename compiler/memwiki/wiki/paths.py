"""Page paths as people and agents give them. None can leave the project and the global pages."""

import posixpath
import re
import unicodedata
from pathlib import Path

from memwiki.core.errors import MemwikiError
from memwiki.wiki import layout
from memwiki.wiki.kinds import KIND_OF_FILE, KIND_OF_FOLDER
from memwiki_hooks.files import names_in

LONGEST_NAME_BYTES = 150
DEEPEST = 8
_UNPORTABLE = re.compile(r'[<>:"|?*]')


def shown(scopes: list[str], path: str) -> str:
    """How commands and tools name a wiki path: within the project, or below `global/`."""
    scope, inner = layout.split(path)
    return inner if scope in scopes else path


def from_project_folder(scopes: list[str], path: str) -> str:
    """What to join to the project's folder to reach the file."""
    return posixpath.relpath(f"/{path}", f"/{scopes[0]}")


def for_reading(wiki: Path, scopes: list[str], written: str, *, is_global: bool = False) -> str:
    """Resolve a path to read: also a global page's bare name, or a path of `search --json`."""
    reached = posixpath.normpath(f"{scopes[0]}/{written}")
    if written.startswith("../") and (scope := layout.split(reached)[0]) in (
        *scopes,
        layout.GLOBAL,
    ):
        candidates = _candidates(wiki, [scope], layout.split(reached)[1], is_global=False)
    else:
        candidates = _candidates(wiki, [*scopes, layout.GLOBAL], written, is_global)
    return among(wiki, candidates)


def for_writing(wiki: Path, scopes: list[str], written: str, *, is_global: bool = False) -> str:
    path = among(wiki, _candidates(wiki, scopes, written, is_global))
    if layout.is_derived(path):
        raise MemwikiError(f"{written} is rebuilt from other pages. Write to notes/ instead.")
    if _UNPORTABLE.search(layout.split(path)[1]) and not (wiki / path).exists():
        raise MemwikiError(
            f'{written} holds one of < > : " | ? *, which some disks refuse. Rename it.'
        )
    return path


def among(wiki: Path, candidates: list[str]) -> str:
    """The first that exists, or else the first."""
    return next((path for path in candidates if (wiki / path).is_file()), candidates[0])


def _candidates(wiki: Path, scopes: list[str], written: str, is_global: bool) -> list[str]:
    spelled = written.strip().replace("\\", "/")
    parts = [part for part in spelled.split("/") if part not in ("", ".")]
    if spelled.startswith(("/", "~")) or ".." in parts or re.match(r"[A-Za-z]:/", spelled):
        raise MemwikiError(f"{written!r} leaves the project. Give a path such as notes/cache.md.")
    if parts[:1] == [layout.GLOBAL] and parts[1:]:
        is_global, parts = True, parts[1:]
    inner = "/".join(parts)
    if not parts or spelled.endswith("/") or not inner.isprintable() or not layout.belongs(inner):
        raise MemwikiError(f"{written!r} is no name for a page. Give one such as notes/cache.md.")
    if len(parts) > DEEPEST or any(len(part.encode()) > LONGEST_NAME_BYTES for part in parts):
        raise MemwikiError(
            f"That path is too long. Use at most {DEEPEST} parts of {LONGEST_NAME_BYTES} bytes."
        )
    parts[-1] += "" if layout.is_page(inner) else ".md"
    return [_as_on_disk(wiki, scope, parts) for scope in ([layout.GLOBAL] if is_global else scopes)]


def _as_on_disk(wiki: Path, scope: str, parts: list[str]) -> str:
    """Names that differ only in case or in Unicode form are one name on many disks."""
    path = scope
    for part in parts:
        if not (wiki / path / part).exists():
            known = [*KIND_OF_FOLDER, *KIND_OF_FILE] if path == scope else []
            names = {_folded(name): name for name in [*known, *names_in(str(wiki / path))]}
            part = names.get(_folded(part), unicodedata.normalize("NFC", part))  # noqa: PLW2901
        path = f"{path}/{part}"
        if (wiki / path).is_symlink():
            raise MemwikiError(
                f"{path} is a link, which may lead out of the wiki. Use a real file."
            )
    return path


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
