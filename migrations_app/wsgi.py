import gc
import os
import sys

from django.core.wsgi import get_wsgi_application
from django.template.loader import get_template
from django.urls import reverse

from advisor.lifting import reserved_names
from advisor.reading import pool
from advisor.sensors import families
from migrations_app.highlighting import highlight

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "migrations_app.settings")
application = get_wsgi_application()

# The first visitor should not wait for the readers to start, nor for views and templates to load.
pool.warm_up(3)
reverse("home")
for page in ("base", "home", "sensors/sensor", "sensors/guide", "sensors/result"):
    get_template(f"{page}.html")
families()
highlight(" ".join(reserved_names()), "python")
sys.setswitchinterval(0.0005)  # a request waits this long after each query while another one computes
gc.freeze()  # or a full collection walks all of that in the middle of some request
