"""The address at which a person can see the site right now."""

from contextlib import closing
from http.client import HTTPConnection, HTTPException

from memwiki.core.home import Home
from memwiki.core.locks import SITE, holding
from memwiki.publish import addresses
from memwiki.publish.server import LOOPBACK, SITE_HEADER, site_tag
from memwiki.publish.site import SiteBuilder
from memwiki.wiki.catalog import Catalog


def current_address(home: Home, port: int) -> str:
    """That of our own server if it runs. Otherwise the files are brought up to date first."""
    if _serves(home, port):
        return f"http://{LOOPBACK}:{port}/"
    home.create()
    with Catalog.open(home) as catalog:
        catalog.rescan()
    with holding(home, SITE):
        SiteBuilder(home).build()
    return (home.site / addresses.HOME).absolute().as_uri()


def _serves(home: Home, port: int) -> bool:
    """The port may belong to another program, or to the site of another data folder."""
    try:
        with closing(HTTPConnection(LOOPBACK, port, timeout=1)) as connection:
            connection.request("HEAD", "/")
            return connection.getresponse().getheader(SITE_HEADER) == site_tag(home.site)
    except (OSError, OverflowError, HTTPException):
        return False
