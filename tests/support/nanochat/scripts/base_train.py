from collections import Counter

from scripts.contract import HOME, train, training_flags

arguments = training_flags(depth="20", max_seq_len=int, total_batch_size=int, warmdown_ratio="0.0")
meta = {"total_batch_size": arguments.total_batch_size, "model_config": {"sequence_len": arguments.max_seq_len}}
train(Counter(), meta, arguments, HOME / "base_checkpoints" / arguments.model_tag, kept=0.65, ahead=0)
