"""Everything that can be done to a project, as plain functions that pages, the API and jobs share.

Callers settle access first, in `migrations_app.access`. `by` is the user, or None in a draft. An operation raises
`advisor.limits.Refused` for bad input, and `writes.Conflict` when what the caller had seen is no longer current.
"""
