"""The real settings, with their data in a temporary folder and jobs run on the spot."""

import atexit
import os
import shutil
import tempfile

os.environ["SENSOR_ADVISOR_DATA"] = folder = tempfile.mkdtemp(prefix="sensor-advisor-")
atexit.register(shutil.rmtree, folder, ignore_errors=True)

from migrations_app.settings import *  # noqa: E402, F403
from migrations_app.settings import DATABASES, HUEY  # noqa: E402

HUEY["immediate"] = True
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
if "sqlite" in DATABASES["default"]["ENGINE"]:
    # A file, so that a live server's threads lock it as they do in production.
    DATABASES["default"]["TEST"] = {"NAME": os.path.join(folder, "test.sqlite3")}
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
    DATABASES["default"]["CONN_MAX_AGE"] = 0
