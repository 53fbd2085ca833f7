"""A project goes out as one file and comes back whole."""

import gzip
import io
import json

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command
from django.urls import reverse
from playwright.sync_api import expect

from advisor.reading import intake
from advisor.sensors import families
from migrations_app.estate import operations as estate
from migrations_app.models import Change, Project, Role, Sensor, Upload
from migrations_app.operations import projects, uploads
from migrations_app.operations.exports import export_files
from migrations_app.operations.history import write_diffs
from migrations_app.operations.results import work_on
from migrations_app.ops import screening
from migrations_app.ops.packing import pack
from migrations_app.ops.unpacking import unpack
from tests.site.browsing import accessibility_faults, follow, sign_in

# For each model that hangs on a project: the fields that a project file carries. See the test below.
CARRIED = {
    "Project": "name target_json created_at",
    "Plan": "name version created_at updated_at",
    "Upload": "version payload file_count created_by created_at state",
    "Sensor": "key since dag_id task_id class_name file line waits_on pattern status mode poke_interval timeout "
    "reasons answers_json stage assignee rationale",
    "Approval": "by at json",
    "Change": "by at kind summary diff",
    "Comment": "by at text",
    "Tick": "step by at",
    "BulkAnswer": "by at summary undone",
    "RunHistory": "filename at json timeline",
}
NOT_AS_THEY_ARE = {
    "Project": "version updated_at browser expires_at deleted_at",
    "Plan": "reading_format engine airflow_json deleted_at deleted_under",
    "Upload": "done total attempts heard_at failure errors_json findings_json modules",
    "Sensor": "stored_dag index position digest version edited_in",
    "Change": "batch before after",  # carried, with this server's ids and digests
    "Tick": "digest",
}
LEFT_OUT = {
    *("Membership", "Invite", "ShareLink"),  # access never travels
    *("Source", "StoredDag", "EarlierDag", "Derived"),  # made again from the source
}


def hanging_on_a_project():
    """Each model with the look-up that leads from it to its project."""
    found = {Project: "pk"}
    for _ in range(len(models := apps.get_models(include_auto_created=True))):
        for model in models:
            for field in model._meta.concrete_fields:
                if field.related_model in found:
                    found.setdefault(model, f"{field.name}__{found[field.related_model]}")
    return found


def comparable(name, value):
    if name == "json":
        return json.loads(value, parse_int=float)
    return value.removesuffix(" (imported)") if value and name.endswith("username") else value


def contents(project):
    """Read from the database, so it does not share the file's mistakes."""
    write_diffs(Change.objects.filter(sensor__plan__project=project))
    rows = {}
    for model, path in hanging_on_a_project().items():
        if names := CARRIED.get(model.__name__, "").split():
            names += ["sensor__key"] * path.startswith("sensor__")
            names = [f"{name}__username" if name in ("by", "created_by", "assignee") else name for name in names]
            found = model.objects.filter(**{path: project.pk}).values_list(*names)
            rows[model.__name__] = sorted(repr(list(map(comparable, names, row))) for row in found)
    return rows


def test_everything_that_hangs_on_a_project_is_carried_or_deliberately_left_out():
    models = {model.__name__: model for model in hanging_on_a_project()}
    assert models.keys() == CARRIED.keys() | LEFT_OUT
    for name, carried in CARRIED.items():
        fields = {field.name for field in models[name]._meta.concrete_fields} - {"id", "project", "plan", "sensor"}
        assert fields == {*carried.split(), *NOT_AS_THEY_ARE.get(name, "").split()}, name


def test_a_project_comes_back_whole(lived_in, outsider):
    file = pack(lived_in)
    copy, notes = unpack(io.BytesIO(file), outsider)
    assert notes == []
    assert json.loads(gzip.decompress(pack(copy))) == json.loads(gzip.decompress(file))
    original = contents(lived_in)
    assert all(original.values()), "The fixture must hold a row of every carried model."
    assert contents(copy) == original
    assert export_files(copy) == export_files(lived_in)
    assert "+" in Change.objects.get(sensor__plan__project=copy, summary="Its source changed.").diff


