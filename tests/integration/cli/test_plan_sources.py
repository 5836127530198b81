"""What `plan` says of each source, before a round and after its pool has changed."""

import json
import re

from mixclimb.store.store import Store
from tests.support.inline import Inline
from tests.support.rounds import EMBEDDER, mixclimb_here, read_jsonl, resource, write_jsonl, write_resource


def test_plan_shows_each_sources_size_and_what_is_left_to_read_and_embed(corpus, tmp_path, monkeypatch):
    monkeypatch.setattr("mixclimb.plan.read._BUNDLE_FILES", 1)
    maths, code, cloud = (
        read_jsonl(corpus / "pool" / f"{name}.jsonl") for name in ("algebra", "cpp-code", "cloud-services")
    )
    write_jsonl(tmp_path / "web" / "0.jsonl", cloud[10:])
    write_jsonl(tmp_path / "code" / "0.jsonl", ({"content": row["text"]} for row in code))
    write_jsonl(tmp_path / "maths" / "0.jsonl", maths)
    extras = {"code": {"textColumn": "content"}, "maths": {}, "web": {"clusters": 2}}
    sources = [{"name": name, "uri": str(tmp_path / name)} | extra for name, extra in extras.items()]
    clustering = {"embedder": {"model": EMBEDDER, "mode": "static"}, "fineClusters": 4}
    document = resource("MixtureRound", "pool", {"pool": {"sources": sources}, "clustering": clustering})

    def plan(*options):
        return mixclimb_here("plan", write_resource(tmp_path, document), "--store", tmp_path / "store", *options).stdout

    def outlook():
        found = json.loads(plan("--json"))["sources"]
        return {each["name"]: (each["documents"], each["filesToRead"], each["documentsToEmbed"]) for each in found}

    web = len(cloud) - 10
    assert outlook() == {"code": (len(code), 1, 0), "maths": (len(maths), 1, 0), "web": (web, 1, web)}
    assert re.search(rf"web +1 +{web} +[\d.]+ kB +1 +{web} +0 s", plan())
    inline = Inline(Store(str(tmp_path / "store")))
    inline.run(document, until="embed")
    assert outlook() == {"code": (len(code), 0, 0), "maths": (len(maths), 0, 0), "web": (web, 0, web)}
    inline.run(document)
    write_jsonl(tmp_path / "web" / "1.jsonl", cloud[:10])
    del sources[0]
    assert outlook() == {"maths": (len(maths), 0, 0), "web": (web + 10, 1, 10)}
    edits = [(each["field"], each["before"], each["after"]) for each in json.loads(plan("--json"))["edits"]]
    assert edits == [("spec.pool.sources", "code, maths, web", "maths, web")]
