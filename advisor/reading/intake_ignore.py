"""`.airflowignore`: the files in which Airflow looks for no DAG. Others can still import them."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import re2  # as in Airflow 2, and no pattern can make it hang
from pathspec import GitIgnoreSpec

from advisor import limits

_MOST_MATCHES = 2_000_000
_IN_PLUGINS = re.compile(r"^(?!(.*/)?dags/)(.*/)?plugins/")
_ONLY_IN_A_REGEXP = re.compile(r"\.[*+]|[\^$|(){}]|\\[.dws]")
_ONLY_IN_A_GLOB = re.compile(r"^[*!/]|\*\*|[^.\])/]\*|/\*.")


@dataclass(frozen=True)
class _Rule:
    pattern: Any
    ignores: bool = True


def ignored(paths: list[str], ignore_files: Mapping[str, str], airflow_2: bool) -> list[str]:
    """`ignore_files` maps a folder, empty or ending in a slash, to the text of its ignore file."""
    # One in the plugins folder steers the search for plugins, and says nothing of DAGs.
    lines = {folder: _patterns(text) for folder, text in ignore_files.items() if not _IN_PLUGINS.search(folder)}
    if sum(map(len, lines.values())) * max(len(paths), 200) > _MOST_MATCHES:
        raise limits.Refused("The .airflowignore files hold too many patterns for this many files. Shorten them.")
    rules = {folder: list(_rules(own, airflow_2)) for folder, own in lines.items()}

    @cache
    def matches(path: str) -> bool:
        verdict = False
        for folder in ("", *_folders(path.rstrip("/"))):
            for rule in rules.get(folder, ()):
                if rule.pattern.search(path[len(folder) :]):
                    verdict = rule.ignores
        return verdict

    return [path for path in paths if any(map(matches, (*_folders(path), path)))]


def _folders(path: str) -> list[str]:
    return [path[: slash.end()] for slash in re.finditer("/", path)]


def _patterns(text: str) -> list[str]:
    return [pattern for line in text.splitlines() if (pattern := line.partition("#")[0].strip())]


def _rules(lines: list[str], airflow_2: bool) -> Iterator[_Rule]:
    # The syntax is a site setting, regexp by default in Airflow 2 and glob in 3. The patterns usually tell.
    as_regexp = any(map(_ONLY_IN_A_REGEXP.search, lines))
    as_glob = any(map(_ONLY_IN_A_GLOB.search, lines))
    options = re2.Options()
    options.log_errors = False
    options.max_mem = 100_000  # ample for a real pattern, and there may be thousands
    for line in lines:
        try:
            if as_regexp if as_regexp != as_glob else airflow_2:
                yield _Rule(re2.compile(line, options))
                continue
            for glob in GitIgnoreSpec.from_lines([line], backend="simple").patterns:
                if glob.regex is not None:
                    yield _Rule(re2.compile(glob.regex.pattern, options), bool(glob.include))
        except (re2.error, re.error, ValueError):
            continue  # Airflow also passes over a pattern that it cannot compile
