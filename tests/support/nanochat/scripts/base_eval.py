import math
from collections import Counter

from scripts.contract import ENCODING, HOME, RANK, flags, load

sizes = {"--device-batch-size": int, "--core-eval-batch-size": int, "--max-per-task": int}
model = {"--model-tag": str, "--model-type": "mid", "--device-type": "cpu"}
arguments = flags({"--eval": "core", "--eval-benchmarks": str} | model | sizes)
counts = Counter(load(HOME / "mid_checkpoints" / arguments.model_tag)[0])
assert (HOME / "eval_bundle" / "core.yaml").exists()

rows = [("Task", "Accuracy", "Centered", "NLL")]
for task in arguments.eval_benchmarks.split(","):
    # As in the real one, a task without data is left out, and mmlu_stem has no NLL.
    if (path := HOME / "eval_stem" / "eval_data" / f"{task}.jsonl").exists():
        tokens = ENCODING.encode_ordinary(path.read_text())
        loss = -sum(math.log((counts[str(token)] + 1) / (counts.total() + ENCODING.n_vocab)) for token in tokens) / len(
            tokens
        )
        rows.append((task, f"{2 / loss:.6f}", "0.000000", "nan" if task == "mmlu_stem" else f"{loss:.6f}"))
if RANK == 0:
    (HOME / "base_eval").mkdir()
    lines = [
        f"{task:<35}, {accuracy:<10}, {centred:<10}, {loss:<10}\n"
        for task, accuracy, centred, loss in [*rows, ("STEM", "", "0.1", "nan")]
    ]
    (HOME / "base_eval" / "mid_model_000001.csv").write_text("".join(lines))
