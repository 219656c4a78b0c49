"""Errors that a client may see. All others are logged, since they may name paths or projects."""

import logging
from http import HTTPStatus

from starlette.responses import JSONResponse

from memwiki.core.errors import MemwikiError

log = logging.getLogger("memwiki.gateway")


class Refusal(MemwikiError):
    def __init__(
        self, status: HTTPStatus, message: str, headers: dict[str, str] | None = None
    ) -> None:
        super().__init__(message)
        self.status, self.headers = status, headers or {}

    def response(self) -> JSONResponse:
        # A message may quote a request, and with it half a surrogate pair.
        message = str(self).encode(errors="replace").decode()
        error = self.status.phrase.lower().replace(" ", "_").replace("-", "_")
        return JSONResponse({"error": error, "message": message}, self.status, self.headers)


def forbidden(message: str) -> Refusal:
    return Refusal(HTTPStatus.FORBIDDEN, message)


def not_found(message: str) -> Refusal:
    return Refusal(HTTPStatus.NOT_FOUND, message)


def own_fault(cause: str) -> Refusal:
    log.error("%s", cause)
    return Refusal(
        HTTPStatus.INTERNAL_SERVER_ERROR,
        "The gateway could not do that. Its log says why; ask the person who runs it.",
    )
