"""Search data travels as scripts, because a page from file:// may not fetch anything else."""

import json


def as_script(file: str, value: object) -> bytes:
    data = json.dumps([file, value], ensure_ascii=False, separators=(",", ":"))
    return f"memwikiReceive({data})\n".encode("utf-8", "replace")
