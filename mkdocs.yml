# `mkdocs build` renders the wiki of $MEMWIKI_HOME, as `memwiki compile` does. See docs/site.md.
INHERIT: compiler/memwiki/publish/base.yml

# The default, site/, is the theme's source, and MkDocs would empty it.
site_dir: build/site

hooks:
  - compiler/memwiki/publish/mkdocs_hooks.py
