import pytest

from tests.gateway.serving import gateway, write
from tests.support.sessions import ask, run


@pytest.fixture
def wiki(home):
    """Two projects and a global page, which link to each other. Only `vault` says "quince"."""
    vault_page = "# Quince database\n\nThe quince database follows [[style]] and [[database]]."
    write("vault", "decisions/quince.md", vault_page, "--pinned")
    write("shop", "decisions/database.md", "# Database\n\nWe chose SQLite as the database.")
    write("shop", "global/rules/style.md", "# Style\n\nName each database after its job.")
    for project, task in (("shop", "Index the orders table"), ("vault", "Move the quince keys")):
        run("handoff", "write", "--project", project, "--body", f"{task} in the database next.")
    return {it["name"]: it["folder"] for it in ask("project", "list")}


@pytest.fixture
def site(home):
    """Enough of a site for the tests that are not about its pages."""
    (home.site / "assets").mkdir(parents=True)
    (home.site / "index.html").write_text("<h1>quince</h1>")
    (home.site / "assets" / "shard.js").write_text("quince")
    (home.site / ".draft").write_text("quince")


@pytest.fixture
def web():
    with gateway() as visitor:
        yield visitor
