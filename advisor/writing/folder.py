"""Writes an export to a folder without touching anything that a person made or edited."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path

MANIFEST = ".sensor-advisor.json"


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def write_export(files: Mapping[str, str], folder: Path) -> list[str]:
    """Returns the paths that were left alone although the export has other content for them."""
    manifest = folder / MANIFEST
    written: dict[str, str] = json.loads(manifest.read_bytes()) if manifest.exists() else {}
    kept = []
    for name, text in files.items():
        path, content = folder / name, text.encode("utf-8", "backslashreplace")
        present = path.read_bytes() if path.is_file() else None
        ours = present is not None and digest(present) == written.get(name)
        if path.is_symlink() or (path.exists() and not ours):
            kept += [] if present == content else [name]
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        written[name] = digest(content)
    manifest.write_text(json.dumps(written, indent=1, sort_keys=True) + "\n", encoding="utf-8")
    return kept
