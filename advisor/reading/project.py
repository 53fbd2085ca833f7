"""The upload as Python would see it: which file an import means, and which modules are free of Airflow."""

from __future__ import annotations

import posixpath
import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

import libcst as cst

from advisor.model import ReadError, SourceFile
from advisor.reading.recognition import needs_airflow, official_modules
from advisor.reading.syntax import Source
from advisor.reading.syntax_errors import explain
from advisor.reading.values import Module

_ROOTS = ("dags", "plugins", "include", "src", "config")
_IMPORT = re.compile(
    r"(?:^|[;:])[ \t]*(?:from[ \t]+([.\w]+)[ \t]+import[ \t]*(\([^)]*\)|(?:\\\n|[^\n#;])*)|import[ \t]+([^\n#;]+))",
    re.MULTILINE,
)
# Packages that DAGs commonly import. Any other import that the upload lacks may be the team's own.
_PUBLISHED = """
    aiohttp arrow attr attrs azure boto3 botocore bs4 certifi click clickhouse_driver confluent_kafka croniter
    cryptography cx_Oracle databricks datadog dateutil dbt docker dotenv duckdb elasticsearch fastavro fsspec gcsfs
    github google googleapiclient great_expectations grpc gspread holidays httpx hvac jinja2 jmespath jsonschema jwt
    kafka kubernetes lxml markupsafe matplotlib minio mlflow msal mysql MySQLdb numpy openai openpyxl opensearchpy
    oracledb orjson packaging pandas paramiko pendulum pika PIL polars psutil psycopg psycopg2 pyarrow pydantic
    pyhive pymongo pymssql pymysql pyodbc pysftp pyspark pytz redis requests s3fs scipy sentry_sdk simplejson six
    sklearn slack slack_sdk smart_open snowflake sqlalchemy structlog tenacity toml tqdm trino truthound
    typing_extensions urllib3 xmltodict yaml
"""


