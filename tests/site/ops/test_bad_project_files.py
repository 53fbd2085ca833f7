"""A file that this site did not write gets a clear error and changes nothing, or comes in made safe."""

import gzip
import io
import json
import zlib

import pytest
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from django.urls import reverse

from advisor.limits import Refused
from migrations_app.models import Project, Sensor, Upload
from migrations_app.operations.exports import export_files
from migrations_app.ops import project_file, screening
from migrations_app.ops.packing import pack
from migrations_app.ops.unpacking import unpack
from tests.site.samples import ORDERS, zip_of

PLAN = ("project", "plans", 0)
SENSOR = (*PLAN, "sensors", "orders::wait_for_orders")
FILE = (*PLAN, "uploads", -1, "source", "files", 0)
FLOW = (*SENSOR, "approval", "result", "flow")
SECRET = "c0rrect-h0rse-battery"


def edited(file, *edits):
    """Each edit is a path into the document, then a value or a function of the old one."""
    document = json.loads(gzip.decompress(file))
    for *path, last, value in edits:
        place = document
        for step in path:
            place = place[step]
        place[last] = value(place[last]) if callable(value) else value
    return gzip.compress(json.dumps(document).encode())


def imported(file, user):
    project, notes = unpack(io.BytesIO(file), user)
    return project, " ".join(notes), Sensor.objects.of(project).filter(key=SENSOR[-1]).first()


def everything_stored():
    rows = [list(model.objects.values()) for model in apps.get_models() if model.__name__ != "Session"]
    return repr([rows, [zlib.decompress(upload.payload) for upload in Upload.objects.all()]])


def test_a_bad_file_is_refused_with_its_cause_and_changes_nothing(lived_in, outsider, signed_in):
    good, client = pack(lived_in), signed_in(outsider)
    cases = [
        (b"", "not a Sensor Advisor"),
        (zip_of({"orders.py": ORDERS}), "not a Sensor Advisor"),
        (gzip.compress(b"\xff not JSON"), "not a Sensor Advisor"),
        (gzip.compress(b'{"project":' + b"[" * 200_000), "not a Sensor Advisor"),
        (edited(good, ("format", "other")), "not a Sensor Advisor"),
        (edited(good, ("version", 2), ("project", "of another shape")), "newer Sensor Advisor"),
        (good[:-20], "cut short"),
        (good[:500] + bytes([good[500] ^ 1]) + good[501:], "altered"),
        (edited(good, ("project", "name", "a\0b")), "$.name"),
        (edited(good, ("project", "settings", "airflow", "two")), "Airflow version"),
        (edited(good, ("project", "settings", "repository", "https://me:pw@example.com/r")), "credentials"),
        (edited(good, ("project", "run_history", "history", "last", 0)), "run history"),
        (edited(good, ("project", "run_history", "timeline", "AAAA")), "run history"),
        (edited(good, ("project", "plans", lambda plans: plans[1:] * 1_001)), "1,000 plans"),
        (edited(good, (*PLAN, "uploads", [])), "uploads"),
        (edited(good, (*PLAN, "version", 1)), "more uploads than versions"),
        (edited(good, (*FILE, "path", "../../orders.py")), "not a path inside"),
        (edited(good, (*FILE, "text", "#" * 5_000_000)), "limit"),
        (edited(good, (*SENSOR, "stage", "blessed")), "blessed"),
        (edited(good, (*SENSOR, "line", 2**70)), "line"),
        (edited(good, (*SENSOR, "answers", "typical_wait", 1e300)), "typical wait"),
        (edited(good, (*SENSOR, "comments", lambda old: [{**old[0], "by": str(n)} for n in range(5_001)])), "people"),
        (edited(good, (*SENSOR, "comments", 0, "at", "0001-01-01T00:00:00+14:00")), "date"),
        (edited(good, (*FLOW, "filename", "../../.bashrc")), "file name"),
        (edited(good, (*FLOW, "prefect_yaml", "deployments: 3")), "prefect.yaml"),
        (edited(good, (*FLOW, "prefect_yaml", "a: &a {b: 1}\ndeployments: [{<<: [*a, *a]}]")), "prefect.yaml"),
    ]
    before = everything_stored()
    for content, cause in cases:
        reply = client.post(reverse("import_project"), {"file": SimpleUploadedFile("file", content)})
        assert reply.status_code == 400 and cause in str(reply.context["problem"]), cause
        assert everything_stored() == before, cause


