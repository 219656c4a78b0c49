"""Who may see the static site through the gateway."""

from starlette.exceptions import HTTPException
from starlette.types import Scope

from memwiki.core.home import Home
from memwiki.gateway.auth.grants import Grant
from memwiki.gateway.refusals import forbidden, not_found
from memwiki.publish.static import SiteFiles

# They tell what the site shows. Not the group `read`: an old token lacks its newer tools.
_NEEDED_TOOLS = ("index", "search", "read_page", "handoffs")


class Site(SiteFiles):
    def __init__(self, home: Home) -> None:
        super().__init__(home.site)
        self._folder = home.site

    def check_request(self, scope: Scope) -> None:
        super().check_request(scope)
        if scope["path"].startswith("/api/"):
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
