"""The optional gateway: the site, a JSON API and MCP over HTTP. Only `cli` may import it.

Every request passes the `guard`, which asks `credentials` for its `Grant`. Routes and tools reach
the wiki only through the `library`, which shows a grant nothing but its own projects.
"""
