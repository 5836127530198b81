from collections import Counter

from scripts.contract import HOME, load, train, training_flags
from scripts.loaders import flat

rates = {"--lr-scale": "1.0", "--warmup-ratio": "0.0", "--warmdown-ratio": "0.9", "--final-lr-frac": float}
arguments = training_flags(rates | {"--load-optimizer": "0", "--loader": "flat"})
counts, meta = load(HOME / "base_checkpoints" / arguments.model_tag)
# As in the real one, this is not the model's own sequence_len, and the annealed checkpoint's meta lacks it.
inherited = meta.pop("max_seq_len", 2048)
context = arguments.max_seq_len or inherited
train(Counter(counts), meta, context, arguments, flat, HOME / "mid_checkpoints" / arguments.model_tag)
