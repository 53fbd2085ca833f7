"""Two web processes and two workers that share only the database. One of each is killed in mid-upload."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psycopg
import pytest
import requests

from tests.site.ops.postgres.cluster import new_database
from tests.site.ops.sites import Person, Site
from tests.site.samples import ORDERS, REPORT, repository, zip_of
from tests.site.served import wait_for

SHARED = {"SECRET_KEY": "the same on every machine", "JOB_SILENCE": 15}


def test_nothing_acknowledged_is_lost_and_the_job_ends(tmp_path, server):
    database = new_database(server)
    machines = {
        name: Site(tmp_path / name, f"{database}?application_name={name}", **SHARED)
        for name in ("doomed", "surviving", "worker1", "worker2")
    }
    doomed, surviving, *workers = machines.values()
    with ExitStack() as stack:
        background = stack.enter_context(ThreadPoolExecutor())
        for web in (doomed, surviving):  # together, so both meet the empty database
            stack.enter_context(web.serving())
        surviving.wait()
        person = Person(doomed)
        for worker in workers:
            stack.enter_context(worker.working())
        watcher = stack.enter_context(psycopg.connect(database, autocommit=True))

        def names(condition):
            return {
                name for (name,) in watcher.execute(f"SELECT application_name FROM pg_stat_activity WHERE {condition}")
            }

        def half_way():
            return names("wait_event_type = 'Lock' AND query LIKE '%migrations_app_source%'")

        wait_for(lambda: machines.keys() <= names("true"), 300)
        project, other = person.reviewed_project(doomed), person.new_project(doomed, "Other")
        [plan] = person.get(doomed, project)["plans"]

        # An upload writes its DAGs and sensors, and then its sources. This holds it between the two.
        with psycopg.connect(database) as gate:
            gate.execute("LOCK TABLE migrations_app_source IN EXCLUSIVE MODE")
            files = {"files": ("repo.zip", zip_of({"pasted.py": ORDERS, **repository(45)}))}
            job = person.call(doomed, "POST", f"/plans/{plan['id']}/uploads", files=files)
            assert job.status_code == 202
            [reader] = wait_for(half_way, 300)
            unacknowledged = background.submit(person.call, doomed, "POST", f"{other}/plans", json={"source": REPORT})
            wait_for(lambda: half_way() == {reader, "doomed"})
            machines[reader].kill()
            doomed.kill()
        with pytest.raises(requests.ConnectionError):
            unacknowledged.result()

        def ended():
            status = person.get(surviving, f"/uploads/{job.json()['id']}")
            return status if status["state"] in ("done", "failed") else None

        status = wait_for(ended, 300)
        assert (status["state"], status["version"]) == ("done", 2), status
        assert status["sensors"] == {"same": 2, "new": 90, "changed": 0, "removed": 0}
        attempts = watcher.execute("SELECT attempts FROM migrations_app_upload WHERE id = %s", [status["id"]])
        assert attempts.fetchone()[0] > 1
        person.sees_the_review(surviving, project)
        assert person.get(surviving, other)["plans"] == []
        assert person.call(surviving, "POST", f"{other}/plans", json={"source": REPORT}).status_code == 201
    assert [path for machine in machines.values() for path in machine.data.rglob("*")] == []
