import io
import os
import zipfile

import pytest

from advisor import limits
from advisor.limits import Refused
from advisor.reading.intake import from_paste, from_paths, from_streams

DAG = 'with DAG("café") as dag:\n    FileSensor(task_id="wait", filepath="x")\n'


def folder(root, files):
    for path, content in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(content if isinstance(content, bytes) else content.encode())
    return root


def archive(files, method=zipfile.ZIP_DEFLATED):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", method) as target:
        for path, content in files.items():
            target.writestr(path, content)
    return stream


def paths(upload):
    return [file.path for file in upload.files]


def errors(upload):
    return {error.file: error.message for error in upload.errors}


@pytest.fixture(params=["folder", "zip", "sent folder"])
def take(request, tmp_path):
    """The same repository by each way in. Its files are under repo/."""

    def taken(files):
        files = {f"repo/{path}": data if isinstance(data, bytes) else data.encode() for path, data in files.items()}
        if request.param == "folder":
            return from_paths([folder(tmp_path, files)])
        if request.param == "zip":
            return from_streams([("repo.zip", archive(files))])
        return from_streams((path, io.BytesIO(data)) for path, data in files.items())

    return taken


def test_source_templates_and_pins_are_kept_and_litter_is_not(take):
    kept = ["Dockerfile", "dags/a.py", "dags/a.py.py/b.py", "dags/run.sh", "dags/sql/q.sql", "requirements.txt"]
    litter = [
        *("README.md", "logo.png", "dags/._a.py", "__MACOSX/dags/a.py", ".git/hooks/x.py", "dags/__pycache__/a.py"),
        *("myenv/pyvenv.cfg", "myenv/bin/x.py", "lib/site-packages/airflow/x.py", "dags/.ipynb_checkpoints/a.py"),
        *("conda/conda-meta/history", "conda/lib/os.py", "tests/dags/example.py"),
    ]
    upload = take(dict.fromkeys(kept + litter, DAG))
    assert paths(upload) == [f"repo/{path}" for path in kept]
    assert not upload.errors


def test_settings_files_are_kept_where_the_source_may_load_them(take):
    settings = dict.fromkeys(["dags/config/eu.yaml", "tables.json", "package.json", "deploy/chart.yaml"], "{}")
    upload = take(settings | {"dags/a.py": "open(f'config/{region}.yaml'), open('../tables.json')"})
    assert paths(upload) == ["repo/dags/a.py", "repo/dags/config/eu.yaml", "repo/tables.json"]


def test_settings_files_that_nothing_loads_are_passed_over(take):
    assert paths(take({"dags/a.py": "response.json()", "dags/key.json": "{}"})) == ["repo/dags/a.py"]


def test_a_dag_named_like_a_test_is_kept_and_a_test_is_not(take):
    with_callable = f"def test_connection(): ...\n{DAG}"
    files = {
        "dags/test_orders.py": with_callable,
        "dags/tests/smoke.py": DAG,
        "test/dags/orders.py": DAG,
        "dags/orders_test.py": f"import pytest\n{DAG}",
        "dags/test_sensor.py": "def test_it():\n    FileSensor(task_id='x')\n",
    }
    assert paths(take(files)) == ["repo/dags/test_orders.py", "repo/dags/tests/smoke.py", "repo/test/dags/orders.py"]


def test_a_file_that_the_user_names_is_always_taken(tmp_path):
    folder(tmp_path, {"tests/test_it.py": f"import pytest\n{DAG}", "snippet.txt": DAG})
    assert paths(from_paths([tmp_path / "tests/test_it.py", tmp_path / "snippet.txt"])) == ["snippet.txt", "test_it.py"]


@pytest.mark.parametrize(
    "patterns",
    [
        "old/\n*_wip.py  # not yet\n",
        "old\n.*_wip\\.py$\n",
        "old/*\n_wip",
        "**/*.py\n!keep.py\n!old/keep.py\nold/",
        "/old\nsub/a_wip.py\n[\n",
    ],
)
def test_airflowignore_in_either_syntax(take, patterns):
    files = dict.fromkeys(["dags/keep.py", "dags/old/keep.py", "dags/sub/a_wip.py", "old/outside.py"], DAG)
    upload = take(files | {"dags/.airflowignore": patterns, "dags/old/binary.py": b"\0"})
    assert {"repo/dags/old/keep.py", "repo/dags/sub/a_wip.py"} == set(upload.ignored) & set(paths(upload))
    assert len(upload.files) == 4, "an ignored file can still be imported"
    assert not upload.errors
    assert all(".airflowignore" in finding.message for finding in upload.findings) and len(upload.findings) == 2


