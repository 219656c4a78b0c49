"""Which credentials are good, and whether any is needed."""

import hmac
import os
from http import HTTPStatus
from typing import TYPE_CHECKING

from memwiki.core.errors import MemwikiError, explain
from memwiki.core.home import Home
from memwiki.core.settings import Config
from memwiki.gateway import limits
from memwiki.gateway.auth import tokens
from memwiki.gateway.auth.grants import Grant
from memwiki.gateway.refusals import Refusal, own_fault
from memwiki.mcp_server.server import allowed_tools

if TYPE_CHECKING:
    from memwiki.gateway.auth.oauth import OAuth

OWNER_VARIABLE = "MEMWIKI_AUTH_TOKEN"
SHORTEST_ADVISED = 20
_MOST_REMEMBERED = 10_000


class Credentials:
    def __init__(self, home: Home, config: Config, oauth: "OAuth | None") -> None:
        self.oauth, self._home = oauth, home
        self.owner_secret = _owner_secret()
        self._owner = Grant(tokens.OWNER, "", tuple(allowed_tools(config, tokens.OWNER)))
        self._is_closed = bool(self.owner_secret or oauth or tokens.load(home))
        self._failures = limits.Allowance(limits.MOST_FAILED_SIGN_INS, "failed sign-ins")
        self._trusted: set[tuple[str, str]] = set()

    @property
    def is_closed(self) -> bool:
        """The first token closes a running gateway, and nothing opens it again."""
        self._is_closed = self._is_closed or bool(self._tokens())
        return self._is_closed

    async def admit(self, secret: str, address: str) -> Grant:
        """What has worked from an address goes on working, whoever else fails from there."""
        if not secret:
            raise self.challenge("Send a token as `Authorization: Bearer TOKEN`, or open /sign-in.")
        attempt = (address, digest := tokens.digest(secret))
        if attempt not in self._trusted:
            self._failures.check(address)
        if grant := await self._grant(secret, digest):
            if len(self._trusted) >= _MOST_REMEMBERED:
                self._trusted.clear()
            self._trusted.add(attempt)
            return grant
        self._failures.spend(address, digest)
        raise self.challenge(
            "That token is wrong, expired or revoked. Get a new one.", 'error="invalid_token"'
        )

    def challenge(self, message: str, *details: str) -> Refusal:
        metadata = [f'resource_metadata="{self.oauth.metadata_url}"'] if self.oauth else []
        header = "Bearer " + ", ".join(['realm="memwiki"', *details, *metadata])
        return Refusal(HTTPStatus.UNAUTHORIZED, message, {"WWW-Authenticate": header})

    async def _grant(self, secret: str, digest: str) -> Grant | None:
        if self.owner_secret and hmac.compare_digest(digest, tokens.digest(self.owner_secret)):
            return self._owner
        for token in self._tokens():
            if token.sha256 == digest and not token.revoked:
                return token.grant
        return await self.oauth.grant(secret) if self.oauth else None

    def _tokens(self) -> list[tokens.Token]:
        """Read for each request, so that revoking takes effect at once."""
        try:
            return tokens.load(self._home)
        except (MemwikiError, OSError) as error:
            raise own_fault(explain(error)) from None


def _owner_secret() -> str:
    if (secret := os.environ.get(OWNER_VARIABLE)) is None:
        return ""
    secret = secret.strip()
    # An empty one is usually a failed `$(cat FILE)`, and must not pass for "no token wanted".
    if not (secret and secret.isascii() and secret.isprintable()):
        raise MemwikiError(
            f"{OWNER_VARIABLE} is empty or is not plain ASCII. "
            "Unset it, or set it to the output of `openssl rand -hex 32`."
        )
    return secret
