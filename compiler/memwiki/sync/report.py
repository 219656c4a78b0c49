"""What an exchange did, or would do."""

from collections.abc import Callable
from dataclasses import dataclass, field

from memwiki_hooks.text import clean, clip, one_line


@dataclass
class SyncReport:
    """Paths are relative to the wiki."""

    pulled: list[str] = field(default_factory=list)
    pushed: list[str] = field(default_factory=list)
    deleted: list[str] = field(default_factory=list)  # these count as pulled or pushed too
    conflicts: list[str] = field(default_factory=list)
    # One line each, with cause and remedy, about things that did not stop the rest.
    warnings: list[str] = field(default_factory=list)
    restored: list[str] = field(default_factory=list, compare=False)  # these count as pulled too
    # The number by which to undo what the pull deleted or overwrote, or 0.
    loss: int = field(default=0, compare=False)

    def skip(self, path: str, reason: str) -> None:
        self.warn(f"{path} is left out: {reason}.")

    def warn(self, message: str) -> None:
        if (line := clip(one_line(clean(message)), 400)) not in self.warnings:
            self.warnings.append(line)

    def finish(self, exists: Callable[[str], object]) -> None:
        for paths in (self.pulled, self.pushed, self.conflicts, self.restored):
            paths[:] = sorted(set(paths))
        self.deleted = sorted(path for path in {*self.pulled, *self.pushed} if not exists(path))
