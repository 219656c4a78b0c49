"""One thing that memwiki adds to one file of another program."""

from pathlib import Path
from typing import Any, Protocol

Fault = tuple[str, str]  # a cause and its remedy


class WrongShapeError(ValueError):
    """The file can be read, but has something else where ours would go."""


class Part(Protocol):
    """Works on the file's text, and raises `ValueError` for text that it cannot edit."""

    @property
    def path(self) -> Path: ...

    def is_in(self, text: str) -> bool:
        """Whether memwiki has been here, from whichever data folder."""

    def added_to(self, text: str) -> str:
        """The same text if the part is there and up to date."""

    def removed_from(self, text: str) -> str: ...


def table_at(settings: Any, keys: tuple[str, ...]) -> dict[str, Any]:
    """The table that these keys lead to, which is empty if it is absent."""
    if not isinstance(settings, dict):
        raise WrongShapeError("it must hold one object, {...}")
    for key in keys:
        settings = settings.get(key, {})
        if not isinstance(settings, dict):
            raise WrongShapeError(f'"{key}" must be an object, {{...}}')
    return dict(settings)


def list_at(settings: Any, keys: tuple[str, ...]) -> list[Any] | None:
    table = table_at(settings, keys[:-1])
    if not isinstance(table.get(keys[-1], []), list):
        raise WrongShapeError(f'"{keys[-1]}" must be a list, [...]')
    return table.get(keys[-1])
