"""OAuth for chat clients. FastMCP's proxy is the server; the user's provider signs people in."""

import base64
import hashlib
import logging
import os
from http import HTTPStatus
from urllib.parse import urlsplit

import fastmcp
from fastmcp.server.auth.auth import TokenVerificationError
from fastmcp.server.auth.oidc_proxy import OIDCProxy
from mcp.server.auth.provider import AuthorizationCode, AuthorizationParams, TokenError
from mcp.shared.auth import OAuthClientInformationFull, OAuthToken
from pydantic import AnyUrl

from memwiki.core.errors import MemwikiError
from memwiki.core.home import Home
from memwiki.core.settings import GatewayConfig
from memwiki.gateway.auth import tokens
from memwiki.gateway.auth.grants import Grant
from memwiki.gateway.auth.guard import is_loopback
from memwiki.gateway.auth.sign_in import TO_PROVIDER
from memwiki.gateway.library import folders_of
from memwiki.gateway.refusals import Refusal, forbidden, log
from memwiki.mcp_server.toolbox import named_tools
from memwiki_hooks import files
from memwiki_hooks.text import one_line

SECRET_VARIABLE = "MEMWIKI_OAUTH_CLIENT_SECRET"
_SCOPES = ["openid", "email"]
_SUBJECT = "sub:"
_OWN_CLIENT = "memwiki-site"
_REGISTRATION_SECONDS = 90 * 86400
_NOT_ALLOWED = "This account is not on the gateway's allow list. Ask the person who runs it."


class _Proxy(OIDCProxy):
    """Gives tokens only to the people on the allow list."""

    allow: tuple[str, ...] = ()

    async def person(self, token: str) -> str | None:
        """None for a bad token, and nothing for someone who is not on the list."""
        if not (verified := await self.load_access_token(token)):
            return None
        claims = verified.claims or {}
        # At some providers people may type in any address, so it counts only once verified.
        is_verified = claims.get("email_verified") in (True, "true")
        email = str(claims.get("email", "")).lower() if is_verified else ""
        subject = f"{_SUBJECT}{claims.get('sub')}"
        if subject in self.allow or email in (
            allowed.lower() for allowed in self.allow if "@" in allowed
        ):
            return email or subject
        log.warning("Not on the allow list: %r, verified address %r", subject, email)
        return ""

    async def exchange_authorization_code(
        self, client: OAuthClientInformationFull, authorization_code: AuthorizationCode
    ) -> OAuthToken:
        issued = await super().exchange_authorization_code(client, authorization_code)
        if not await self.person(issued.access_token):
            raise TokenError("invalid_grant", _NOT_ALLOWED)
        return issued


class OAuth:
    def __init__(self, home: Home, config: GatewayConfig) -> None:
        _check(config)
        self._url = config.url.rstrip("/")
        self._tools = tuple(named_tools(config.oauth.tools, "[gateway.oauth] in config.toml"))
        self._projects = folders_of(home, config.oauth.projects)
        self._proxy = _connect(home, config)
        self.routes = self._proxy.get_routes("/mcp")
        self.paths = {route.path for route in self.routes}
        self.starting_paths = {"/register", "/authorize", TO_PROVIDER}
        self.metadata_url = f"{self._url}/.well-known/oauth-protected-resource/mcp"

    async def grant(self, token: str) -> Grant | None:
        try:
            person = await self._proxy.person(token)
        except TokenVerificationError:
            message = "The sign-in provider does not answer. Try again later."
            raise Refusal(HTTPStatus.SERVICE_UNAVAILABLE, message) from None
        if person == "":
            raise forbidden(_NOT_ALLOWED)
        return Grant(tokens.SIGNED_IN, person, self._tools, self._projects) if person else None

    # To sign a browser in, the gateway acts as a client of its own proxy.

    async def start(self, verifier: str, return_path: str) -> str:
        """Where to send the browser."""
        redirect = AnyUrl(self._url + return_path)
        client = OAuthClientInformationFull(
            client_id=_OWN_CLIENT, client_name="The memwiki site", redirect_uris=[redirect]
        )
        await self._proxy.register_client(client)
        request = AuthorizationParams(
            state="site",
            scopes=_SCOPES,
            code_challenge=_challenge(verifier),
            redirect_uri=redirect,
            redirect_uri_provided_explicitly=True,
        )
        return await self._proxy.authorize(client, request)

    async def finish(self, verifier: str, code: str) -> str:
        """The access token, if this is the browser that started."""
        client = await self._proxy.get_client(_OWN_CLIENT)
        issued = code and client and await self._proxy.load_authorization_code(client, code)
        if not (client and issued and issued.code_challenge == _challenge(verifier)):
            raise forbidden("That sign-in was cancelled or has expired. Start again.")
        try:
            return (await self._proxy.exchange_authorization_code(client, issued)).access_token
        except TokenError as error:
            raise forbidden(error.error_description or error.error) from None


def _check(config: GatewayConfig) -> None:
    oauth, section = config.oauth, "under [gateway.oauth] in config.toml"
    needed = {
        f"`issuer` {section}": oauth.issuer,
        f"`client_id` {section}": oauth.client_id,
        f"`allow` {section}": oauth.allow,
        "`url` under [gateway] in config.toml": config.url,
        f"the variable {SECRET_VARIABLE}": os.environ.get(SECRET_VARIABLE),
    }
    if missing := [name for name, value in needed.items() if not value]:
        raise MemwikiError(f"OAuth is only partly configured. Set {' and '.join(missing)}.")
    for url in (config.url, oauth.issuer):
        if not (url.startswith("https://") or is_loopback(urlsplit(url).hostname or "")):
            raise MemwikiError(f"OAuth would send secrets to {url} in the clear. Use https://.")
    for entry in oauth.allow:
        if not (entry.startswith(_SUBJECT) or "@" in entry[1:]) or "*" in entry:
            raise MemwikiError(
                f"{entry!r} in `allow` {section} names nobody. Give a whole address, or sub:ID."
            )


def _connect(home: Home, config: GatewayConfig) -> _Proxy:
    files.make_folder(str(home.gateway_state))
    fastmcp.settings.home = home.gateway_state  # where it keeps its encrypted state
    logging.getLogger("fastmcp").setLevel(logging.CRITICAL)  # it logs codes, and tracebacks
    discovery = f"{config.oauth.issuer.rstrip('/')}/.well-known/openid-configuration"
    try:
        proxy = _Proxy(
            config_url=discovery,
            client_id=config.oauth.client_id,
            client_secret=os.environ[SECRET_VARIABLE],
            base_url=config.url,
            required_scopes=_SCOPES,
            verify_id_token=True,  # many providers' access tokens are opaque
            forward_resource=False,
            enable_cimd=False,  # it would fetch any address that a stranger names
            client_registration_ttl_seconds=_REGISTRATION_SECONDS,
        )
    except Exception as error:  # whatever its HTTP client and its models raise
        cause = one_line(str(error))[:200]
        raise MemwikiError(f"Cannot use {discovery} ({cause}). Check `issuer`.") from None
    proxy.allow = config.oauth.allow
    return proxy


def _challenge(verifier: str) -> str:
    digest = hashlib.sha256(verifier.encode(errors="replace")).digest()
    return base64.urlsafe_b64encode(digest).decode().rstrip("=")
