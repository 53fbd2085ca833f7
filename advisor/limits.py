"""The stated limits. Past one, the answer is a quick refusal that names it."""

MEGABYTE = 1_000_000

SOURCE_BYTES = 2 * MEGABYTE
UPLOAD_BYTES = 200 * MEGABYTE
UPLOAD_FILES = 20_000
UPLOAD_SOURCE_BYTES = 100 * MEGABYTE
CHAINED_PARTS = 2_000
NESTED_PARTS = 100
LOOP_ROUNDS = 1_000
# A loop can put one long text in every task, so what is read can far outgrow its source.
FILE_READING_BYTES = 50 * MEGABYTE
UPLOAD_READING_BYTES = 500 * MEGABYTE
HISTORY_ROWS = 2_000_000


class Refused(Exception):
    """A whole input cannot be taken. The message is written for the user."""