def test_an_ignore_file_for_plugins_hides_no_sensor(take):
    files = dict.fromkeys(["plugins/waits.py", "dags/plugins/old.py"], DAG)
    upload = take(files | dict.fromkeys(["plugins/.airflowignore", "dags/plugins/.airflowignore"], "*.py"))
    assert upload.ignored == ("repo/dags/plugins/old.py",)


def test_too_many_ignore_patterns_are_refused(take):
    with pytest.raises(Refused, match="too many patterns"):
        take({".airflowignore": "old\n" * 10_001, "a.py": DAG})


def test_a_backtracking_pattern_does_not_hang(take):
    upload = take({".airflowignore": "(a+)+$\n(.*a){30}b", f"{'a' * 200}.py": DAG})
    assert upload.ignored == ()


@pytest.mark.parametrize(
    ("data", "saved_as"),
    [
        (f"#\n{DAG}".encode(), "lf"),
        (f"#\n{DAG}".encode("utf-8-sig"), "bom lf"),
        (f"#\n{DAG}".replace("\n", "\r\n").encode(), "crlf"),
        (f"#\n{DAG}".replace("\n", "\r\n").encode("utf-8-sig"), "bom crlf"),
        (f"#\n{DAG}".replace("\n", "\r").encode(), None),
        (f"# -*- coding: latin-1 -*-\n{DAG}".encode("latin-1"), None),
    ],
)
def test_saved_forms_read_as_python_reads_them(take, data, saved_as):
    [file] = take({"a.py": data}).files
    assert (file.text.splitlines()[1:], file.saved_as) == (DAG.splitlines(), saved_as)


