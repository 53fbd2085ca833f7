"""What runs inside the Airflow and Prefect processes. It imports nothing from the product."""
