"""What each kind of page shows. The templates of `memwiki_theme` say how."""
