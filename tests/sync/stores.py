"""Stores that let a test watch, interrupt or interleave requests."""

import threading
import time

from memwiki.sync.stores.store import Listed, tag_of


class Killed(BaseException):
    """Stands for the process dying: nothing catches it."""


class MemoryStore:
    lag = 0.0

    def __init__(self):
        self.objects = {}
        self.clock = time.time

    def list(self, folder, *, after="", most=0):
        prefix = f"{folder}/"
        return [
            Listed(key.removeprefix(prefix), len(content), modified, tag_of(content))
            for key, (content, modified) in sorted(self.objects.copy().items())
            if key.startswith(prefix)
        ]

    def get(self, key, limit):
        content, _ = self.objects.get(key, (None, 0))
        return content if content is not None and len(content) <= limit else None

    def put(self, key, content, content_type=""):
        self.objects[key] = content, self.clock()

    def delete(self, key):
        self.objects.pop(key, None)


class Watched:
    """Passes requests on one at a time, and first calls `before(verb, key)`."""

    def __init__(self, store, before=lambda verb, key: None):
        self.lag, self.requests = store.lag, []
        self._store, self._before, self._lock = store, before, threading.Lock()

    def __getattr__(self, verb):
        def request(key, *arguments, **options):
            with self._lock:
                self._before(verb, key)
                self.requests.append((verb, key))
                return getattr(self._store, verb)(key, *arguments, **options)

        return request


def dying(store, after):
    """Only the first `after` requests are made."""

    def count(*_):
        if len(watched.requests) >= after:
            raise Killed

    watched = Watched(store, count)
    return watched


def interrupted(store, action, when):
    """Runs `action` once, just before the first request for which `when(verb, key)` holds."""
    actions = [action]

    def check(verb, key):
        if actions and when(verb, key):
            actions.pop()()

    return Watched(store, check)
