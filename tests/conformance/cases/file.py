"""FileSensor: the path is always a glob, under the connection's base path."""

from tests.conformance.case import Case, dag, met_late_never

IMPORTS = "from airflow.sensors.filesystem import FileSensor"


def case(name, arguments, files, expect, connections=None, **fields):
    def given(world):
        world.connections |= connections(world) if connections else {}
        for file in files:
            world.folder.put(file)

    source = dag(f'FileSensor(task_id="wait", {arguments}, poke_interval=60, timeout=60)', IMPORTS)
    return Case(name, source, expect, given, proves=("FileSensor",), **fields)


def inbox(world):
    return {"drop_box": {"conn_type": "fs", "extra": {"path": f"{world.folder.path}/inbox"}}}


CASES = [
    *met_late_never("FileSensor", IMPORTS, 'filepath="returns.csv"', lambda world: world.folder.put("returns.csv")),
    case("star", 'filepath="returns_*.csv"', ["returns_7.csv"], "success"),
    case("star-stops-at-a-slash", 'filepath="*.csv"', ["old/returns.csv"], "failed"),
    case("star-misses-dotfiles", 'filepath="*.csv"', [".returns.csv"], "failed"),
    case("brackets-do-not-match-themselves", 'filepath="b[1].csv"', ["b[1].csv"], "failed"),
    case("brackets-are-a-range", 'filepath="b[1-3].csv"', ["b2.csv"], "success"),
    case("double-star-is-one-level", 'filepath="**/r.csv"', ["a/b/r.csv"], "failed"),
    case("double-star-recursive", 'filepath="**/r.csv", recursive=True', ["a/b/r.csv"], "success"),
    case("empty-directory", 'filepath="drop"', ["drop/inner/"], "failed"),
    case("directory-with-a-file-below", 'filepath="drop"', ["drop/inner/r.csv"], "success"),
    case("absolute-path-wins", 'filepath="<FOLDER>/r.csv", fs_conn_id="drop_box"', ["r.csv"], "success", inbox),
    case("under-the-connections-path", 'filepath="r.csv", fs_conn_id="drop_box"', ["inbox/r.csv"], "success", inbox),
    case("beside-the-connections-path", 'filepath="r.csv", fs_conn_id="drop_box"', ["r.csv"], "failed", inbox),
    case("missing-connection", 'filepath="r.csv", fs_conn_id="nowhere"', ["r.csv"], "failed", expect_checks=1),
    case("templated", 'filepath="{{ ds_nodash }}/r.csv"', ["20240310/r.csv"], "success"),
    case("quotes-in-the-name", """filepath="it's \\"{here}\\".csv" """, ['it\'s "{here}".csv'], "success"),
    case("deferrable-met", 'filepath="r.csv", deferrable=True', ["r.csv"], "success"),
    case("deferrable-never", 'filepath="r.csv", deferrable=True', [], "failed", uncounted="deferred"),
]
