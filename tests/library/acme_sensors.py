"""A third party's sensor, which is installed and not uploaded. Only Airflow's environments import this."""

from pathlib import Path

from airflow.exceptions import AirflowFailException, AirflowSkipException
from airflow.sensors.base import BaseSensorOperator


class AcmeVerdictSensor(BaseSensorOperator):
    template_fields = ("path",)

    def __init__(self, *, path, region="none", **kwargs):
        super().__init__(**kwargs)
        self.path, self.region = path, region

    def execute(self, context):
        super().execute(context)
        return [self.region, context["ds"]]

    def poke(self, context):
        verdict = Path(self.path).read_text() if Path(self.path).exists() else ""
        if error := {"skip": AirflowSkipException, "fail": AirflowFailException, "error": OSError}.get(verdict):
            raise error(verdict)
        return verdict == "go"
