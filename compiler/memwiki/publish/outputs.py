"""Descriptions of the site's files. Comparing a description is much cheaper than rendering it."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


def fingerprint(value: object) -> str:
    return hashlib.blake2b(repr(value).encode("utf-8", "replace"), digest_size=8).hexdigest()


@dataclass(frozen=True)
class Sheet:
    """An HTML page. The `repr` of its context must hold all that the template shows."""

    file: str
    template: str
    context: dict[str, Any]
    failed: bool = False

    @property
    def fingerprint(self) -> str:
        return fingerprint((self.template, self.context))


@dataclass(frozen=True)
class Blob:
    """Any other file. `content` is called only if the fingerprint is new."""

    file: str
    fingerprint: str
    content: Callable[[], bytes]


Output = Sheet | Blob
