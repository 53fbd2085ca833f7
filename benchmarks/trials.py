"""Inputs on either side of each limit, and inputs that ask for endless work."""

import io
import stat
import zipfile
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from advisor import limits

HEADER = """\
import os
from airflow import DAG
from airflow.operators.empty import EmptyOperator
from airflow.sensors.filesystem import FileSensor
"""
OUTSIDE = "outside.py"  # lies beside each input, and must be neither read nor written


class Trial(NamedTuple):
    title: str
    make: Callable[[], str | bytes]  # one file's text, or a zip
    refusal: str | None = None  # words that the answer must hold. Without them it must convert, with no error.
    sensors: int = 1  # how many must come out, if it converts
    history_rows: int = 0
    seconds: float = 15


def dag(setup: str = "", path: str = "'in.csv'", body: str = "") -> str:
    sensor = f"wait = FileSensor(task_id='wait', filepath={path})"
    return f"{HEADER}{setup}\nwith DAG('d', schedule=None):\n    {sensor}\n{body}"


def padded(text: str, size: int) -> str:
    lines, rest = divmod(size - len(text), 100)
    return text + f"#{' note' * 19}   \n" * lines + "\n" * rest


def archive(entries: Iterable[tuple[str | zipfile.ZipInfo, str | bytes]], method: int = zipfile.ZIP_DEFLATED) -> bytes:
    with io.BytesIO() as buffer:
        with zipfile.ZipFile(buffer, "w", method, compresslevel=1) as zipped:
            for name, content in (("dags/main.py", dag()), *entries):
                zipped.writestr(name, content)
        return buffer.getvalue()


def modules(count: int, text: str = "") -> bytes:
    return archive((f"dags/m{number}.py", text or f"N = {number}\n") for number in range(count))


def with_data(size: int) -> bytes:
    return archive([("data.bin", bytes(size))], zipfile.ZIP_STORED)


