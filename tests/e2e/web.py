"""`muster web` beside a cluster, and a client that holds each answer to the OpenAPI file."""

import contextlib
import http.client
import json
import re
from urllib.parse import urlsplit

import jsonschema

from cluster import DISASTER, ROOT

OPENAPI = json.loads((ROOT / "src/web/pages/openapi.json").read_text())


def check_against_openapi(method, path, status, document):
    operation = next((operations.get(method.lower()) for pattern, operations
                      in OPENAPI["paths"].items()
                      if re.fullmatch(pattern.replace("{name}", "[^/]+"), path)), None)
    response = (operation["responses"][str(status)] if status < 400
                else OPENAPI["components"]["responses"]["refusal"])
    if "$ref" in response:
        response = OPENAPI["components"]["responses"][response["$ref"].rpartition("/")[2]]
    schema = response["content"]["application/json"]["schema"]
    jsonschema.validate(document, {**schema, "components": OPENAPI["components"]})


class Web:
    def __init__(self, link):
        self.link = link
        self.address = urlsplit(link).netloc
        self.token = link.partition("#token=")[2]

    def fetch(self, method, path, body=None, **headers):
        with contextlib.closing(http.client.HTTPConnection(self.address, timeout=60)) as link:
            link.request(method, path, body,
                         {name.replace("_", "-"): value for name, value in headers.items()})
            response = link.getresponse()
            return response, response.read()

    def attempt(self, method, path, content=None, token=None, **headers):
        response, body = self.fetch(method, f"/api/v1{path}", content and json.dumps(content),
                                    Authorization=f"Bearer {token or self.token}", **headers)
        if response.getheader("Content-Type") != "application/json":
            return response.status, body
        check_against_openapi(method, path.partition("?")[0], response.status, json.loads(body))
        return response.status, json.loads(body)

    def call(self, *arguments, **how):
        status, document = self.attempt(*arguments, **how)
        assert status < 300, document
        return document

    def refusal(self, *arguments, **how):
        status, document = self.attempt(*arguments, **how)
        return status, document.get("error")


@contextlib.contextmanager
def serving(cluster, *options, **variables):
    with cluster.start("muster", "web", "--listen", "127.0.0.1:0", *options,
                       **variables) as process:
        line = process.stdout.readline()
        assert line, process.stderr.read()
        yield Web(line.split()[-1])
        process.terminate()
        assert not DISASTER.search(complaints := process.communicate()[1]), complaints
        assert process.returncode == 0
