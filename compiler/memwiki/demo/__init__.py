"""`memwiki demo`: a made-up story, played through the real hooks and compiler."""