def expanding(name: str, size: int) -> bytes:
    buffer = io.BytesIO(archive([]))
    with zipfile.ZipFile(buffer, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as zipped, zipped.open(name, "w") as entry:
        for _ in range(size // limits.MEGABYTE):
            entry.write(b"#" * limits.MEGABYTE)
    return buffer.getvalue()


def link(name: str) -> zipfile.ZipInfo:
    entry = zipfile.ZipInfo(name)
    entry.external_attr = (stat.S_IFLNK | 0o777) << 16
    return entry


def import_ring(size: int) -> bytes:
    ring = [(f"dags/m{number}.py", f"from m{(number + 1) % size} import *\n") for number in range(size)]
    return archive([*ring, ("dags/ring.py", dag("from m0 import PATH", "PATH"))])


def doubled_yaml() -> bytes:
    settings = "k0: &k0 [1]\n" + "".join(f"k{n + 1}: &k{n + 1} [*k{n}, *k{n}]\n" for n in range(60))
    loads = dag("import yaml\nSETTINGS = yaml.safe_load(open('dags/settings.yaml'))", "SETTINGS['k60']")
    return archive([("dags/settings.yaml", settings), ("dags/loads.py", loads)])


def chain(tasks: int, kind: str) -> str:
    return dag(body="    wait >> " + " >> ".join(kind.format(number) for number in range(1, tasks)))


def loop(rounds: int) -> str:
    return dag(body=f"    for n in range({rounds}):\n        FileSensor(task_id=f'w{{n}}', filepath=f'{{n}}.csv')\n")


def repeated(tasks: int) -> str:
    body = f"    for n in range({tasks}):\n        FileSensor(task_id=f'w{{n}}', filepath=PATH)\n"
    return dag("PATH = 'a' * 99_000", body=body)


def chained(parts: int) -> str:
    return dag("PATH = " + " + ".join(["os.sep"] * parts), "PATH")


def nested(levels: int) -> str:
    return dag(f"PATH = {'os.path.abspath(' * levels}'in.csv'{')' * levels}", "PATH")


def at_the_limits() -> Iterator[Trial]:
    size, sent, files = limits.SOURCE_BYTES, limits.UPLOAD_BYTES, limits.UPLOAD_FILES
    full = limits.UPLOAD_SOURCE_BYTES // size
    yield Trial("a paste of 2 MB", lambda: padded(dag(), size))
    yield Trial("  a byte more", lambda: padded(dag(), size + 1), "2 MB")
    yield Trial("a zipped file of 2 MB", lambda: modules(1, padded("", size)))
    yield Trial("  a byte more", lambda: modules(1, padded("", size + 1)), "2 MB")
    yield Trial("199.99 MB sent", lambda: with_data(sent - 10_000))
    yield Trial("  past 200 MB", lambda: with_data(sent), "200 MB")
    yield Trial("20,000 source files", lambda: modules(files - 1), seconds=60)
    yield Trial("  one more", lambda: modules(files), "20,000")
    yield Trial("99.99 MB of source", lambda: modules(full, padded("", size - 100)), seconds=60)
    yield Trial("  past 100 MB", lambda: modules(full, padded("", size)), "100 MB")
    yield Trial("2,000 chained parts", lambda: chained(limits.CHAINED_PARTS))
    yield Trial("  one more", lambda: chained(limits.CHAINED_PARTS + 1), "2,000")
    yield Trial("100 nested parts", lambda: nested(limits.NESTED_PARTS))
    yield Trial("  one more", lambda: nested(limits.NESTED_PARTS + 1), "100 levels")
    yield Trial("a loop of 1,000 rounds", lambda: loop(limits.LOOP_ROUNDS), sensors=1001, seconds=60)
    yield Trial("  one more stays a loop", lambda: loop(limits.LOOP_ROUNDS + 1), sensors=2)
    yield Trial("2 million history rows", dag, history_rows=limits.HISTORY_ROWS, seconds=60)
    yield Trial("  one more", dag, "2,000,000", history_rows=limits.HISTORY_ROWS + 1)


def endless() -> Iterator[Trial]:
    yield Trial("100,000 open brackets", lambda: dag(path="(" * 100_000), "100 levels")
    yield Trial("100,000 minus signs", lambda: dag(path="-" * 100_000 + "1"), "2,000")
    yield Trial("100,000 method calls", lambda: dag(path="os.sep" + ".strip()" * 100_000), "2,000")
    yield Trial("1,000 method calls", lambda: dag(path="os.sep" + ".strip()" * 999))
    yield Trial("1,000 conditionals", lambda: dag(path="'a' if os.name else " * 999 + "'b'"))
    yield Trial("1,000 lambdas", lambda: dag(path="lambda: " * 1000 + "'a'"))
    yield Trial("1,000 elifs", lambda: dag("if os.name: P = 0\n" + "elif os.sep: P = 1\n" * 1000, "P"))
    yield Trial("1,000 additions in a loop", lambda: dag("P = os.sep\nfor _ in range(1000): P = P + os.sep", "P"))
    yield Trial("1,000 wrappings in a loop", lambda: dag("P = os.sep\nfor _ in range(1000): P = [P]", "P"))
    for value in ("10**10**10", "'a' * 10**12", "[0] * 10**12", "list(range(10**12))", "f'{1:9999999999}'"):
        yield Trial(value, lambda value=value: dag(path=value))
    yield Trial("a timeout of 10**10**10", lambda: dag(path="'a', timeout=10**10**10, retries=10**400"))
    yield Trial("a timeout of 10**400", lambda: dag(path="'a', timeout=10**400, poke_interval=1e-320"))
    yield Trial("a text doubled 100 times", lambda: dag("P = 'ab'\nfor _ in range(100): P += P", "P"))
    yield Trial("a list doubled 100 times", lambda: dag("P = [1]\nfor _ in range(100): P = [P, P]", "P"))
    yield Trial("a long text in 1,000 tasks", lambda: repeated(1000), "50 MB")
    yield Trial("  in 200 tasks of 100 files", lambda: modules(100, repeated(200)), "500 MB", seconds=60)
    yield Trial("while True", lambda: dag("P = 0\nwhile True: P += 1", "P"))
    yield Trial("a loop of 10**12 rounds", lambda: loop(10**12), sensors=2)
    loops = "for a in range(999):\n for b in range(999):\n  for c in range(999): pass"
    yield Trial("three nested loops", lambda: dag(loops), "400,000 steps")
    factory = "def make(n):\n    EmptyOperator(task_id=f'e{n}')\n    make(n + 1)\n"
    yield Trial("a factory that calls itself", lambda: dag(factory, body="    make(0)"))
    yield Trial("  twice", lambda: dag(f"{factory}    make(-n)", body="    make(0)"), "more than")
    yield Trial("two modules that import each other", lambda: import_ring(2), sensors=2)
    yield Trial("a ring of 1,000 imports", lambda: import_ring(1000), sensors=2)
    yield Trial("Jinja: 10**10**10", lambda: dag(path=repr("{{ 10**10**10 }}{{ 'a' * 10**12 }}")))
    yield Trial("Jinja: 10,000 brackets", lambda: dag(path=repr("{{" + "(" * 10_000 + "1" + ")" * 10_000 + "}}")))
    yield Trial("Jinja: 100,000 tags", lambda: dag(path=repr("{{ ds }}/" * 100_000)))
    doubling = "{% set a = ds %}" + "{% set a = a ~ a %}" * 100 + "{{ a }}"
    yield Trial("Jinja: doubled 100 times", lambda: dag(path=repr(doubling)))
    yield Trial("Jinja: a macro that calls itself", lambda: dag(path="'{% macro m() %}{{ m() }}{% endmacro %}{{m()}}'"))


def archives() -> Iterator[Trial]:
    yield Trial("a zipped file of 1,000 MB", lambda: expanding("dags/huge.py", 1000 * limits.MEGABYTE), "2 MB")
    yield Trial("a zip of 300,001 entries", lambda: archive((f"{n}.txt", "") for n in range(300_000)), "300,000")
    yield Trial("10,001 ignore patterns", lambda: archive([(".airflowignore", "old\n" * 10_001)]), "too many patterns")
    yield Trial("YAML doubled 60 times", doubled_yaml, "400,000 steps")
    yield Trial("a zip in a zip", lambda: archive([("dags/inner.zip", modules(100))]))
    for path in (f"../{OUTSIDE}", f"/{OUTSIDE}", f"dags/../../{OUTSIDE}", f"..\\{OUTSIDE}"):
        yield Trial(f"the zip path {path}", lambda path=path: archive([(path, dag())]), "points outside")
    yield Trial("a link in a zip", lambda: archive([(link("dags/link.py"), f"../{OUTSIDE}")]), "not followed")


def ordinary() -> Iterator[Trial]:
    yield Trial("a chain of 1,000 tasks", lambda: chain(1000, "EmptyOperator(task_id='t{}')"))
    step = "from airflow.decorators import task\n@task\ndef step(value): return value"
    steps = "    path = step('a')\n    for _ in range(998): path = step(path)\n"
    last = "    FileSensor(task_id='last', filepath=path)"
    yield Trial("  that pass a value along", lambda: dag(step, body=steps + last), sensors=2)
    sensor = "FileSensor(task_id='t{0}', filepath='{0}.csv')"
    yield Trial("a chain of 1,000 sensors", lambda: chain(1000, sensor), sensors=1000, seconds=60)


TRIALS = [*at_the_limits(), *endless(), *archives(), *ordinary()]
