"""The template files that a DAG can reach."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Mapping

from advisor.model import Value


class Templates(Mapping[str, str]):
    """By the name that a template field gives: beside the DAG's file, or else along its template_searchpath."""

    def __init__(self, texts: Mapping[str, str], dag_file: str, search_path: Value | None) -> None:
        self._texts, self._folder = texts, posixpath.dirname(dag_file)
        folders = () if search_path is None else search_path.items if search_path.kind == "list" else (search_path,)
        # Search paths are those of the Airflow host, so only their last names can match the upload.
        self._searched = {re.split(r"[^\w.-]+", re.sub(r"\W+$", "", each.code))[-1] for each in folders}

    def __getitem__(self, name: str) -> str:
        ending = "/" + posixpath.normpath(name).lstrip("/")
        if (beside := posixpath.normpath(self._folder + ending).lstrip("/")) in self._texts:
            return self._texts[beside]
        matches = [path for path in self._texts if f"/{path}".endswith(ending)] if self._searched else []
        if len(matches) > 1:
            matches = [path for path in matches if posixpath.basename(path.removesuffix(ending)) in self._searched]
        if len(matches) != 1:
            raise KeyError(name)
        return self._texts[matches[0]]

    def __iter__(self) -> Iterator[str]:
        prefix = f"{self._folder}/".lstrip("/")
        return (path.removeprefix(prefix) for path in self._texts if path.startswith(prefix))

    def __len__(self) -> int:
        return sum(1 for _ in self)
