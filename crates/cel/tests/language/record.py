#!/usr/bin/env python3
"""Rewrites the answers in the .txt files beside it with those of a real API server.

Usage: record.py KUBECONFIG FILE...

The other versions' answers stay. A line that not all versions give begins with those that do, as in `@35..36`.

Each expression becomes a rule of a CRD. Its value shows in the error of a lookup that fails, its estimated
cost in the factor by which a padded rule exceeds the budget, and its actual cost in how much padding it
takes to reach the limit of one call.
"""

import base64
import http.client
import json
import re
import ssl
import sys
import tempfile
import time
from itertools import groupby
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import yaml

FIXTURE = yaml.safe_load(Path(__file__).with_name("fixture.yaml").read_text())
MINORS = [34, 35, 36, 37]
GROUP = "language.cel.example.com"
CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
# The estimate takes a map's keys for empty, so that the costly part of this does not count towards it.
BURN = "self.burn.all(k, k.contains(k)) && self.fine.startsWith(self.fine)"
BURNT = 1_000_000 - 998 * 998 - 12
PADDING = {
    "burn": {"type": "object", "maxProperties": 1, "additionalProperties": {"type": "integer"}},
    "fine": {"type": "string"},
    "pad": {"type": "array", "maxItems": 999_998, "items": {"type": "integer"}},
}


class Server:
    def __init__(self, kubeconfig: str) -> None:
        config = yaml.safe_load(Path(kubeconfig).read_text())
        cluster, user = config["clusters"][0]["cluster"], config["users"][0]["user"]
        tls = ssl.create_default_context(
            cadata=base64.b64decode(cluster["certificate-authority-data"]).decode()
        )
        self.headers = {"Content-Type": "application/json"}
        if "token" in user:
            self.headers["Authorization"] = "Bearer " + user["token"]
        else:
            with tempfile.NamedTemporaryFile(buffering=0) as pem:
                for part in ("client-certificate-data", "client-key-data"):
                    pem.write(base64.b64decode(user[part]) + b"\n")
                tls.load_cert_chain(pem.name)
        self.connection = http.client.HTTPSConnection(urlsplit(cluster["server"]).netloc, context=tls)

    def send(self, method: str, path: str, body: Any = None) -> Any:
        self.connection.request(method, path, body and json.dumps(body), self.headers)
        response = self.connection.getresponse()
        text = response.read()
        return {"code": 404} if response.status == 404 else json.loads(text)

    def causes(self, path: str, body: Any) -> list[Any]:
        """Why a create would be refused. A new CRD takes a moment to be served."""
        while (answer := self.send("POST", path + "?dryRun=All", body)).get("code") == 404:
            time.sleep(0.1)
        return [] if answer["kind"] != "Status" else answer["details"]["causes"]


def shown(expression: str) -> str:
    return f"{{'': true}}['%s'.format([[dyn({expression})]])]"


def node(rules: list[str]) -> Any:
    properties = FIXTURE["schema"]["properties"] | PADDING
    return {
        "type": "object",
        "properties": properties,
        "x-kubernetes-validations": [{"rule": r} for r in rules],
    }


def definition(plural: str, properties: Any) -> Any:
    schema = {"openAPIV3Schema": {"type": "object", "properties": properties}}
    return {
        "metadata": {"name": f"{plural}.{GROUP}"},
        "spec": {
            "group": GROUP,
            "scope": "Cluster",
            "names": {"plural": plural, "kind": plural.title()},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        },
    }


def complaints(server: Server, schema: Any) -> dict[int, str]:
    """By the number of the rule."""
    causes = server.causes(CRDS, definition("probes", {"spec": schema}))
    found = [(re.search(r"validations\[(\d+)\]", cause["field"]), cause["message"]) for cause in causes]
    return {int(number[1]): text for number, text in found if number and "contributed to" not in text}


def refusals(server: Server, expressions: list[str]) -> dict[int, str]:
    refused: dict[int, str] = {}
    for rules in (expressions, [shown(expression) for expression in expressions]):
        for number, message in complaints(server, node(rules)).items():
            if found := re.search(r"(compilation|instantiation) failed: (.*)", message, re.DOTALL):
                lines = [line for line in found[2].split("\n") if not line.startswith(" | ")]
                refused[number] = refused.get(number) or "\n".join(lines).replace("ERROR: <input>:", "")
    return {number: "refused: " + text for number, text in refused.items()}


