"""Django's commands. An installed copy has no manage.py, and runs `python -m migrations_app` instead."""

import os

from django.core.management import execute_from_command_line


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "migrations_app.settings")
    execute_from_command_line()


if __name__ == "__main__":
    main()
