"""Users' text as names in Python, YAML and Prefect."""

import builtins
import keyword
import re
import unicodedata


def identifier(text: str, fallback: str = "task") -> str:
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    name = re.sub(r"\W+", "_", plain).strip("_").lower()[:100] or fallback
    return f"{fallback}_{name}" if name[0].isdigit() else name


def unused_name(name: str, taken: set[str], suffix: str) -> str:
    """`name`, or the first free one like it, which is then taken."""
    candidate, count = name, 0
    while candidate in taken or keyword.iskeyword(candidate) or hasattr(builtins, candidate):
        count += 1
        candidate = f"{name}_{suffix}{f'_{count}' if count > 1 else ''}"
    taken.add(candidate)
    return candidate


def prefect_name(text: str) -> str:
    """An Airflow id as it is. Any other character could be a placeholder or a path to Prefect."""
    return re.sub(r"[^\w.-]", "_", text)[:250] or "_"


def block_slug(conn_id: str) -> str:
    return re.sub(r"[^a-z0-9]", "-", conn_id.lower())


def variable_slug(key: str) -> str:
    return re.sub(r"[^a-z0-9_-]", "_", key.lower())


def as_comment(text: str) -> list[str]:
    lines = [re.sub(r"[\x00-\x08\x0e-\x1f\x7f]", " ", line) for line in text.splitlines()]
    return [f"# {line}".rstrip() for line in lines]
