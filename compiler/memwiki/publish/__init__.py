"""The wiki as a static site.

The site is the sum of small tasks (`tasks`). Each reads the wiki through a `Reader`, which notes
the topics that it relied on, and describes some files (`outputs`). `changes` turns the catalogue's
feed into topics, so that `site` runs only the tasks concerned, and renders only the files whose
description differs. Only `theme` and `mkdocs_hooks` know of MkDocs.
"""
