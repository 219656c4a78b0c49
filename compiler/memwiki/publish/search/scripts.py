"""Search data travels as scripts, because a page from file:// may not fetch anything else."""

import json


def as_script(file: str, value: object) -> bytes:
    data = json.dumps([file, value], ensure_ascii=False, separators=(",", ":"))
    return f"memwikiReceive({data})\n".encode("utf-8", "replace")


def opening_of(file: str) -> bytes:
    """How that file starts, whatever its value."""
    return as_script(file, None).removesuffix(b"null])\n")