def estimates(server: Server, expressions: list[str]) -> list[str]:
    rules = [f"1 in self.pad || {shown(expression)}" for expression in expressions]
    found = complaints(server, {"type": "array", "maxItems": 10, "items": node(rules)})
    factors = [re.search(r"factor of 1\.(\d{6})x", found[number]) for number in range(len(rules))]
    return [str(int(factor[1])) if factor else "large" for factor in factors]


def run(server: Server, plural: str, field: str, fine: int | None) -> str:
    value = FIXTURE["self"] | {
        "burn": {} if fine is None else {"x" * 9980: 0},
        "fine": "x" * 10 * (fine or 0),
    }
    body = {"apiVersion": f"{GROUP}/v1", "kind": plural.title(), "metadata": {"name": "a"}, field: value}
    return str(server.causes(f"/apis/{GROUP}/v1/{plural}", body)[0]["message"])


def evaluate(server: Server, plural: str, field: str, estimate: int) -> str:
    message = run(server, plural, field, None).removeprefix('Invalid value: "object": ')
    message = re.sub(
        r"^'(.*)': (call arguments did not|no further).*| evaluating rule: .*",
        r"\1",
        message,
        flags=re.DOTALL,
    )
    value = re.fullmatch(r"no such key: \[(.*)\]", message, re.DOTALL)

    def fits(cost: int) -> bool:
        return "cost limit exceeded" not in run(server, plural, field, BURNT - cost)

    low, high = 0, min(estimate, 64)
    while high < BURNT and not fits(high):
        low, high = high + 1, min(high * 2, BURNT)
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if fits(middle) else (middle + 1, high)
    return f"{'= ' + value[1] if value else 'error: ' + message}\nestimate {estimate}, cost {low if low < BURNT else 'large'}"


def answers(server: Server, expressions: list[str]) -> dict[str, str]:
    found = {expressions[number]: text for number, text in refusals(server, expressions).items()}
    valid = [expression for expression in expressions if expression not in found]
    costs = dict(zip(valid, estimates(server, valid)))
    found |= {expression: "estimate large" for expression in valid if costs[expression] == "large"}
    cheap = {f"r{number}": expression for number, expression in enumerate(valid) if expression not in found}
    plural = f"probe{time.time_ns()}"
    server.send(
        "POST", CRDS, definition(plural, {f: node([f"{BURN} && {shown(e)}"]) for f, e in cheap.items()})
    )
    try:
        return found | {e: evaluate(server, plural, field, int(costs[e])) for field, e in cheap.items()}
    finally:
        server.send("DELETE", f"{CRDS}/{plural}.{GROUP}")


def recorded(file: Path) -> list[tuple[str, dict[int, list[str]]]]:
    """Each expression or heading, with the lines of its answer by minor version."""
    entries: list[tuple[str, dict[int, list[str]]]] = []
    for line in file.read_text().splitlines():
        answer = re.fullmatch(r"(?:@(\d*)\.\.(\d*) )?    (.*)", line)
        if not answer:
            entries.append((line, {minor: [] for minor in MINORS}))
            continue
        for minor in range(int(answer[1] or MINORS[0]), int(answer[2] or MINORS[-1]) + 1):
            entries[-1][1][minor].append(answer[3])
    return entries


def marked(answer: dict[int, list[str]]) -> str:
    text = ""
    for number in range(max(map(len, answer.values()))):
        line_of = {minor: answer[minor][number : number + 1] for minor in MINORS}
        for lines, run in groupby(MINORS, line_of.__getitem__):
            minors = list(run)
            first = "" if minors[0] == MINORS[0] else minors[0]
            last = "" if minors[-1] == MINORS[-1] else minors[-1]
            mark = "" if minors == MINORS else f"@{first}..{last} "
            text += "".join(f"{mark}    {line}\n" for line in lines)
    return text


def main(kubeconfig: str, *files: str) -> None:
    server = Server(kubeconfig)
    minor = int(server.send("GET", "/version")["minor"])
    for file in map(Path, files):
        entries = recorded(file)
        found = answers(server, [line for line, _ in entries if line and not line.startswith("# ")])
        for line, answer in entries:
            if line in found:
                # The real server names the type of `self` after the nanosecond.
                answer[minor] = re.sub(r"selfType\d+", "selfType0", found[line]).split("\n")
        file.write_text("".join(f"{line}\n{marked(answer)}" for line, answer in entries))


if __name__ == "__main__":
    main(*sys.argv[1:])
