"""What every layer needs: the data folder, settings, errors, atomic files and locks."""
