"""Mending the wiki's git repository after a power cut, keeping all that can still be read."""

import re
import shutil
import zlib
from bisect import bisect_left
from graphlib import TopologicalSorter
from pathlib import Path

from memwiki.core.files import write_atomically
from memwiki.core.home import Home
from memwiki.wiki.history.git import branch, git, import_commit, import_path, read_objects, succeeds

_ID = r"[0-9a-f]{40}(?:[0-9a-f]{24})?"
_REF = rf"(?:ref: refs/[^\s\0\ufffd]+|{_ID})\n?"
_CONFIG = "[core]\n\trepositoryformatversion = 0\n\tlogallrefupdates = true\n"


def repair(home: Home) -> None:
    """Mend the repository. The caller must hold the history lock.

    This reads every object, so call it only when something has failed.
    """
    folder = home.wiki / ".git"
    _mend_skeleton(home, folder)
    _mend_objects(home, folder)
    listing = git(home, "cat-file", "--batch-all-objects", "--batch-check").decode()
    kinds = {name: kind for name, kind, *_ in map(str.split, listing.splitlines())}
    _drop_broken_refs(folder, kinds)
    (folder / "index").unlink(missing_ok=True)  # it holds no history, and may name lost objects
    if not _is_whole(home, "HEAD"):
        _rebuild_branch(home, kinds)
        # Entries that name a broken commit would stop `git gc`, and with it a purge.
        shutil.rmtree(folder / "logs", ignore_errors=True)
    git(home, "read-tree", "HEAD", check=False)


def _text(file: Path) -> str:
    return file.read_text("utf-8", "replace") if file.is_file() else ""


def _mend_skeleton(home: Home, folder: Path) -> None:
    for name in ("objects", "refs/heads"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    if not re.fullmatch(_REF, _text(folder / "HEAD")):
        write_atomically(folder / "HEAD", "ref: refs/heads/main\n")
    if not succeeds(home, "config", "--local", "--list"):
        write_atomically(folder / "config", _CONFIG)


def _mend_objects(home: Home, folder: Path) -> None:
    """Delete broken objects, which git would never write again, and mend the packs' indexes."""
    for file in folder.glob("objects/??/*"):
        try:
            zlib.decompress(file.read_bytes())
        except zlib.error:
            file.unlink()
    for pack in folder.glob("objects/pack/pack-*.pack"):
        if not succeeds(home, "verify-pack", str(pack)):
            draft = pack.with_name("tmp_mended.idx")
            if succeeds(home, "index-pack", "--no-rev-index", "-o", str(draft), str(pack)):
                draft.replace(pack.with_suffix(".idx"))


def _drop_broken_refs(folder: Path, kinds: dict[str, str]) -> None:
    for file in folder.glob("refs/**/*"):
        target = _text(file).strip()
        if file.is_file() and target not in kinds and not target.startswith("ref: refs/"):
            file.unlink()
    if (packed := folder / "packed-refs").exists():
        refs = re.findall(rf"(?m)^({_ID}) (refs/[^\s\0]+)\n", _text(packed))
        write_atomically(packed, "".join(f"{name} {ref}\n" for name, ref in refs if name in kinds))
    head = _text(folder / "HEAD").strip()
    if not head.startswith("ref: ") and head not in kinds:
        write_atomically(folder / "HEAD", "ref: refs/heads/main\n")


def _is_whole(home: Home, commit: str) -> bool:
    return succeeds(home, "rev-list", "--objects", "--quiet", commit, "--")


def _rebuild_branch(home: Home, kinds: dict[str, str]) -> None:
    """Start from the last commit that is whole, and add what can be read of each later one."""
    times = _commit_times(home, [name for name, kind in kinds.items() if kind == "commit"])
    commits, ref = list(times), branch(home)
    whole = bisect_left(commits, True, key=lambda commit: not _is_whole(home, commit))
    parent = commits[whole - 1] if whole else ""
    stream = [f"reset {ref}\nfrom {parent}\n\n".encode()] if parent else []
    for commit in commits[whole:]:
        if kept := _readable_files(home, commit, kinds):
            stream += [import_commit(ref, times[commit], "Recover a damaged commit"), *kept]
    if stream:
        git(home, "fast-import", "--force", "--quiet", stdin=b"".join(stream), durable=True)
    else:
        git(home, "update-ref", "-d", ref, check=False)


def _commit_times(home: Home, names: list[str]) -> dict[str, int]:
    """Oldest first, whether a ref leads to them or not. None is older than its parent."""
    contents = read_objects(home, [name.encode() for name in names])
    headers = {
        name: (content or b"").decode("latin-1").partition("\n\n")[0]
        for name, content in zip(names, contents, strict=True)
    }
    parents = {name: re.findall(rf"(?m)^parent ({_ID})$", headers[name]) for name in names}
    times: dict[str, int] = {}
    for name in TopologicalSorter(parents).static_order():
        if dated := re.search(r"(?m)^committer .* (\d+) \S+$", headers.get(name, "")):
            times[name] = max([int(dated[1]), *(times.get(parent, 0) for parent in parents[name])])
    return dict(sorted(times.items(), key=lambda pair: pair[1]))


def _readable_files(home: Home, commit: str, kinds: dict[str, str]) -> list[bytes]:
    """A commit's files that can still be read, as lines of a `git fast-import` stream."""
    lines, trees = [], [(b"", commit)]
    while trees:  # one by one, because `ls-tree -r` stops at the first that is lost
        prefix, tree = trees.pop()
        for entry in git(home, "ls-tree", "-z", tree, check=False).split(b"\0")[:-1]:
            fields, _, name = entry.partition(b"\t")
            mode, _, target = fields.decode().split()
            if kinds.get(target) == "tree":
                trees.append((prefix + name + b"/", target))
            elif kinds.get(target) == "blob":
                lines.append(f"M {mode} {target} ".encode() + import_path(prefix + name) + b"\n")
    return lines
