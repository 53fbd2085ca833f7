"""The public list of sensors."""
