"""Holds /openapi.json to the server that gives it. The arguments and the site are those of sdk.py."""

import sys
import time

import jsonschema
import requests

api, key, site = sys.argv[1:]
session = requests.Session()
session.headers["Authorization"] = f"Bearer {key}"
description = session.get(f"{api}/openapi.json").json()
called = set()


def resolved(node):
    if "$ref" not in node:
        return node
    _, _, section, name = node["$ref"].split("/")
    return description["components"][section][name]


def schema_of(part):
    return resolved(part)["content"]["application/json"]["schema"]


def validate(value, schema):
    jsonschema.Draft202012Validator({**schema, "components": description["components"]}).validate(value)


def call(method, path, body=None, job="", **query):
    responses = resolved(description["paths"][path])[method]["responses"]
    response = session.request(method, api + path.format(id=job, name="kb"), json=body, params=query)
    validate(response.json(), schema_of(responses.get(str(response.status_code), responses["default"])))
    if response.ok:
        called.add((method, path))
    return response.json()


def properties(schema):
    parts = [properties(resolved(part)) for part in schema.get("allOf", [])]
    return {name: field for part in [*parts, schema.get("properties", {})] for name, field in part.items()}


def wrong_values(field):
    yield [[]]
    yield from (field[bound] + step for bound, step in (("minimum", -1), ("maximum", 1)) if bound in field)
    if "maxItems" in field:
        yield ["a"] * (field["maxItems"] + 1)


formats = ["markdown", "html", "rawHtml", {"type": "links"}]
bodies = {
    "/v2/scrape": {"url": f"{site}/1", "formats": formats},
    "/v2/map": {"url": site},
    "/v2/crawl": {"url": f"{site}/0", "crawlEntireDomain": True},
    "/v2/batch/scrape": {"urls": [f"{site}/1", f"{site}/gone", "ftp://x"], "formats": formats},
}
for path, body in bodies.items():
    schema = schema_of(description["paths"][path]["post"]["requestBody"])
    validate(body, schema)
    for name, field in properties(schema).items():
        for value in wrong_values(resolved(field)):
            refusal = call("post", path, {**body, name: value})
            assert not refusal["success"] and name.removesuffix("s") in refusal["error"], (path, name, refusal)
    defaults = {name: field["default"] for name, field in properties(schema).items() if "default" in field}
    reply = call("post", path, {**defaults, **body})
    assert reply["success"], reply
    if "id" in reply:
        while call("get", f"{path}/{{id}}", job=reply["id"])["status"] == "scraping":
            time.sleep(0.05)
        call("get", f"{path}/{{id}}/errors", job=reply["id"])
        slow = call("post", path, {"url": f"{site}/slow", "urls": [f"{site}/slow"]})
        call("delete", f"{path}/{{id}}", job=slow["id"])
call("get", "/v2/team/credit-usage")
call("post", "/api/corpora/{name}/runs")
while not call("get", "/api/corpora")["results"][0]["published_at"]:
    time.sleep(0.05)
for route, query in {"search": {"q": "page"}, "documents": {}, "feed": {"consumer": "index"}}.items():
    path = f"/api/corpora/{{name}}/{route}"
    (row,) = call("get", path, **query)["results"]
    for parameter in map(resolved, description["paths"][path]["get"]["parameters"]):
        for value in list(wrong_values(parameter["schema"]))[1:]:
            assert parameter["name"] in call("get", path, **query, **{parameter["name"]: value})["error"]
call("get", "/api/corpora/{name}/document", url=row["url"])
call("post", "/api/corpora/{name}/feed/ack", {"consumer": "index", "run_id": row["run_id"]})

described = {(method, path) for path, item in description["paths"].items() for method in resolved(item)}
assert called == {(method, path) for method, path in described if method != "parameters"}, described - called
