"""Source in, results out, by the product's own path."""

import io
from pathlib import Path
from textwrap import dedent

from advisor.convert import conversions
from advisor.model import Answers, Target
from advisor.reading import intake, pool

SAMPLES = Path(__file__).parent / "samples"


def read(sources):
    """One source, or file name -> source."""
    files = {"dag.py": sources} if isinstance(sources, str) else sources
    reading = pool.read(intake.from_streams((name, io.BytesIO(dedent(text).encode())) for name, text in files.items()))
    assert not reading.errors
    return reading


def convert(reading, answers=None, **target):
    """`answers` is one set for every sensor, or task id -> answers."""
    by_task = answers if isinstance(answers, dict) else {}
    default = answers if isinstance(answers, Answers) else Answers()
    given = {dag.sensor_key(sensor): by_task.get(sensor.task_id, default) for dag, sensor in reading.sensors()}
    return conversions(reading, given, Target(**target))


def only_sensor(source, answers=None, **target):
    """The assessment and the snippet of the one sensor in this source."""
    [(conversion, key)] = [
        (each, key) for each in convert(read(source), answers, **target) for key in each.plan.sensors
    ]
    return conversion.assess(key), conversion.snippet(key)
