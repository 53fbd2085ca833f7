"""Which files of a folder or zip matter, going by their paths."""

import re
from collections.abc import Collection, Iterable
from pathlib import PurePosixPath

IGNORE_FILE = ".airflowignore"
ENVIRONMENT_MARKS = frozenset({"pyvenv.cfg", "conda-meta"})  # what the top folder of an environment holds

_TEMPLATE_SUFFIXES = (".sql", ".hql", ".sh", ".bash")
_LITTER = frozenset({"__MACOSX", "__pycache__", "node_modules", "site-packages", "dist-packages"})
_PIN_FILE = re.compile(
    r"(?:^|/)(?:[^/]*(?:requirements|constraints)[^/]*\.(?:txt|in)|requirements/[^/]+\.(?:txt|in)"
    r"|(?:Docker|Container)file[^/]*(?<!\.py)|[^/]+\.dockerfile|(?:docker-)?compose[^/]*\.ya?ml|environment\.ya?ml"
    r"|pyproject\.toml|setup\.cfg|Pipfile)$",
    re.IGNORECASE,
)
_SETTINGS_SUFFIX = re.compile(r"""\.(?:ya?ml|json)(?=["'])""")
_SETTINGS_FOLDERS = frozenset({"dags", "include", "config", "configs", "plugins"})
_MOST_SETTINGS = 1_000
_TEST_NAME = re.compile(r"test_.*|.*_tests?\.py|tests?\.py|conftest\.py")
_TEST_IMPORT = re.compile(r"^(?:import|from) +(?:pytest|unittest|mock)\b", re.MULTILINE)
_TEST_DEFINITION = re.compile(r"^(?:(?:async )?def test|class Test)", re.MULTILINE)
_TOP_LEVEL_DAG = re.compile(r"^(?:@(?:\w+\.)*dag\b|(?:with|\w+ *=) *(?:\w+\.)*DAG\()", re.MULTILINE)


def is_template(path: str) -> bool:
    return path.lower().endswith(_TEMPLATE_SUFFIXES)


def may_pin_version(path: str) -> bool:
    return _PIN_FILE.search(path) is not None


def is_settings(path: str) -> bool:
    """A file that a DAG may load its settings from."""
    return path.endswith((".yaml", ".yml", ".json")) and not may_pin_version(path)


def settings_in_use(paths: Collection[str], sources: Iterable[str]) -> list[str]:
    """Those that the source names, and those near DAGs if it loads such files at all. Too many are data."""
    named = {
        source[max(suffix.start() - 100, 0) : suffix.end()]
        for source in (sources if paths else ())
        for suffix in _SETTINGS_SUFFIX.finditer(source)
    }
    names = {re.split("[/\"']", ending)[-1] for ending in named}
    used = [
        path
        for path in paths
        if path.rpartition("/")[2] in names or (names and _SETTINGS_FOLDERS.intersection(path.split("/")))
    ]
    return used if len(used) <= _MOST_SETTINGS else []


def is_ignore_file(path: str) -> bool:
    return path.rpartition("/")[2] == IGNORE_FILE


def is_python(path: str) -> bool:
    """For a file that was taken. One that the user named is Python whatever its suffix."""
    return not (is_template(path) or may_pin_version(path) or is_settings(path) or is_ignore_file(path))


def is_litter(folder_name: str) -> bool:
    return folder_name.startswith(".") or folder_name in _LITTER


def is_wanted(path: str) -> bool:
    *folders, name = path.split("/")
    if name.startswith("._") or any(map(is_litter, folders)):
        return False
    # Airflow loads whatever lies under dags/, so there the content decides.
    if "tests" in folders and "dags" not in folders[: folders.index("tests")]:
        return False
    return name.lower().endswith(".py") or not is_python(path)


def is_test(path: str, text: str) -> bool:
    """A DAG that is only named like a test is not one."""
    place = PurePosixPath(path)
    if not (_TEST_NAME.fullmatch(place.name) or {"test", "tests"} & set(place.parts)):
        return False
    return bool(_TEST_IMPORT.search(text) or (_TEST_DEFINITION.search(text) and not _TOP_LEVEL_DAG.search(text)))
