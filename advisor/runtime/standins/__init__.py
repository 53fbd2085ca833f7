"""Each definition here replaces the Airflow import of the same name in a user's own code."""
