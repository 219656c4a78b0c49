"""memwiki's MkDocs theme: templates, styles and scripts."""