@pytest.mark.parametrize(
    ("data", "cause", "line"),
    [
        (b"\x89PNG\0\0", "binary", None),
        (DAG.encode("utf-16"), "UTF-16", None),
        (b"\n\n" + DAG.encode("latin-1"), "not valid UTF-8", 3),
        (DAG.encode("latin-1"), "not valid UTF-8", 1),
        (b"# coding: klingon\n", "coding line", 1),
        (b"# coding: hex\n", "coding line", 1),
        (b"# coding: punycode\n-aaa", "coding line", 1),
        (b"# coding: unicode_escape\n'\\ud800'", "coding line", 1),
        (b"#" * (limits.SOURCE_BYTES + 1), "2 MB", None),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_unreadable_file_names_its_cause_and_stops_nothing(take, data, cause, line):
    upload = take({"bad.py": data, "good.py": DAG})
    [error] = upload.errors
    assert (error.file, cause in error.message, error.line) == ("repo/bad.py", True, line)
    assert paths(upload) == ["repo/good.py"]


def test_a_data_dump_is_passed_over_without_an_error(take):
    upload = take({"dump.sql": b"-" * (limits.SOURCE_BYTES + 1)})
    assert not upload.errors and "2 MB" in upload.findings[0].message


def test_a_paste_is_normalised():
    assert from_paste("\ufeff" + DAG.replace("\n", "\r\n")).files[0].text == DAG


@pytest.mark.parametrize(("text", "cause"), [(" \n", "empty"), ("a\0", "binary"), ("é" * 1_000_001, "2 MB")], ids=len)
def test_a_bad_paste_is_refused(text, cause):
    with pytest.raises(Refused, match=cause):
        from_paste(text)


def test_an_archive_that_expands_hugely_is_refused():
    bomb = archive({f"{number}.py": b"#" * 2_100_000 for number in range(51)})
    with pytest.raises(Refused, match="100 MB"):
        from_streams([("bomb.zip", bomb)])


def test_too_many_files_are_refused():
    many = archive({f"{number}.py": "" for number in range(limits.UPLOAD_FILES + 1)}, zipfile.ZIP_STORED)
    with pytest.raises(Refused, match="20,000"):
        from_streams([("many.zip", many)])


def test_an_archive_of_countless_entries_is_refused_before_it_is_listed():
    whole = archive({"a.txt": ""}).getvalue()
    entry = whole[whole.index(b"PK\x01\x02") : whole.index(b"PK\x05\x06")]
    with pytest.raises(Refused, match="300,000"):
        from_streams([("many.zip", io.BytesIO(whole.replace(entry, entry * 400_000)))])


def test_too_large_an_upload_is_refused(tmp_path):
    with (tmp_path / "big.zip").open("w+b") as sparse:
        sparse.truncate(limits.UPLOAD_BYTES + 1)
        with pytest.raises(Refused, match="200 MB"):
            from_streams([("big.zip", sparse)])
    with pytest.raises(Refused, match="200 MB"):
        from_paths([tmp_path / "big.zip"])


def test_archive_paths_and_links_that_point_outside_are_not_read():
    link = zipfile.ZipInfo("link.py")
    link.external_attr = 0o120777 << 16
    outside = dict.fromkeys(["../up.py", "/root.py", "C:\\drive.py", "a/../../up2.py"], DAG)
    upload = from_streams([("x.zip", archive(outside | {link: "../target", "dags\\windows.py": DAG}))])
    assert paths(upload) == ["dags/windows.py"]
    assert len(upload.errors) == 5


def test_damaged_archives_name_the_cause():
    whole = archive({"a.py": DAG, "b.py": "b = 1"}, zipfile.ZIP_STORED).getvalue()
    assert "damaged" in errors(from_streams([("x.zip", io.BytesIO(whole[:60]))]))["x.zip"]
    assert "deflate" in errors(from_streams([("x.zip", archive({"a.py": DAG}, zipfile.ZIP_BZIP2))]))["a.py"]
    upload = from_streams([("x.zip", io.BytesIO(whole.replace(b"FileSensor", b"FileSensoR")))])
    assert paths(upload) == ["b.py"] and "damaged" in errors(upload)["a.py"]


def test_links_out_of_a_folder_and_special_files_are_reported(tmp_path):
    root = folder(tmp_path, {"repo/a.py": DAG, "other/private.py": "x = 1"}) / "repo"
    (root / "inside.py").symlink_to(root / "a.py")
    (root / "outside.py").symlink_to(tmp_path / "other/private.py")
    (root / "elsewhere").symlink_to(tmp_path / "other")
    (root / "loop").symlink_to(root)
    (root / "dangling.py").symlink_to(root / "gone.py")
    os.mkfifo(root / "pipe.py")
    upload = from_paths([root])
    assert paths(upload) == ["a.py", "inside.py"]
    assert set(errors(upload)) == {"outside.py", "elsewhere", "dangling.py", "pipe.py"}


def test_a_missing_path_is_an_error_of_its_own(tmp_path):
    assert errors(from_paths([tmp_path / "gone.py"])) == {"gone.py": "No such file or directory."}


def test_paths_are_relative_to_each_source_unless_they_clash(tmp_path):
    folder(tmp_path, {"a/one.py": "", "b/two.py": "", "c/one.py": "c = 1"})
    assert paths(from_paths([tmp_path / "a", tmp_path / "b", tmp_path / "a"])) == ["one.py", "two.py"]
    assert paths(from_paths([tmp_path / "a", tmp_path / "c"])) == ["a/one.py", "c/one.py"]
    assert paths(from_paths([tmp_path / "a/one.py", tmp_path / "c/one.py"])) == ["a/one.py", "c/one.py"]


def test_a_file_named_beside_its_folder_is_read_once(tmp_path):
    folder(tmp_path, {"dags/sub/one.py": DAG})
    assert paths(from_paths([tmp_path / "dags", tmp_path / "dags/sub/one.py"])) == ["sub/one.py"]


def test_two_sent_files_of_one_name_are_both_kept():
    upload = from_streams([("dag.py", io.BytesIO(b"a = 1")), ("dag.py", io.BytesIO(b"b = 1"))])
    assert {file.path: file.text for file in upload.files} == {"dag.py": "a = 1", "dag (2).py": "b = 1"}


def test_a_zip_entry_that_lies_across_two_reads_is_counted(monkeypatch):
    monkeypatch.setattr("advisor.reading.intake_sources._MOST_ENTRIES", 0)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("data", bytes(2**20 - 36))
    assert buffer.getvalue().index(b"PK\x01\x02") == 2**20 - 2

    with pytest.raises(Refused, match="the limit for one zip"):
        from_streams([("dags.zip", buffer)])
