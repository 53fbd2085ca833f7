"""Uploads a folder, and applies the offered patch to it with git."""

import subprocess

from advisor.estate.patches import offers, patch
from advisor.model import Target
from advisor.reading import intake, pool


def patch_folder(folder, airflow):
    """Task id -> its offer."""
    upload = intake.from_paths([folder])
    reading = pool.read(upload)
    assert not reading.errors
    found = offers(reading.dags, upload.files, {file.path for file in reading.repaired}, Target(airflow=airflow))
    if diff := patch([offer.edit for offer in found if offer.edit], upload.files):
        applied = subprocess.run(["git", "apply"], input=diff.encode(), cwd=folder, capture_output=True)
        assert applied.returncode == 0, (applied.stderr, diff)
    return {offer.key.rpartition("::")[2]: offer for offer in found}
