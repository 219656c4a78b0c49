"""The static site, as `memwiki compile` left it."""

from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from memwiki.core.home import Home
from memwiki.gateway.auth.grants import Grant
from memwiki.gateway.refusals import forbidden, not_found
from memwiki.wiki import layout

# They tell what the site shows. Not the group `read`: an old token lacks its newer tools.
_NEEDED_TOOLS = ("index", "search", "read_page", "handoffs")


class Site(StaticFiles):
    def __init__(self, home: Home) -> None:
        super().__init__(directory=home.site, html=True, check_dir=False)
        self._folder = home.site

    async def check_config(self) -> None:
        """The folder may be built later, or deleted at any time."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        if scope["path"].startswith("/api/") or not layout.belongs(scope["path"]):
            raise HTTPException(404)
        grant: Grant = scope["state"]["grant"]
        # Its menus, backlinks and search data mix all projects, so it is all or nothing.
        if not grant.sees_all:
            raise forbidden("The site shows every project. Use a token that may read them all.")
        if not set(_NEEDED_TOOLS) <= set(grant.tools):
            tools = ", ".join(_NEEDED_TOOLS)
            raise forbidden(
                f"The site needs a token with the tools {tools}. Create one that has them."
            )
        if not (self._folder / "index.html").exists():
            raise not_found("The site has not been built. Run `memwiki compile`.")
        return await super().get_response(path, scope)
