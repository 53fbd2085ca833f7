"""Loopback stand-ins for the systems that sensors watch, and a real Prefect server."""
