"""Installs the project as a user would, and uses it from outside the checkout.

    python -m tests.installing PYTHON...

For each interpreter: a wheel built here, and pip from this repository's git URL (so, its last commit).
"""

import json
import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import requests

from tests.site.served import environment, free_port, wait_for

CHECKOUT = Path(__file__).parents[1]
SENSOR = "FileSensor(task_id='landed', filepath='/in/{{ ds }}.csv', timeout=60)"


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def check(python, source, folder):
    run(python, "-m", "venv", folder / "env")
    run(folder / "env/bin/pip", "install", "--quiet", source)
    [packages] = folder.glob("env/lib/*/site-packages")
    assert not {"templates", "static", "tests"} & {path.name for path in packages.iterdir()}
    program = folder / "env/bin/sensor-advisor"
    [sensor] = json.loads(run(program, "convert", "-", "--json", "--out", "out", input=SENSOR, cwd=folder))["sensors"]
    assert sensor["status"] == "ready"
    assert (folder / "out/flows/landed.py").exists()
    port = free_port()
    command = [program, "serve", "--port", str(port)]
    with subprocess.Popen(command, cwd=folder, env=environment(folder / "data"), stdout=subprocess.DEVNULL) as server:
        try:
            browser, url = requests.Session(), f"http://127.0.0.1:{port}"
            home = wait_for(lambda: browser.get(url).text)
            form = {"source": SENSOR, "csrfmiddlewaretoken": browser.cookies["csrftoken"]}
            result = browser.post(url, data=form).text
            assert "wait_for_landed" in result
            assets = set(re.findall(r'<(?:link|script)[^>]*?(?:href|src)="([^"]+)"', home + result))
            assert any(".css" in asset for asset in assets)
            assert all(asset.startswith("/") and browser.get(url + asset).ok for asset in assets), assets
        finally:
            server.terminate()


def main(pythons):
    with TemporaryDirectory() as built:
        run(Path(sys.executable).with_name("uv"), "build", "--quiet", "--wheel", "--out-dir", built, CHECKOUT)
        sources = {"wheel": next(Path(built).glob("*.whl")), "git URL": f"git+{CHECKOUT.as_uri()}"}
        for python in pythons:
            for name, source in sources.items():
                with TemporaryDirectory() as folder:
                    check(python, source, Path(folder))
                print(f"{run(python, '--version').strip()}, {name}: converts and serves")


if __name__ == "__main__":
    main(sys.argv[1:])
