from tests.site.ops import sites
from tests.site.ops.sites import Site


def test_a_backup_taken_while_serving_restores_the_site(tmp_path):
    sites.back_up_while_serving_and_restore(Site(tmp_path / "old"), Site(tmp_path / "new"))


def test_a_project_moves_between_two_servers(tmp_path):
    sites.move_a_project_there_and_back(Site(tmp_path / "here"), Site(tmp_path / "there"))
