"""A request's body, read within a limit before any route sees it."""

from http import HTTPStatus

import anyio
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect
from starlette.responses import Response
from starlette.types import Message, Receive, Scope, Send

from memwiki.gateway.refusals import Refusal

_LINGER_SECONDS = 2


class Body:
    def __init__(self, scope: Scope, receive: Receive) -> None:
        self._receive = receive
        self._announced = int(Headers(scope=scope).get("content-length", 0))
        self._has_ended = False
        self._unread: list[Message] = []

    async def read(self, largest: int) -> None:
        content = bytearray()
        while max(self._announced, len(content)) <= largest:
            if self._has_ended:
                self._unread = [{"type": "http.request", "body": bytes(content)}]
                return
            if (message := await self._next())["type"] == "http.disconnect":
                raise ClientDisconnect
            content += message.get("body", b"")
        cause = f"A body is at most {largest:,} bytes here. Send less."
        raise Refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, cause)

    async def replay(self) -> Message:
        return self._unread.pop() if self._unread else await self._receive()

    async def refuse(self, response: Response, send: Send) -> None:
        """Answer at once, then discard the rest. A sender that is cut off loses the answer."""
        head = {"status": response.status_code, "headers": response.raw_headers}
        await send({"type": "http.response.start", **head})
        await send({"type": "http.response.body", "body": response.body, "more_body": True})
        with anyio.move_on_after(_LINGER_SECONDS):
            while not self._has_ended:
                await self._next()
        await send({"type": "http.response.body"})

    async def _next(self) -> Message:
        message = await self._receive()
        self._has_ended = not message.get("more_body")
        return message
