"""A pool on the Hugging Face hub, under the operator."""

import json

from tests.cluster.node import step_of
from tests.support.hub import TOKEN, serving_hub
from tests.support.kube import condition
from tests.support.rounds import resource
from tests.support.servers import eventually


def test_the_pods_that_read_the_hub_get_its_token_from_the_secret(node, store, operator, corpus, tmp_path, monkeypatch):
    sources = [{"name": name, "uri": f"hf://datasets/team/web@main/{name}.*"} for name in ("algebra", "cpp-code")]
    document, given = resource("MixtureRound", "hub", {"pool": {"sources": sources}}), {}

    def run_as_the_kubelet_would():
        for pod in node.pending():
            variables = {each["name"]: each.get("valueFrom") for each in pod["spec"]["containers"][0]["env"]}
            given[step_of(pod).partition("-")[0]] = reference = variables.get("HF_TOKEN")
            monkeypatch.setenv("HF_TOKEN", TOKEN if reference else "")
            node.run(pod)
        return condition(body := node.kube.read(document), "Ready") or condition(body, "Stalled")

    with serving_hub(monkeypatch, tmp_path) as hub:
        hub.add("team/web", corpus / "pool", "private")
        node.kube.apply(document)
        assert eventually(run_as_the_kubelet_would, seconds=200, pause=0.05)["type"] == "Ready"
    secret = {"secretKeyRef": {"name": "mixclimb-hub", "key": "HF_TOKEN", "optional": True}}
    assert (given["resolve"], given["scan"], given["match"]) == (secret, secret, None)
    assert TOKEN not in json.dumps(node.kube.list("Job")) + operator.log.read_text()
    assert not any(TOKEN.encode() in store.files.read(entry.uri) for entry in store.files.list(store.root))
