"""What in one file is conclusive about the Airflow version: a pin, a 3-only import, or something that 3 removed."""

import ast
import re
from bisect import bisect_left
from collections.abc import Iterator, Set

from advisor.model import SourceFile, VersionEvidence

_REQUIREMENT = re.compile(
    r"""(?<![\w/-])apache[-_]airflow(?:-core)?["']?(?:\[[^\]\n]{0,999}\])? ?"""
    r"""(?:= ?(?:\{[^}\n]{0,999}?version ?= ?)?["']|\(|(?=[=~<>]))(?P<specifiers>[-\d=~<>^!.*, a-z]{1,80})""",
    re.IGNORECASE,
)
_SPECIFIER = re.compile(r"(===?|~=|>=|<=|!=|[=~^<>]|) ?(\d{1,3})(?:\.(\d{1,3}))?(?:\.(\d{1,3}))?")
_IMAGE = re.compile(
    r"(?:(?:apache|bitnami|astronomer)/(?:ap-)?airflow:(?:slim-)?|docker-airflow:|/astro-runtime:(?=3\.\d+-)"
    r"|astrocrpublic\.azurecr\.io/runtime:|apache/airflow/constraints-|\bAIRFLOW_VERSION[=: ] ?[\"']?)"
    r"(?P<version>1\.10|[23]\.\d{1,2})\b"
)
_ASTRO_RUNTIME_2 = re.compile(r"/astro-runtime:(?:[4-9]|1[0-3])\.")  # numbered apart from Airflow until 3

_REMOVED_NAMES = (
    r"(?:next_|prev_)?execution_date|prev_execution_date_success|(?:next|prev|yesterday|tomorrow)_ds(?:_nodash)?"
)
_REMOVED_NAME = re.compile(_REMOVED_NAMES)
_REMOVED_IN_TAG = re.compile(rf"(?<![\w.])({_REMOVED_NAMES})\b(?! ?=[^=]| is | ?\| ?d(?:efault)?\b)")
_TAG = re.compile(r"\{#.*?(?:#\}|\Z)|\{[{%](.*?)(?:[}%]\}|\Z)", re.DOTALL)
_QUOTED = re.compile(r"'[^']*'|\"[^\"]*\"")
_SUPPLIED = re.compile(rf"""["']({_REMOVED_NAMES})["']\]? ?(?::|=[^=])|\b({_REMOVED_NAMES})=[^=]""")
_OWN_DAG = re.compile(r"(?:def|class) (DAG|dag)\b")
_CUES = {
    "2": ("schedule_interval", "timetable", "execution_date", "next_ds", "prev_ds", "day_ds", "row_ds", "days_ago"),
    "3": ("sdk", "hitl"),
}
_ONLY_IN_3 = ("airflow.sdk.", "airflow.providers.standard.operators.hitl.")


def in_pins(file: SourceFile) -> Iterator[VersionEvidence]:
    seen = set()
    for number, whole_line in enumerate(file.text.split("\n"), start=1):
        line = whole_line.partition("#")[0][:2000]
        if requirement := _REQUIREMENT.search(line):
            version = _allowed_version(requirement["specifiers"])
        elif image := _IMAGE.search(line):
            version = image["version"]
        else:
            version = "2" if _ASTRO_RUNTIME_2.search(line) else None
        if version and version not in seen:
            seen.add(version)
            yield VersionEvidence(version, f"Airflow {version} is pinned", file.path, number)


def _allowed_version(specifiers: str) -> str | None:
    """The one minor or major release that the specifiers allow."""
    low, high = (1, 10), (3, 999)
    for operator, major, minor, patch in _SPECIFIER.findall(specifiers):
        stated = (int(major), int(minor or 0))
        whole_major = not minor or operator == "^" or (operator == "~=" and not patch)
        if operator in (">", ">="):
            low = max(low, stated)
        elif operator == "<" and not int(patch or 0):
            high = min(high, (stated[0], stated[1] - 1) if stated[1] else (stated[0] - 1, 999))
        elif operator in ("<", "<="):
            high = min(high, stated)
        elif operator != "!=":
            low, high = max(low, stated), min(high, (stated[0], 999) if whole_major else stated)
    if low[0] != high[0] or low > high:
        return None
    return f"{low[0]}.{low[1]}" if low == high or low[0] == 1 else str(low[0])


def in_template(file: SourceFile) -> Iterator[VersionEvidence]:
    if name := _removed_in_template(file.text):
        yield _removed(name, file, None)


def _removed(name: str, file: SourceFile, line: int | None) -> VersionEvidence:
    return VersionEvidence("2", f"Airflow 3 removed {name}", file.path, line)


def _removed_in_template(text: str) -> str | None:
    tags = _QUOTED.sub("", "\n".join(_TAG.findall(text)))
    names = dict.fromkeys(_REMOVED_IN_TAG.findall(tags))
    return next((name for name in names if not re.search(rf"\b(?:set|for) {name}\b|\b{name} is ", tags)), None)


