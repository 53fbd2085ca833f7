"""Tells a changed DAG or sensor from one that has only moved."""

import hashlib
import re
from collections.abc import Iterator

import msgspec

from advisor.model import Dag

# Inside a JSON string a quote is escaped, so these match fields only.
_FILE = re.compile(rb'"file":("[^"\\]*(?:\\.[^"\\]*)*")')
_PLACE = re.compile(rb'"(?:end_)?line":\d+|' + _FILE.pattern)
_NAMES = re.compile(rb'"names":\[([^\]]*)\]')


def digest(json: bytes) -> str:
    return hashlib.sha256(_PLACE.sub(b"", json)).hexdigest()


def files_named(json: bytes) -> set[str]:
    return {msgspec.json.decode(path, type=str) for path in set(_FILE.findall(json))}


def sensor_digests(dag: Dag) -> Iterator[str]:
    """Of each sensor's call, the definitions that it reaches, and its DAG's own arguments."""
    definitions = {definition.name: definition for definition in dag.definitions}
    # default_args counts where it reaches the sensor.
    around = digest(msgspec.json.encode({k: v for k, v in dag.arguments.items() if k != "default_args"})).encode()
    for task in dag.sensors:
        json = msgspec.json.encode(task)
        wanted = [name.strip('"') for names in _NAMES.findall(json) for name in names.decode().split(",")]
        wanted += [task.custom.name] if task.custom else []
        reached = {}
        while wanted:
            if (name := wanted.pop()) in definitions and name not in reached:
                reached[name] = definitions[name].code
                wanted += definitions[name].names
        yield digest(json + msgspec.json.encode(reached, order="sorted") + around)
