"""The JSON API under /api/, and the personal tokens that open it."""
