"""The reference page, written from the OpenAPI document. Swagger UI needs inline styles, which the CSP forbids."""

import json
from collections import defaultdict
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from ninja import NinjaAPI
from ninja.openapi.docs import DocsBase

from migrations_app.views.pages import absolute

Schema = dict[str, Any]


class Reference(DocsBase):
    def render_page(self, request: HttpRequest, api: NinjaAPI, **kwargs: Any) -> HttpResponse:
        document = api.get_openapi_schema()
        shapes = Shapes(document["components"]["schemas"])
        topics = defaultdict(list)
        for path, operations in document["paths"].items():
            for method, operation in operations.items():
                topics[operation["tags"][0]].append({"method": method.upper(), "path": path, **shapes.of(operation)})
        return render(request, "api/reference.html", {"topics": dict(topics), "site": absolute(request, "/")})


class Shapes:
    def __init__(self, named: dict[str, Schema]) -> None:
        self.named = named

    def of(self, operation: Schema) -> dict[str, Any]:
        query = [each for each in operation["parameters"] if each["in"] == "query"]
        sent = operation.get("requestBody", {}).get("content", {})
        reply = next(iter(operation["responses"].values())).get("content", {})
        tables = {
            "Query": self.fields({"properties": {each["name"]: each["schema"] for each in query}}),
            f"Body, as {' or '.join(sent)}": self.fields_of(sent),
            "Reply": self.fields_of(reply),
        }
        return {
            "summary": operation["summary"],
            "description": operation.get("description", ""),
            "tables": {title: fields for title, fields in tables.items() if fields},
        }

    def fields_of(self, content: Schema) -> list[dict[str, Any]]:
        return next((self.fields(each["schema"]) for each in content.values()), [])

    def resolved(self, schema: Schema) -> Schema:
        return self.named[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema

    def fields(self, schema: Schema, prefix: str = "") -> list[dict[str, Any]]:
        if "items" in schema:
            return self.fields(schema["items"], f"{prefix.removesuffix('.')}[].")
        schema, fields = self.resolved(schema), []
        for name, field in schema.get("properties", {}).items():
            about = {"required": name in schema.get("required", ()), "description": field.get("description", "")}
            fields += [{"name": prefix + name, "kind": self.kind(field), **about}]
            fields += self.fields(field, f"{prefix}{name}.")
        return fields

    def kind(self, schema: Schema) -> str:
        schema = self.resolved(schema)
        if "anyOf" in schema:
            return " | ".join(map(self.kind, schema["anyOf"]))
        if "enum" in schema:
            return " | ".join(map(json.dumps, schema["enum"]))
        if "items" in schema:
            return f"list of {self.kind(schema['items'])}"
        return str(schema.get("format", schema["type"])).replace("binary", "file")
