"""The one door. A route is closed unless it is listed as public."""

import ipaddress
from collections.abc import Collection
from dataclasses import dataclass, field
from http import HTTPStatus
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memwiki.gateway import limits
from memwiki.gateway.auth.credentials import Credentials
from memwiki.gateway.auth.grants import Grant
from memwiki.gateway.auth.sign_in import SignIn, address_of
from memwiki.gateway.body import Body
from memwiki.gateway.refusals import Refusal, forbidden

_HEADERS = {
    "Cache-Control": "private, no-cache",
    "Content-Security-Policy": "img-src 'self' data:; frame-ancestors 'none'",
    # The site's search data is script, which any web page could otherwise load.
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")


@dataclass
class Guard:
    app: ASGIApp
    credentials: Credentials
    sign_in: SignIn
    public: Collection[str]
    public_url: str
    # Both apply only while no authentication is configured.
    visitor: Grant
    is_local_only: bool
    _oauth_starts: limits.Allowance = field(
        default_factory=lambda: limits.Allowance(limits.MOST_OAUTH_STARTS, "attempts to sign in")
    )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        request, body = Request(scope), Body(scope, receive)
        try:
            grant = request.state.grant = await self._admit(request)
            await body.read(limits.LARGEST_BODY if grant else limits.LARGEST_ANONYMOUS_BODY)
        except Refusal as refusal:
            await body.refuse(self.sign_in.response_to(request, refusal), send_with_headers)
        except ClientDisconnect:
            pass
        else:
            await self.app(scope, body.replay, send_with_headers)

    async def _admit(self, request: Request) -> Grant | None:
        """None on a public route."""
        path, is_closed = request.scope["path"], self.credentials.is_closed
        if len(request.scope["raw_path"] + request.scope["query_string"]) > limits.LONGEST_ADDRESS:
            message = f"An address is at most {limits.LONGEST_ADDRESS:,} bytes. Shorten it."
            raise Refusal(HTTPStatus.REQUEST_URI_TOO_LONG, message)
        if self.is_local_only and not is_closed:
            _check_is_local(request)
        if (oauth := self.credentials.oauth) and path in oauth.starting_paths:
            self._oauth_starts.check(address_of(request))
            self._oauth_starts.spend(address_of(request), object())
        if oauth and path in oauth.paths:
            return None  # these are meant for other origins, and guard themselves
        grant = None
        if path not in self.public:
            grant = await self._authenticate(request) if is_closed else self.visitor
        self._check_origin(request)
        return grant

    async def _authenticate(self, request: Request) -> Grant:
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            secret = self.sign_in.secret_of(request)
        return await self.credentials.admit(secret.strip(), address_of(request))

    def _check_origin(self, request: Request) -> None:
        origin = request.headers.get("origin", "").lower()
        host = request.headers.get("host", "").lower()
        own = (f"http://{host}", f"https://{host}", self.public_url.lower())
        if origin and origin not in own:
            raise forbidden(
                "Pages of another origin may not use this gateway. Behind a proxy, pass the "
                "Host header on, or set `url` under [gateway] in config.toml."
            )


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _check_is_local(request: Request) -> None:
    """A web page can point a name of its own at loopback, but not hide that name."""
    host = request.headers.get("host", "")
    try:
        name = "" if "@" in host else urlsplit(f"//{host}").hostname or ""
    except ValueError:
        name = ""
    if not is_loopback(name) or any(header in request.headers for header in _PROXY_HEADERS):
        raise forbidden(
            "Without authentication this gateway answers only to localhost, and not through a "
            "proxy. Run `memwiki token create`."
        )
