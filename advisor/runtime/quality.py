"""Truthound's quality gate and check. `common` is a top-level package of truthound-orchestration."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

import polars
from common import engines as truthound_engines
from common import orchestration as truthound_orchestration
from common import serializers as truthound_serializers
from prefect import get_run_logger
from prefect_sqlalchemy import SqlAlchemyConnector

from advisor.runtime.connections import load_connection


def read_frame(path: str, conn_id: str | None = None) -> Any:
    """By the file's ending, and as Parquet if that says nothing."""
    remote, options = path.startswith(("s3://", "gs://")), {}
    if remote and conn_id:
        saved = load_connection(conn_id)
        extras = saved.extra_dejson
        keys = {"aws_access_key_id": saved.login, "aws_secret_access_key": saved.password}
        keys |= {"aws_region": extras.get("region"), "aws_endpoint_url": extras.get("endpoint_url")}
        keys = keys if path.startswith("s3://") else {"service_account_path": extras.get("credentials_path")}
        options["storage_options"] = {name: value for name, value in keys.items() if value}
    readers: dict[str, Any] = {"csv": polars.read_csv, "jsonl": polars.read_ndjson, "ndjson": polars.read_ndjson}
    readers["json"] = polars.read_ndjson if remote else polars.read_json
    return readers.get(path.rpartition(".")[2], polars.read_parquet)(path, **options)


def query_frame(sql: str, block: str) -> Any:
    connector: Any = SqlAlchemyConnector.load(block)
    with connector, connector.get_connection(begin=False) as connection:
        return polars.read_database(sql, connection)


def quality_engine(name: str | None) -> Any:
    return truthound_engines.create_engine(truthound_engines.EngineCreationRequest(engine_name=name or "truthound"))


def quality_gate_passes(
    load: Callable[[], Any],
    *,
    rules: Any = None,
    check_data_exists: bool = True,
    wait_on_errors: bool = True,
    engine: Any = None,
    engine_name: str | None = None,
    **limits: Any,
) -> bool:
    """The pass rate is over checks, not rows. As in Truthound's sensor, data that does not load is "not yet"."""
    try:
        data = load()
    except Exception as error:
        if not (check_data_exists if isinstance(error, FileNotFoundError) else wait_on_errors):
            raise
        get_run_logger().warning("The data did not load: %s", error)
        return False
    config = truthound_orchestration.QualityGateConfig(continue_on_error=wait_on_errors, **limits)
    engine = engine or quality_engine(engine_name)
    decision = truthound_orchestration.evaluate_quality_gate(engine, data, rules=rules, config=config)
    get_run_logger().info("Quality gate: %s", decision.reason)
    return bool(decision.satisfied)


def check_quality(
    data: Any,
    *,
    rules: Any = None,
    fail_on_error: bool = True,
    warning_threshold: float | None = None,
    sample_size: int | None = None,
    timeout_seconds: float = 300,
    engine: Any = None,
    engine_name: str | None = None,
    keep: Callable[[dict[str, Any]], Any] | None = None,
) -> dict[str, Any]:
    """Truthound's report. `keep` is given it even when the check fails."""
    engine = engine or quality_engine(engine_name)
    data = data.sample(n=sample_size) if sample_size and len(data) > sample_size else data
    result = truthound_orchestration.execute_operation("check", engine, data=data, rules=rules, timeout=timeout_seconds)
    report: dict[str, Any] = truthound_serializers.serialize_result_wire(result, include_result_type=True)
    made_by = {"engine": engine.engine_name, "engine_version": engine.engine_version}
    report["type"] = "check"
    report["_metadata"] = made_by | {"timestamp": datetime.now(UTC).isoformat()}
    if keep:
        keep(report)
    if not result.is_success:
        failures = ", ".join(f"{each.rule_name}[{each.column}]" for each in result.failures)
        if fail_on_error and (warning_threshold is None or result.failure_rate > warning_threshold):
            raise ValueError(f"The quality check failed: {failures}")
        get_run_logger().warning("The quality check found: %s", failures)
    return report
