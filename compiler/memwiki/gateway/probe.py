"""Whether a gateway is up, and refuses strangers. It sends no credential, and changes nothing."""

import json
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from urllib.parse import SplitResult, urlsplit

from memwiki.core.errors import MemwikiError

HEALTH = "/health"
HEALTHY = {"service": "memwiki", "status": "ok"}
# A proxy can open one of these and not the others.
_CLOSED = (("GET", "/"), ("GET", "/api/v1/projects"), ("POST", "/mcp"))
_PATIENCE_SECONDS = 5
_CHECK_THE_PROXY = "Check that `memwiki serve` runs, and that the proxy passes everything to it."

Problem = tuple[str, str]  # cause and remedy


def probe(url: str) -> list[Problem]:
    target = _parse(url)
    try:
        status, body = _ask(target, "GET", HEALTH)
        if status != 200 or not _is_healthy(body):
            return [(f"{url} is no healthy gateway: {HEALTH} gave {status}.", _CHECK_THE_PROXY)]
        answers = {path: _ask(target, method, path)[0] for method, path in _CLOSED}
    except (OSError, HTTPException) as error:
        return [(f"{url} does not answer: {error or type(error).__name__}.", _CHECK_THE_PROXY)]
    if wrong := [f"{path} gave {status}" for path, status in answers.items() if status != 401]:
        cause = f"{url} does not ask strangers for a token: {', '.join(wrong)}."
        return [(cause, "Run `memwiki token create`, and check that no proxy adds a credential.")]
    return []


def _parse(url: str) -> SplitResult:
    try:
        parts = urlsplit(url)
        is_plain = url.isascii() and url.isprintable() and " " not in url and not parts.username
        if is_plain and parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            parts.hostname.encode("idna")
            return parts
    except ValueError:
        pass
    raise MemwikiError("That is no gateway's address. Give one like https://memory.example.org.")


def _ask(target: SplitResult, method: str, path: str) -> tuple[int, bytes]:
    """Follows no redirect: a sign-in page elsewhere would prove nothing."""
    kind = HTTPSConnection if target.scheme == "https" else HTTPConnection
    connection = kind(target.netloc, timeout=_PATIENCE_SECONDS)
    try:
        connection.request(method, path, headers={"Accept": "application/json"})
        response = connection.getresponse()
        return response.status, response.read(1000)
    finally:
        connection.close()


def _is_healthy(body: bytes) -> bool:
    try:
        return bool(json.loads(body) == HEALTHY)
    except ValueError:
        return False