def in_python(file: SourceFile, sought: Set[str]) -> Iterator[VersionEvidence]:
    """At most one piece for each version that is sought. The file must parse."""
    text = file.text
    open_versions = {version for version in sought if any(cue in text for cue in _CUES[version])}
    if not open_versions or not re.search("airflow|Sensor|DAG|Operator", text):
        return
    try:
        tree = ast.parse(text)
    except (SyntaxError, RecursionError, MemoryError):
        tree = _older_syntax(text)
    for evidence in _Search(file).under(tree):
        if evidence.version in open_versions:
            yield evidence
            open_versions.remove(evidence.version)
            if not open_versions:
                return


def _older_syntax(text: str) -> ast.Module:
    """The file without the f-strings and type parameters that this interpreter's own parser may not know."""
    import libcst

    module = libcst.parse_module(text)

    class Older(libcst.CSTTransformer):
        def on_leave(self, original_node: libcst.CSTNode, updated_node: libcst.CSTNode) -> libcst.CSTNode:  # type: ignore[override]
            if isinstance(updated_node, libcst.FormattedString):
                breaks = "\n" * module.code_for_node(original_node).count("\n")
                return libcst.SimpleString(f'""" {breaks}"""')
            if isinstance(updated_node, libcst.TypeAlias):
                return libcst.Pass()
            if isinstance(updated_node, libcst.FunctionDef | libcst.ClassDef):
                return updated_node.with_changes(type_parameters=None)
            return updated_node

    try:
        return ast.parse(module.visit(Older()).code)
    except (SyntaxError, RecursionError, MemoryError, ValueError):
        return ast.Module([], [])


class _Search:
    def __init__(self, file: SourceFile) -> None:
        self.file = file
        cue = re.compile("|".join((*_CUES["2"], *_CUES["3"], "import")))
        self.lines = [number for number, line in enumerate(file.text.split("\n"), start=1) if cue.search(line)]
        self.origins: dict[str, str] = {}
        self.defined = set(_OWN_DAG.findall(file.text))
        hands_over = any(word in file.text for word in ("user_defined_macros", "op_kwargs", ".render("))
        self.supplied = {key or keyword for key, keyword in _SUPPLIED.findall(file.text)} if hands_over else set()

    def under(self, tree: ast.Module) -> Iterator[VersionEvidence]:
        pending: list[tuple[ast.AST, bool]] = [(tree, False)]
        while pending:
            node, guarded = pending.pop()
            if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
                continue  # a docstring
            if isinstance(node, ast.keyword) and (node.arg or "").startswith(("doc", "description")):
                continue
            evidence = self._evidence(node)
            if evidence and not guarded:
                yield evidence
            # Code that serves both versions tries an import, or asks for the version.
            if isinstance(node, ast.If):
                guarded |= bool(re.search("version|airflow|type_checking", ast.unparse(node.test), re.IGNORECASE))
            guarded |= isinstance(node, ast.Try)
            children = [child for child in ast.iter_child_nodes(node) if self._has_cue(child)]
            pending += ((child, guarded) for child in reversed(children))

    def _has_cue(self, node: ast.AST) -> bool:
        if not isinstance(node, ast.stmt | ast.expr | ast.keyword):
            return True
        decorators = getattr(node, "decorator_list", None)
        index = bisect_left(self.lines, (decorators[0] if decorators else node).lineno)
        return index < len(self.lines) and self.lines[index] <= (node.end_lineno or node.lineno)

    def _evidence(self, node: ast.AST) -> VersionEvidence | None:
        match node:
            case ast.Import() | ast.ImportFrom():
                return self._imported(node)
            case ast.Call(func=ast.Name() | ast.Attribute()) if self._is_dag(ast.unparse(node.func)):
                for keyword in node.keywords:
                    if keyword.arg in ("schedule_interval", "timetable"):
                        return _removed(f"the {keyword.arg} argument", self.file, keyword.lineno)
            case ast.Constant(value=str(text)) if "{" in text:
                if (name := _removed_in_template(text)) and name not in self.supplied:
                    return _removed(name, self.file, node.lineno)
            case ast.Subscript(value=ast.Name(id="context" | "kwargs"), slice=ast.Constant(value=str(name))):
                if isinstance(node.ctx, ast.Load) and _REMOVED_NAME.fullmatch(name) and name not in self.supplied:
                    return _removed(name, self.file, node.lineno)
        return None

    def _imported(self, node: ast.Import | ast.ImportFrom) -> VersionEvidence | None:
        package = f"{'.' * node.level}{node.module or ''}." if isinstance(node, ast.ImportFrom) else ""
        origins = {alias.asname or alias.name: package + alias.name for alias in node.names}
        self.origins |= origins
        for origin in origins.values():
            if f"{origin}.".startswith(_ONLY_IN_3):
                return VersionEvidence("3", f"Only Airflow 3 has {origin}", self.file.path, node.lineno)
            if origin == "airflow.utils.dates.days_ago":
                return _removed("days_ago", self.file, node.lineno)
        return None

    def _is_dag(self, dotted_name: str) -> bool:
        first, dot, rest = dotted_name.partition(".")
        if first not in self.origins and dotted_name in ("DAG", "dag"):  # a paste without its imports
            return first not in self.defined
        origin = self.origins.get(first, first) + dot + rest
        return origin.startswith("airflow.") and origin.endswith((".DAG", ".dag"))