class Project:
    def __init__(self, files: Sequence[SourceFile]) -> None:
        self.texts = {file.path: file.text for file in files}
        self._parsed: dict[str, Source | ReadError] = {}
        self._needs: dict[str, tuple[bool, list[Module]]] = {}

    def parse(self, path: str, keep: bool = True) -> Source | ReadError:
        if (parsed := self._parsed.get(path)) is None:
            try:
                parsed = Source(path, self.texts[path])
            except (cst.ParserSyntaxError, SyntaxError, ValueError) as error:
                parsed = explain(path, self.texts[path], error)
            if keep:
                self._parsed[path] = parsed
        return parsed

    @cached_property
    def _locations(self) -> dict[str, str]:
        """Each module's path without its ending, and each folder above one, to its file or folder."""
        found: dict[str, str] = {}
        for path in self.texts:
            if path.endswith(".py"):
                stem = path.removesuffix(".py").removesuffix("/__init__")
                if stem not in found or not found[stem].endswith("/__init__.py"):
                    found[stem] = path
                while (stem := posixpath.dirname(stem)).strip("/") and stem not in found:
                    found[stem] = stem
        return found

    @cached_property
    def _by_last_name(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for stem in self._locations:
            found[posixpath.basename(stem)].append(stem)
        return found

    def module_of(self, path: str) -> Module:
        root = posixpath.dirname(path)
        while root and f"{root}/__init__.py" in self.texts and posixpath.basename(root) not in _ROOTS:
            root = posixpath.dirname(root)
        return Module(path, root)

    def find(self, dotted: str, importer: Module) -> Module | None:
        """`dotted` may start with the dots of a relative import."""
        name = dotted.lstrip(".")
        tail = name.replace(".", "/")
        if level := len(dotted) - len(name):
            folder = importer.path
            for _ in range(level):
                folder = posixpath.dirname(folder)
            path = self._locations.get(posixpath.join(folder, tail).rstrip("/"), None if tail else folder)
            root = importer.root if f"{folder}/".startswith(f"{importer.root}/") else folder
            return None if path is None else Module(path, root)
        top = name.partition(".")[0]
        if top in sys.stdlib_module_names or name == "airflow":
            return None
        candidates = []
        for stem in self._by_last_name.get(name.rpartition(".")[2], ()):
            path, root = self._locations[stem], stem.removesuffix(tail).rstrip("/")
            if not f"/{stem}".endswith(f"/{tail}") or path == importer.path:
                continue
            above = not root or importer.path.startswith(f"{root}/")
            customary = posixpath.basename(root) in _ROOTS
            if top == "airflow" or top in self._published:
                # A folder named after a package, or a DAG file that is, does not stand in for it.
                if path not in self.texts or path.endswith("__init__.py") or "." not in name:
                    continue
            elif not (above or customary) and f"{root}/__init__.py" in self.texts:
                continue
            shared = len(posixpath.commonprefix([f"{root}/", importer.path]).split("/"))
            candidates.append(((path in self.texts, above or customary, shared, customary, above), path, root))
        return Module(*max(candidates)[1:]) if candidates else None

    def find_loose(self, dotted: str, name: str, importer: Module) -> Module | None:
        """A module that was uploaded without the folders above it, and that has this name in it."""
        if self.is_published(dotted):
            return None
        parts = dotted.lstrip(".").split(".")
        for start in range(1, len(parts)):
            path = self._locations.get("/".join(parts[start:]), "")
            if path != importer.path and re.search(rf"^(class |def )?{name}\b", self.texts.get(path, ""), re.M):
                return Module(path, "")
        return None

    def by_ending(self, written: str) -> str | None:
        """The one place in the upload that a path on the Airflow host can mean, going by a folder such as `dags`."""
        names = posixpath.normpath(written).split("/")
        for index in (index for index, name in enumerate(names) if name in _ROOTS):
            homes = self._homes[names[index]] or ([""] if names[index] == "dags" else [])
            if len(homes) == 1:
                return posixpath.join(homes[0], *names[index + 1 :]) or "."
        return None

    @cached_property
    def _homes(self) -> dict[str, list[str]]:
        """The outermost folders with each customary name."""
        found: dict[str, set[str]] = {root: set() for root in _ROOTS}
        for path in self.texts:
            folders = path.split("/")[:-1]
            for root in found.keys() & folders:
                found[root].add("/".join(folders[: folders.index(root) + 1]))
        return {root: sorted(homes) for root, homes in found.items()}

    def submodule(self, package: Module, name: str) -> Module | None:
        if package.path in self.texts and not package.path.endswith("__init__.py"):
            return None
        path = self._locations.get(posixpath.join(package.path.removesuffix("__init__.py"), name))
        return None if path is None else Module(path, package.root)

    @cached_property
    def _plugins(self) -> list[str]:
        return [path for path, text in self.texts.items() if path.endswith(".py") and "AirflowPlugin" in text]

    def plugin_with(self, module: str, name: str) -> Module | None:
        """Airflow 1.10 offered a plugin's classes as `airflow.operators.<plugin>` and the like."""
        if not (match := re.fullmatch(r"airflow\.(?:operators|sensors|hooks|macros)(?:\.(\w+))?", module)):
            return None
        for path in self._plugins:
            text = self.texts[path]
            named = match[1] and re.search(rf"""\bname\s*=\s*["']{match[1]}["']""", text)
            own = name not in official_modules() and re.search(rf"^class {name}\b", text, re.MULTILINE)
            listed = not match[1] and re.search(rf"\b(operators|sensors|hooks)\s*=\s*\[[^\]]*\b{name}\b", text)
            if own or listed or (named and re.search(rf"\b{name}\b", text)):
                return self.module_of(path)
        return None

    @cached_property
    def _published(self) -> frozenset[str]:
        return frozenset(_PUBLISHED.split())

    @cached_property
    def _required(self) -> frozenset[str]:
        lists = [text for path, text in self.texts.items() if re.search(r"requirements[^/]*\.(txt|in)$", path)]
        names = re.findall(r"^[A-Za-z][\w-]*", "\n".join(lists), re.MULTILINE)
        return frozenset(name.lower().replace("-", "_") for name in names)

    def is_published(self, dotted: str) -> bool:
        top = dotted.partition(".")[0]
        known = top in sys.stdlib_module_names or top in self._published or top.lower() in self._required
        return known or top in ("airflow", "astronomer", "cosmos", "truthound_airflow")

    def dotted(self, module: Module) -> str:
        return self.export_path(module).removesuffix(".py").removesuffix("/__init__").replace("/", ".")

    def export_path(self, module: Module) -> str:
        return module.path.removeprefix(f"{module.root}/") if module.root else module.path

    def files_to_copy(self, module: Module) -> dict[str, str] | None:
        """The module and all that it imports from the upload, or None if any of that needs Airflow."""
        found: dict[str, str] = {}
        pending = [module]
        for each in pending:
            key = self.export_path(each)
            if key in found or each.path not in self.texts:
                continue
            if each.path not in self._needs:
                self._needs[each.path] = self._scan(each)
            tied, imports = self._needs[each.path]
            if tied or not all(part.isidentifier() for part in self.dotted(each).split(".")):
                return None
            found[key] = self.texts[each.path]
            pending += imports
            folder = posixpath.dirname(each.path.removesuffix("/__init__.py"))
            while len(folder) > len(each.root):
                pending.append(Module(f"{folder}/__init__.py", each.root))
                folder = posixpath.dirname(folder)
        return found or None

    def _scan(self, module: Module) -> tuple[bool, list[Module]]:
        found = []
        for dotted, names in _imports(self.texts[module.path]):
            if target := self.find(dotted, module):
                found += [target, *filter(None, (self.submodule(target, name) for name in names))]
            elif needs_airflow(dotted) or not self.is_published(dotted):
                # What the upload lacks may need Airflow too. Lifting the definitions names that import.
                return True, []
        return False, found


def _imports(text: str) -> Iterator[tuple[str, list[str]]]:
    for origin, names, modules in _IMPORT.findall(text):
        if origin:
            yield origin, re.findall(r"\w+", names)
        else:
            yield from ((each.split()[0], []) for each in modules.split(",") if each.strip())
