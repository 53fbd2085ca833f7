"""Scripts that users run on their own machines. The engine reads them as text."""
