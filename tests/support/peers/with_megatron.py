import json
import sys
from collections import Counter, defaultdict
from pathlib import Path
from types import SimpleNamespace

from megatron.core.datasets.blended_megatron_dataset_builder import BlendedMegatronDatasetBuilder
from megatron.core.datasets.gpt_dataset import GPTDataset, GPTDatasetConfig
from megatron.core.datasets.indexed_dataset import IndexedDataset
from megatron.core.datasets.utils import get_blend_from_list

export, result = map(Path, sys.argv[1:])
splits = json.loads((export / "blend.json").read_text())
assert (export / "blend.txt").read_text().split() == splits["train"]
blends = [get_blend_from_list(splits[split]) for split in ("train", "valid", "test")]

documents = defaultdict(list)
for prefix in blends[0][0]:
    data = IndexedDataset(prefix)
    assert data.document_indices.tolist() == list(range(len(data) + 1))
    documents[Path(prefix).parent.name] += [data[number].tolist() for number in range(len(data))]

config = GPTDatasetConfig(
    random_seed=0,
    sequence_length=16,
    blend_per_split=blends,
    tokenizer=SimpleNamespace(eod=0, vocab_size=1 << 20, unique_identifiers={}),
    reset_position_ids=False,
    reset_attention_mask=False,
    eod_mask_loss=False,
)
train = BlendedMegatronDatasetBuilder(GPTDataset, [2000, 1, 0], lambda: True, config).build()[0]
drawn = Counter(Path(train.datasets[train[at]["dataset_id"]].dataset_path).parent.name for at in range(2000))
result.write_text(json.dumps({"documents": documents, "shares": {name: count / 2000 for name, count in drawn.items()}}))