def test_a_copy_can_be_worked_on(lived_in, outsider, signed_in):
    copy, client = unpack(io.BytesIO(pack(lived_in)), outsider)[0], signed_in(outsider)
    sensor = Sensor.objects.of(copy).get(task_id="wait_for_orders")
    page = client.get(sensor.get_absolute_url()).text
    assert "Approved by owner (imported)" in page and page.count("source changed since") == 1
    assert f'<option value="{sensor.assignee_id}" selected>editor (imported)' in page
    for route in ("project", "waiting", "groups", "report"):
        assert client.get(reverse(route, args=[copy.pk])).status_code == 200
    assert estate.undo(copy.bulk_answers.get(), outsider) == 2
    client.post(reverse("restore_upload", args=[sensor.plan.uploads.get(version=1).pk]))
    assert Sensor.objects.of(copy).present().get(task_id="wait_for_returns").comments.count() == 1
    assert Sensor.objects.of(lived_in).get(task_id="wait_for_orders").stage == "approved"


def test_names_in_a_file_give_nobody_access_and_are_nobodys_account(lived_in, outsider, owner, signed_in):
    copy, _ = unpack(io.BytesIO(pack(lived_in)), outsider)
    assert list(copy.memberships.values_list("user", "role")) == [(outsider.pk, Role.OWNER)]
    assert not copy.share_links.exists() and signed_in(owner).get(copy.get_absolute_url()).status_code == 404
    authors = User.objects.filter(pk__in=Change.objects.filter(sensor__plan__project=copy).values("by"))
    assert {(user.is_active, user.has_usable_password(), user.email) for user in authors} == {(False, False, "")}
    assert b"@example.com" not in gzip.decompress(pack(lived_in))


def test_a_deleted_plan_stays_behind_and_a_running_upload_is_waited_for(lived_in, plan, owner, signed_in):
    projects.set_plan_deleted(plan, True, owner)
    assert b"wait_for_refunds" not in gzip.decompress(pack(lived_in))
    Upload.objects.update(state="reading")
    assert signed_in(owner).get(reverse("project_file", args=[lived_in.pk])).status_code == 409


def test_no_sensors_generated_code_is_taken_for_a_secret_or_a_hostile_file(project, owner, settings):
    examples = [(f"{family.name}.py", io.BytesIO(family.example.encode())) for family in families() if family.example]
    settings.INLINE_FILES = len(examples)
    uploads.start_plan(project, intake.from_streams(examples), owner)
    results = [work.result(work.sensors[0]) for work in work_on(project) if work.sensors]
    assert len(results) > 20
    for result in results:
        screening.check_exportable(result)
    assert [result.flow.filename for result in results if screening.holds_a_secret(result, None)] == []


def test_the_commands_name_what_is_wrong(project, owner, tmp_path):
    file = tmp_path / "file"
    projects.create_project(project.name, owner)
    for arguments, cause in [
        (("export_project", "Other", file), "No project"),
        (("export_project", project.name, file), str(project.pk)),
        (("import_project", file, "--owner", "nobody@example.com"), "No account"),
        (("import_project", file, "--owner", owner.email), "No such file"),
    ]:
        with pytest.raises(CommandError, match=cause):
            call_command(*arguments)


def test_download_and_import_in_the_browser(open_browser, lived_in, outsider, tmp_path):
    page = open_browser()
    sign_in(page, "editor")
    page.goto(reverse("project_settings", args=[lived_in.pk]))
    with page.expect_download() as download:
        page.get_by_role("link", name="Download project file").click()
    download.value.save_as(file := tmp_path / download.value.suggested_filename)
    assert file.name == "warehouse.sensor-advisor"

    page = open_browser()
    sign_in(page, "outsider")
    follow(page.get_by_role("link", name="Import"))
    page.get_by_label("Project file").set_input_files(__file__)
    follow(page.get_by_role("button", name="Import"))
    expect(page.get_by_role("alert")).to_contain_text("not a Sensor Advisor project file")
    assert accessibility_faults(page) == []
    page.get_by_label("Project file").set_input_files(file)
    follow(page.get_by_role("button", name="Import"))
    expect(page.locator("main")).to_contain_text("Warehouse was imported")
    expect(page.locator("main")).to_contain_text("wait_for_refunds")
