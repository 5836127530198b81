from collections import Counter

from scripts.contract import HOME, train, training_flags
from scripts.loaders import best_fit

arguments = training_flags({"--depth": "20", "--total-batch-size": int, "--warmdown-ratio": "0.0"})
context = arguments.max_seq_len or 2048
meta = {
    "total_batch_size": arguments.total_batch_size,
    "max_seq_len": context,
    "model_config": {"sequence_len": context},
}
train(Counter(), meta, context, arguments, best_fit, HOME / "base_checkpoints" / arguments.model_tag)
