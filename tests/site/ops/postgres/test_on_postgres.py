from tests.site.ops import sites
from tests.site.ops.postgres.cluster import new_database
from tests.site.ops.sites import Site


def test_a_backup_taken_while_serving_restores_the_site(tmp_path, server):
    old, new = (Site(tmp_path / name, new_database(server)) for name in ("old", "new"))
    sites.back_up_while_serving_and_restore(old, new)
    assert "project file" in Site(tmp_path / "sqlite").manage("restore", old.folder / "backup.zip", expect=1)


def test_a_project_moves_from_sqlite_to_postgresql_and_back(tmp_path, server):
    sites.move_a_project_there_and_back(Site(tmp_path / "here"), Site(tmp_path / "there", new_database(server)))
