import math

from scripts.contract import ENCODING, HOME, RANK, flags, load

sizes = {"device_batch_size": int, "core_eval_batch_size": int, "max_per_task": int}
arguments = flags(eval="core", eval_benchmarks=str, model_tag=str, model_type="mid", device_type="cpu", **sizes)
counts, _ = load(HOME / "mid_checkpoints" / arguments.model_tag)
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
