"""The engine: sources -> read -> decide -> write. It imports no Django, Airflow or Prefect."""
