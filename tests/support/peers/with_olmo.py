import json
import sys
from collections import Counter, defaultdict
from pathlib import Path

from olmo_core.data import NumpyFSLDatasetConfig, TokenizerConfig
from olmo_core.data.source_mixture import SourceMixtureDatasetConfig, SourceMixtureList
from olmo_core.data.utils import iter_document_indices, load_array_slice

export, result = map(Path, sys.argv[1:])
sources = SourceMixtureList.from_yaml(export / "blend.yaml")
wanted = sum(taken["wanted"] for taken in json.loads((export / "weights.json").read_text())["taken"].values())
vocabulary = len(json.loads((export / "tokenizer" / "tokenizer.json").read_text())["model"]["vocab"])
config = NumpyFSLDatasetConfig.from_src_mix(
    SourceMixtureDatasetConfig(sources, requested_tokens=wanted, global_batch_size=16, render_tables=False),
    sequence_length=16,
    tokenizer=TokenizerConfig(vocab_size=vocabulary, eos_token_id=0, pad_token_id=0),
    work_dir=str(export.with_name("olmo-work")),
    metadata=None,
)

documents = defaultdict(list)
for source in sources.sources:
    for path in source.paths:
        spans = iter_document_indices(path, use_array_if_local=False)
        documents[source.source_name] += [load_array_slice(path, *span, config.get_dtype()).tolist() for span in spans]

data = config.build()
data.prepare()
drawn = Counter()
for path, (start, end) in zip(data.paths, data.offsets, strict=True):
    drawn[Path(path).parent.name] += sum(len(data[at]["input_ids"]) for at in range(start, end))
shares = {name: count / drawn.total() for name, count in drawn.items()}
result.write_text(json.dumps({"documents": documents, "shares": shares}))
