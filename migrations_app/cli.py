"""The `sensor-advisor` command. `convert` needs neither Django nor a database."""

import argparse
import gc
import re
import sys
from collections.abc import Sequence
from pathlib import Path

ANSWERS: dict[str, dict[str, object]] = {
    "wait": {"short": "short", "long": "long"},
    **{key: {"yes": True, "no": False} for key in ("push", "human", "freed", "upstream_on_airflow")},
    "event_form": {"start": "start", "wake": "wake"},
}
PATTERNS = ("poll", "event", "suspend", "reschedule", "schedule", "orchestrate")


def answer(text: str) -> tuple[str, object]:
    key, _, value = text.lower().partition("=")
    if key not in ANSWERS:
        raise argparse.ArgumentTypeError(f"the key must be one of {', '.join(ANSWERS)}")
    if value not in ANSWERS[key]:
        raise argparse.ArgumentTypeError(f"{key} is {' or '.join(ANSWERS[key])}")
    return key, ANSWERS[key][value]


def version(text: str) -> str:
    if not re.fullmatch(r"[123](\.[0-9]+){0,2}", text):
        raise argparse.ArgumentTypeError("give a version such as 2, 2.9 or 3")
    return text


def existing(text: str) -> Path:
    if text != "-" and not Path(text).exists():
        raise argparse.ArgumentTypeError(f"{text} does not exist")
    return Path(text)


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(prog="sensor-advisor", description="Turn Airflow sensors into Prefect code.")
    commands = top.add_subparsers(dest="command", required=True)
    serve = commands.add_parser("serve", help="run the site")
    serve.add_argument("--host", default="127.0.0.1")
    serve.add_argument("--port", type=int, default=8000)
    add = commands.add_parser("convert", help="convert files, folders or zips").add_argument
    add("paths", nargs="+", type=existing, metavar="PATH", help="a file, a folder, a zip, or - for standard input")
    add("--json", action="store_true", help="print the results as JSON")
    add("--out", type=Path, metavar="DIR", help="write a Prefect project here")
    add("--airflow", type=version, metavar="VERSION", help="the version that the DAGs run on, such as 2, 2.9 or 3")
    add("--data-intervals", action="store_true", help="an Airflow 3 site that kept Airflow 2's dates")
    add("--prefect", choices=("server", "cloud"), default="server")
    add("--answer", type=answer, action="append", default=[], metavar="KEY=VALUE", help=f"of {', '.join(ANSWERS)}")
    add("--pattern", choices=PATTERNS, help="use this pattern wherever it fits")
    add("--history", type=existing, metavar="FILE", help="Airflow's task instances, as CSV or JSON, to rank by")
    add("--work-pool", default="default", metavar="NAME")
    add("--repository", metavar="URL", help="a git repository for workers to pull the flows from")
    add("--branch", metavar="NAME")
    return top


def main(arguments: Sequence[str] | None = None) -> int:
    options = parser().parse_args(arguments)
    if options.command == "serve":
        from migrations_app.serving import serve

        serve(options.host, options.port)
        return 0
    gc.disable()  # a short run that makes many objects and few cycles
    from advisor.reading import pool

    # The children start while the rest is imported.
    pool.warm_up(2 if any(path.is_dir() or path.suffix == ".zip" for path in options.paths) else 1)
    from migrations_app.converting import convert

    try:
        return convert(options)
    finally:
        gc.freeze()
        gc.enable()


if __name__ == "__main__":
    sys.exit(main())
