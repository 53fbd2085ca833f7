import os

from django.core.wsgi import get_wsgi_application
from django.template.loader import get_template
from django.urls import reverse

from advisor.reading import pool

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "migrations_app.settings")
application = get_wsgi_application()

# The first visitor should not wait for the readers to start, nor for views and templates to load.
pool.warm_up(3)
reverse("home")
get_template("sensors/sensor.html")
