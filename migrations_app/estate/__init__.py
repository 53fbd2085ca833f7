"""The pages on which a whole project's migration is run."""
