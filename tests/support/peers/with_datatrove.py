"""datatrove has no blending: nanotron draws windows from its data sets in the proportions of the weights."""

import json
import sys
from pathlib import Path

import yaml
from datatrove.pipeline.tokens.merger import get_data_reader, load_doc_ends
from datatrove.utils.dataset import DatatroveFolderDataset

export, result = map(Path, sys.argv[1:])
blend, documents = yaml.safe_load((export / "blend.yaml").read_text()), {}
for folder in map(Path, blend["dataset_folder"]):
    (metadata,) = folder.glob("*.metadata")
    (tokenizer, size), count = metadata.read_text().split("\n")[0].split("|"), int(metadata.read_text().split("\n")[1])
    assert Path(tokenizer) == export / "tokenizer"
    documents[folder.name], windows = [], []
    for path in sorted(folder.glob("*.ds")):
        ends = load_doc_ends(path.with_suffix(".ds.index").open("rb"))
        found = [list(memoryview(each).cast("H")) for each in get_data_reader(path.open("rb"), ends, int(size))]
        ids = [token for document in found for token in document]
        documents[folder.name] += found
        windows += [ids[start : start + 17] for start in range(0, len(ids) - 16, 17)]
    assert sum(map(len, documents[folder.name])) == count
    data = DatatroveFolderDataset(str(folder), 16, "*.ds", token_size=int(size), return_positions=True)
    assert [data[at]["input_ids"].tolist() for at in range(len(data))] == windows

shares = {
    name: weight / sum(blend["dataset_weights"])
    for name, weight in zip(documents, blend["dataset_weights"], strict=True)
}
lengths = [len(DatatroveFolderDataset(folder, 1024, "*.ds")) for folder in blend["dataset_folder"]]
sequences = min(int(length / weight) for length, weight in zip(lengths, blend["dataset_weights"], strict=True))
result.write_text(json.dumps({"documents": documents, "shares": shares, "sequences": sequences}))
