"""What a clone's branches show about a piece of work: whether it was merged, or given up."""

import re
import time
from functools import cached_property

from memwiki_hooks.git import git, git_bytes
from memwiki_hooks.observation import Place

TRUNKS = ("main", "master", "trunk")
_PLAIN_PATCH = ("-U0", "--no-color", "--no-renames", "--no-ext-diff", "--no-textconv")
_MOST_SUBJECTS, _MOST_PATCHES = 3000, 50
_MERGED_REQUEST = re.compile(r"(?m)^Merge pull request #(\d+) |^(?!Revert ).*\([#!](\d+)\)$")


class Branches:
    """Where git fails, or the deadline has passed, nothing counts as merged or gone."""

    def __init__(self, place: Place, seconds: float) -> None:
        self.place, self._deadline = place, time.monotonic() + seconds

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    @cached_property
    def default(self) -> str:
        """The branch that the remote calls its default, or else the one with a usual name."""
        if target := self._refs.get("refs/remotes/origin/HEAD"):
            return target.removeprefix("refs/remotes/origin/")
        return next((name for name in TRUNKS if self.refs_of(name)), "")

    def refs_of(self, branch: str) -> list[str]:
        """The local branch and its namesakes on remotes."""
        pattern = re.compile(rf"refs/(?:heads|remotes/[^/]+)/{re.escape(branch)}")
        return list(filter(pattern.fullmatch, self._refs))

    def is_merged(self, commit: str, branch: str) -> bool:
        """Whether the default branch has the commit: as it is, rebased or squashed."""
        if not self._git("rev-parse", "--verify", "--quiet", f"{commit}^{{commit}}"):
            return False
        # A later session may have added to the branch before it was squashed.
        heads = [commit, *(ref for ref in self.refs_of(branch) if self._has(ref, commit))]
        return any(
            self._has_each_patch(tip, commit) or any(self._has_squash(tip, head) for head in heads)
            for tip in self.refs_of(self.default)
        )

    def is_published(self, commit: str) -> bool:
        """Whether the default branch of a remote has the commit."""
        remotes = (ref for ref in self.refs_of(self.default) if ref.startswith("refs/remotes/"))
        return any(self._has_each_patch(tip, commit) for tip in remotes)

    def may_be_fork_point(self, commit: str) -> bool:
        """Whether it lies on the default branch's own line, as the tip of an empty branch does."""
        line = self._git("rev-list", "--first-parent", *self.refs_of(self.default), "--")
        return line is None or f"\n{commit}" in f"\n{line}"

    @cached_property
    def merged_requests(self) -> set[str]:
        """The numbers of the pull requests that subjects on the default branch name as merged."""
        tips = self.refs_of(self.default)
        subjects = (
            self._git("log", f"-{_MOST_SUBJECTS}", "--format=%s", *tips, "--") if tips else ""
        )
        return {merge or squash for merge, squash in _MERGED_REQUEST.findall(subjects or "")}

    def is_gone(self, branch: str, commit: str) -> bool:
        """False if it lives on under another name."""
        if not self._refs or self.refs_of(branch) or branch in (*TRUNKS, self.place["branch"]):
            return False
        if self._renames is None or f"refs/heads/{branch} to " in self._renames:
            return False
        holders = commit and self._git("for-each-ref", "--format=%(refname)", "--contains", commit)
        others = [ref for ref in (holders or "").split() if ref in self._refs]
        is_carried_on = bool(others) and set(others).isdisjoint(self.refs_of(self.default))
        return not is_carried_on and self.seconds_left > 0

    def content(self, commit: str, path: str) -> bytes | None:
        arguments = ("cat-file", "blob", f"{commit}:{path}")
        return git_bytes(self.place["root"], *arguments, seconds=max(self.seconds_left, 0.01))

    @cached_property
    def _refs(self) -> dict[str, str]:
        """Each branch, with the one that it stands for if it is symbolic."""
        options = ("--format=%(refname) %(symref)", "refs/heads", "refs/remotes")
        lines = (self._git("for-each-ref", *options) or "").splitlines()
        return {name: target for name, _, target in (line.partition(" ") for line in lines)}

    @cached_property
    def _renames(self) -> str | None:
        return self._git("log", "-g", "--branches", "--grep-reflog=renamed", "--format=%gs", "--")

    def _has(self, ref: str, commit: str) -> bool:
        return self._git("merge-base", "--is-ancestor", commit, ref) is not None

    def _has_each_patch(self, tip: str, commit: str) -> bool:
        options = ("-1", "--cherry-pick", "--right-only", "--no-merges")
        return self._git("rev-list", *options, f"{tip}...{commit}", "--") == ""

    def _has_squash(self, tip: str, head: str) -> bool:
        paths = self._git("diff", "--name-only", "--no-renames", "-z", f"{tip}...{head}", "--")
        if not paths:
            return False
        whole = self._git("diff", *_PLAIN_PATCH, f"{tip}...{head}", "--")
        options = (f"-{_MOST_PATCHES}", "--format=%x00", "--patch", "--full-diff", *_PLAIN_PATCH)
        log = self._git("log", *options, f"{head}..{tip}", "--", paths.partition("\0")[0])
        return bool(whole and log and _changes(whole) in map(_changes, log.split("\0")))

    def _git(self, *arguments: str) -> str | None:
        seconds = self.seconds_left
        return git(self.place["root"], *arguments, seconds=seconds) if seconds > 0 else None


def _changes(patch: str) -> list[str]:
    """A patch without its line numbers and white space, which is what `git patch-id` compares."""
    lines = (line for line in patch.split("\n") if line.startswith(("diff ", "+", "-")))
    return ["".join(line.split()) for line in lines]
