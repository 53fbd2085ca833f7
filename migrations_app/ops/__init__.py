"""Keeping data safe and moving it: project files, backups, and checks of a deployment."""
