"""How much a client may send, and how often it may get things wrong."""

import math
import time
from http import HTTPStatus

from memwiki.gateway.refusals import Refusal

LARGEST_BODY = 1_000_000
LARGEST_ANONYMOUS_BODY = 16_000
LONGEST_ADDRESS = 8000  # path and query string, in bytes
LONGEST_QUERY = 500  # the text of a search, in characters
MOST_FAILED_SIGN_INS = 10
MOST_OAUTH_STARTS = 60  # each leaves a file behind
WINDOW_SECONDS = 60
_MOST_ADDRESSES = 10_000


class Allowance:
    """So many different events for each address within the window."""

    def __init__(self, most: int, what: str) -> None:
        self._most, self._what = most, what
        self._events: dict[str, dict[object, float]] = {}

    def check(self, address: str) -> None:
        recent = self._recent(address)
        if len(recent) >= self._most:
            wait = math.ceil(min(recent.values()) + WINDOW_SECONDS - time.monotonic())
            message = f"Too many {self._what} from this address. Wait {wait} s."
            raise Refusal(HTTPStatus.TOO_MANY_REQUESTS, message, {"Retry-After": str(wait)})

    def spend(self, address: str, event: object) -> None:
        self._events[address] = {event: time.monotonic(), **self._recent(address)}
        if len(self._events) > _MOST_ADDRESSES:
            del self._events[next(iter(self._events))]

    def _recent(self, address: str) -> dict[object, float]:
        start = time.monotonic() - WINDOW_SECONDS
        return {event: at for event, at in self._events.get(address, {}).items() if at > start}
