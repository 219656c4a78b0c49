"""What one credential may do."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Grant:
    name: str  # recorded as the agent of what it writes
    operator: str  # the person who answers for it
    tools: tuple[str, ...]
    projects: tuple[str, ...] = ()  # their folders; none means all

    @property
    def sees_all(self) -> bool:
        return not self.projects
