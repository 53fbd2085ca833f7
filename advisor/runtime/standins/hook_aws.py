"""The common uses of the AWS hooks."""

import re
from datetime import datetime
from fnmatch import fnmatchcase
from typing import Any

from botocore.exceptions import ClientError
from prefect_aws import AwsCredentials

from advisor.runtime.aws import aws_client
from advisor.runtime.connections import block_name
from advisor.runtime.s3 import s3_head, s3_location
from advisor.runtime.standins.hook_base import BaseHook


class AwsBaseHook(BaseHook):
    """A boto3 client, from an AwsCredentials block."""

    service = ""

    def __init__(
        self,
        aws_conn_id: str | None = "aws_default",
        verify: bool | str | None = None,
        region_name: str | None = None,
        client_type: str | None = None,
    ) -> None:
        self.aws_conn_id, self.service = aws_conn_id, client_type or self.service
        self.block = block_name(aws_conn_id) if aws_conn_id else None
        given = {"verify": verify, "region_name": region_name}
        self.client_options = {name: value for name, value in given.items() if value is not None}

    def get_conn(self) -> Any:
        return aws_client(self.block, self.service, **self.client_options)

    @property
    def conn(self) -> Any:
        return self.get_conn()


class S3Hook(AwsBaseHook):
    """With no bucket name, a key is a whole s3:// URL."""

    service = "s3"

    @staticmethod
    def parse_s3_url(s3url: str) -> tuple[str, str]:
        return s3_location(None, s3url)

    def locate_key(self, key: str, bucket_name: str | None) -> tuple[str, str]:
        return (bucket_name, key) if bucket_name else s3_location(None, key)

    def head_object(self, key: str, bucket_name: str | None = None) -> Any:
        return s3_head(self.get_conn(), *self.locate_key(key, bucket_name))

    def check_for_key(self, key: str, bucket_name: str | None = None) -> bool:
        return self.head_object(key, bucket_name) is not None

    def check_for_bucket(self, bucket_name: str) -> bool:
        try:
            self.get_conn().head_bucket(Bucket=bucket_name)
        except ClientError:
            return False
        return True

    def listing_of(self, part: str, bucket: str, prefix: str | None, delimiter: str | None, **more: Any) -> list[Any]:
        paginator = self.get_conn().get_paginator("list_objects_v2")
        pages = paginator.paginate(Bucket=bucket, Prefix=prefix or "", Delimiter=delimiter or "", **more)
        return [entry for page in pages for entry in page.get(part, [])]

    def list_keys(
        self,
        bucket_name: str,
        prefix: str | None = None,
        delimiter: str | None = None,
        page_size: int | None = None,
        max_items: int | None = None,
        start_after_key: str | None = None,
        from_datetime: datetime | None = None,
        to_datetime: datetime | None = None,
    ) -> list[str]:
        paging = {"PageSize": page_size, "MaxItems": max_items}
        found = self.listing_of(
            "Contents", bucket_name, prefix, delimiter, PaginationConfig=paging, StartAfter=start_after_key or ""
        )
        return [
            each["Key"]
            for each in found
            if (from_datetime is None or each["LastModified"] > from_datetime)
            and (to_datetime is None or each["LastModified"] <= to_datetime)
        ]

    def list_prefixes(self, bucket_name: str, prefix: str | None = None, delimiter: str | None = None) -> list[str]:
        return [each["Prefix"] for each in self.listing_of("CommonPrefixes", bucket_name, prefix, delimiter)]

    def check_for_prefix(self, prefix: str, delimiter: str, bucket_name: str) -> bool:
        folder = prefix.removesuffix(delimiter) + delimiter
        above = re.sub(rf"\w+[{re.escape(delimiter)}]$", "", folder)
        return folder in self.list_prefixes(bucket_name, above, delimiter)

    def get_file_metadata(self, prefix: str, bucket_name: str) -> list[dict[str, Any]]:
        return self.listing_of("Contents", bucket_name, prefix, None)

    def get_wildcard_key(self, wildcard_key: str, bucket_name: str | None = None, delimiter: str = "") -> Any:
        bucket, pattern = self.locate_key(wildcard_key, bucket_name)
        keys = self.list_keys(bucket, re.split(r"[\[*?]", pattern, maxsplit=1)[0], delimiter)
        return next((self.get_key(key, bucket) for key in keys if fnmatchcase(key, pattern)), None)

    def check_for_wildcard_key(self, wildcard_key: str, bucket_name: str | None = None, delimiter: str = "") -> bool:
        return self.get_wildcard_key(wildcard_key, bucket_name, delimiter) is not None

    def get_bucket(self, bucket_name: str) -> Any:
        credentials: Any = AwsCredentials.load(self.block) if self.block else AwsCredentials()
        settings = credentials.aws_client_parameters.get_params_override() | self.client_options
        return credentials.get_boto3_session().resource("s3", **settings).Bucket(bucket_name)

    def get_key(self, key: str, bucket_name: str | None = None) -> Any:
        bucket, name = self.locate_key(key, bucket_name)
        found = self.get_bucket(bucket).Object(name)
        found.load()
        return found

    def read_key(self, key: str, bucket_name: str | None = None) -> str:
        return str(self.get_key(key, bucket_name).get()["Body"].read(), "utf-8")

    def upload_target(self, key: str, bucket_name: str | None, replace: bool, encrypt: bool) -> dict[str, Any]:
        bucket, name = self.locate_key(key, bucket_name)
        if not replace and self.check_for_key(name, bucket):
            raise ValueError(f"s3://{bucket}/{name} is already there, and `replace` is off")
        return {"Bucket": bucket, "Key": name, **({"ServerSideEncryption": "AES256"} if encrypt else {})}

    def load_bytes(
        self, bytes_data: bytes, key: str, bucket_name: str | None = None, replace: bool = False, encrypt: bool = False
    ) -> None:
        self.get_conn().put_object(Body=bytes_data, **self.upload_target(key, bucket_name, replace, encrypt))

    def load_string(
        self,
        string_data: str,
        key: str,
        bucket_name: str | None = None,
        replace: bool = False,
        encrypt: bool = False,
        encoding: str | None = None,
    ) -> None:
        self.load_bytes(string_data.encode(encoding or "utf-8"), key, bucket_name, replace, encrypt)

    def load_file(
        self, filename: Any, key: str, bucket_name: str | None = None, replace: bool = False, encrypt: bool = False
    ) -> None:
        target = self.upload_target(key, bucket_name, replace, encrypt)
        self.get_conn().upload_file(str(filename), target.pop("Bucket"), target.pop("Key"), ExtraArgs=target)
