"""The part of memwiki that runs inside every agent turn.

Start-up time is the whole cost here. So this package uses the standard library alone, imports
what few calls need inside the function that needs it, and keeps `typing`, `dataclasses` and
`pathlib` out of the process: each module defines its own `TYPE_CHECKING`.
"""
