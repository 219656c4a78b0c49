"""Wording that actions and commands share. `--help` imports this, so keep it light."""

import time

from memwiki.core.times import parse_time
from memwiki_hooks.text import ago


def since(moment: float | str) -> str:
    """How long ago a timestamp or an ISO time was, in words."""
    return ago(time.time() - (parse_time(moment) if isinstance(moment, str) else moment))
