"""What spans DAGs: run history, ranking, worker slots, the order of migration, groups and Airflow patches."""
