"""AWS clients."""

from typing import Any

from botocore.config import Config
from prefect_aws import AwsCredentials


def aws_client(block: str | None, service: str, **options: Any) -> Any:
    """A new client each time: the block's cached one outlives an assumed role's session."""
    credentials: Any = AwsCredentials.load(block) if block else AwsCredentials()
    settings = credentials.aws_client_parameters.get_params_override() | options
    return credentials.get_boto3_session().client(service, **settings)


def aws_config(settings: dict[str, Any] | None) -> Any:
    return Config(**settings or {})
