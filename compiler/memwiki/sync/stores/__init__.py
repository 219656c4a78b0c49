"""The places where a shared copy can live, behind one small interface."""
