"""Checks traffic against Fivetran's own OpenAPI definition: `openapi.check(fivetran.requests)`."""

import json
import re

import jsonschema

PLACEHOLDERS = ({"schema"}, {"table"}, {"column"})
# Newer than the definition.
UNDESCRIBED_PATH = re.compile(r"/v1/connections/[^/]+/(sync-history|errors|warnings)")
UNDESCRIBED_FIELDS = {"schedule"}
NULLABLE = {"succeeded_at", "failed_at", "rescheduled_for", "sync_frequency", "connected_by",
            "scope", "last_started_at", "last_ended_at", "group_id"}


def mend(node):
    """Corrects the known defects of the definition, and closes its objects to unknown fields."""
    if isinstance(node, list):
        return [mend(item) for item in node]
    if not isinstance(node, dict):
        return node
    node = {key: mend(value) for key, value in node.items() if key != "example"}
    if node.get("type") == "integer" and "enum" in node:
        node["enum"] = [int(value) for value in node["enum"]]
    if node.get("additionalProperties") == {"type": "object"}:
        node["additionalProperties"] = True  # Java's Object, which is any value
    properties = node.get("properties")
    if not isinstance(properties, dict) or not properties:
        return node
    if set(properties) in PLACEHOLDERS:
        return {"type": "object", "additionalProperties": next(iter(properties.values()))}
    for name in NULLABLE & set(properties):
        properties[name] = {"anyOf": [{"type": "null"}, properties[name]]}
    for name in {"details", "config", "auth"} & set(properties):
        properties[name] = {}  # Their shape depends on the connector's type.
    if "code" not in properties:
        properties.update({name: {} for name in UNDESCRIBED_FIELDS - set(properties)})
        node.setdefault("additionalProperties", False)
    return node


class OpenApi:
    def __init__(self, path):
        self.definition = mend(json.loads(path.read_text()))

    def check(self, requests):
        """Fails unless each Request, and each successful reply, is as the definition says."""
        for request in list(requests):
            if not UNDESCRIBED_PATH.fullmatch(request.path):
                self.check_request(request)
                self.check_reply(request)

    def check_request(self, request):
        operation = self._operation(request)
        parameters = {parameter["name"]: parameter for parameter in operation["parameters"]}
        for name in request.query:
            assert name in parameters, f"{request.target}: no such parameter: {name}"
        accept = parameters["Accept"]["schema"].get("default", "application/json")
        assert request.headers.get("accept") == accept, f"{request.target}: Accept is not {accept}"
        if "requestBody" in operation:
            self._validate(request, request.json, operation["requestBody"])
        else:
            assert not request.json, f"{request.method} {request.target} takes no body"

    def check_reply(self, request):
        if not request.reply or request.reply.status >= 300:
            return
        responses, status = self._operation(request)["responses"], str(request.reply.status)
        assert status in responses, f"{request.method} {request.target} never answers {status}"
        if responses[status].get("content"):
            self._validate(request, request.reply.json, responses[status])

    def _operation(self, request):
        paths = self.definition["paths"]
        for template in sorted(paths, key=lambda template: template.count("{")):
            operation = paths[template].get(request.method.lower())
            if operation and re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", template), request.path):
                return operation
        raise AssertionError(f"no such operation: {request.method} {request.path}")

    def _validate(self, request, value, description):
        schema = {**next(iter(description["content"].values()))["schema"],
                  "components": self.definition["components"]}
        for error in jsonschema.Draft4Validator(schema).iter_errors(value):
            place = "/".join(map(str, error.absolute_path))
            raise AssertionError(f"{request.method} {request.target}: /{place}: {error.message}")
