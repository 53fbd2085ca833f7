PYTHON ?= python3
PYTHONS ?= python3.11 python3.13
BIN = .venv/bin
LOCK = $(BIN)/uv pip compile --quiet --no-header --no-annotate --python-version 3.11

.PHONY: run test test-postgres conformance bench limits installs lint format lock

run: .venv/run.installed
	$(BIN)/sensor-advisor serve

test: .venv/test.installed
	$(BIN)/pytest --ignore tests/conformance --ignore tests/site/ops/postgres

# test_on_sqlite.py starts its own sites, whatever the tests run on.
test-postgres: .venv/test.installed
	$(BIN)/python -m tests.site.ops.postgres.cluster $(BIN)/pytest tests/site --ignore tests/site/ops/test_on_sqlite.py

conformance: .venv/test.installed .airflow/2/installed .airflow/3/installed .airflow/3-prefect/installed
	$(BIN)/pytest tests/conformance -n 2

bench: .venv/test.installed
	$(BIN)/uv venv --quiet --allow-existing --python $(BIN)/python .venv/air2phin
	$(BIN)/uv pip install --quiet --compile-bytecode --python .venv/air2phin -r requirements/air2phin.txt
	$(BIN)/python -m compileall -q advisor migrations_app
	$(BIN)/python -m benchmarks.speed .venv/air2phin/bin/air2phin $(FOLDER)

limits: .venv/test.installed
	$(BIN)/python -m benchmarks.limits

installs: .venv/test.installed
	$(BIN)/python -m tests.installing $(PYTHONS)

lint: .venv/test.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

format: .venv/test.installed
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

lock: $(BIN)/uv
	$(LOCK) --universal pyproject.toml --all-extras --group test -o requirements/test.txt
	$(LOCK) --universal pyproject.toml -c requirements/test.txt -o requirements/run.txt
	$(LOCK) requirements/airflow2.in -o requirements/airflow2.txt
	$(LOCK) requirements/airflow3.in -o requirements/airflow3.txt
	$(LOCK) requirements/airflow3-prefect.in -o requirements/airflow3-prefect.txt

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv==0.14.0

.venv/%.installed: requirements/%.txt | $(BIN)/uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python .venv -r $< -e .
	$(BIN)/python -m compileall -q advisor migrations_app
	touch $@

# Airflow 2, Airflow 3 with all its providers, and Airflow 3 beside Prefect cannot share an environment.
.airflow/%/installed: requirements/airflow%.txt | $(BIN)/uv
	$(BIN)/uv venv --quiet --allow-existing --python $(BIN)/python .airflow/$*
	$(BIN)/uv pip install --quiet --compile-bytecode --python .airflow/$* -r $<
	touch $@
