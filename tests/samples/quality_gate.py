from datetime import datetime

from airflow import DAG
from truthound_airflow import DataQualityCheckOperator, DataQualitySensor

with DAG("customer_quality", start_date=datetime(2024, 5, 1), schedule="@daily"):
    # Truthound's documentation says quality_threshold; its package says min_pass_rate. Users bring both.
    clean = DataQualitySensor(
        task_id="customers_clean",
        data_path="/srv/data/customers.parquet",
        quality_threshold=0.98,
        poke_interval=300,
        timeout=7200,
    )
    check = DataQualityCheckOperator(
        task_id="check_customers",
        data_path="/srv/data/customers.parquet",
        rules=[{"column": "customer_id", "type": "not_null"}],
    )
    clean >> check
