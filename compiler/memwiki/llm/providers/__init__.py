"""One module for each service that runs a model."""
