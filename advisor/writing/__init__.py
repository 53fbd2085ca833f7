"""Decisions -> flows, prefect.yaml, set-up scripts and the export."""
