"""The one pass from the spool to the site, in `stages`, and the ways to run it.

`background` runs it detached for a hook, `watcher` whenever a file changes, and a command directly.
"""