def test_a_file_that_unpacks_past_the_limit_is_refused_and_never_written(lived_in, outsider, monkeypatch):
    file = pack(lived_in)
    monkeypatch.setattr(project_file, "UNPACKED_BYTES", 2 * len(file))
    with pytest.raises(Refused, match="limit"):
        unpack(io.BytesIO(file), outsider)
    with pytest.raises(Refused, match="too large"):
        pack(lived_in)


def test_an_import_is_unseen_until_it_is_whole_and_a_fault_takes_it_back(lived_in, outsider, monkeypatch):
    def fail(texts):
        assert (Project.objects.count(), outsider.memberships.count()) == (3, 1)
        raise MemoryError

    file, sensors = pack(lived_in), Sensor.objects.count()
    monkeypatch.setattr(screening, "masked_texts", fail)
    with pytest.raises(MemoryError):
        unpack(io.BytesIO(file), outsider)
    assert (Project.objects.count(), Sensor.objects.count()) == (2, sensors)


def test_a_secret_is_stored_from_no_part_of_a_file(lived_in, outsider):
    good = pack(lived_in)

    def with_password(text):
        return f'{text}\npassword = "{SECRET}"\n'

    def unnamed(text):
        return f'{text}\nconnect("{SECRET}")\n'

    cases = [
        ([(*FILE, "text", with_password)], "now masked", "approved"),
        ([(*PLAN, "uploads", 0, "source", "files", 0, "text", with_password)], "now masked", "approved"),
        ([(*SENSOR, "changes", 0, "diff", with_password(""))], "", "approved"),
        ([(*FLOW, "code", with_password)], "withdrawn", "in_review"),
        (
            [(*FILE, "text", with_password), (*FLOW, "code", unnamed), (*SENSOR, "changes", 0, "diff", unnamed(""))],
            "withdrawn",
            "in_review",
        ),
    ]
    for edits, note, stage in cases:
        with transaction.atomic():
            _, notes, sensor = imported(edited(good, *edits), outsider)
            assert SECRET not in everything_stored(), edits
            assert note in notes and sensor.stage == stage, edits
            transaction.set_rollback(True)


def test_approved_code_from_another_engine_stays_frozen_and_is_pointed_out(lived_in, outsider, signed_in):
    file = edited(pack(lived_in), (*FLOW, "code", lambda code: code + "print('from elsewhere')\n"))
    project, notes, sensor = imported(file, outsider)
    assert "not what this server writes" in notes
    assert "from elsewhere" in export_files(project)["flows/orders.py"]
    assert "from elsewhere" in signed_in(outsider).get(reverse("history", args=[sensor.pk])).text


def test_an_approval_cannot_take_another_flows_file_or_stand_without_code(lived_in, outsider):
    good = pack(lived_in)
    for edit in ((*FLOW, "filename", "report.py"), (*SENSOR, "approval", None)):
        project, notes, sensor = imported(edited(good, edit), outsider)
        assert sensor.stage == "in_review" and "withdrawn" in notes
        assert export_files(project)["flows/report.py"] == export_files(lived_in)["flows/report.py"]


def test_a_files_claim_about_a_sensor_does_not_outweigh_its_source(lived_in, outsider):
    refunds = (*PLAN, "sensors", "orders::wait_for_refunds")
    project, _, _ = imported(edited(pack(lived_in), (*refunds, "status", "manual"), (*refunds, "line", 1)), outsider)
    columns = Sensor.objects.filter(key=refunds[-1]).values_list("status", "line")
    assert columns.get(plan__project=project) == columns.get(plan__project=lived_in)


def test_a_sensor_that_this_server_does_not_find_keeps_what_people_entered(lived_in, outsider):
    file = edited(pack(lived_in), (*FILE, "text", lambda text: text.replace("wait_for_orders", "wait_for_sales")))
    _, notes, sensor = imported(file, outsider)
    assert "kept as removed: 1" in notes
    assert (sensor.since, sensor.rationale, sensor.comments.count()) == ("removed", "Tried on staging.", 1)
