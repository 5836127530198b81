"""Scores pairs with COMET: MODEL GPUS PAIRS SCORES. It runs in a Python of its own, which has no mixclimb."""

import json
import sys
from pathlib import Path

if __name__ == "__main__":
    from comet import download_model, load_from_checkpoint

    name, gpus, pairs, scores = sys.argv[1:]
    samples = [{"src": source, "mt": translation} for source, translation in json.loads(Path(pairs).read_bytes())]
    model = load_from_checkpoint(name if name.endswith(".ckpt") else download_model(name))
    prediction = model.predict(samples, batch_size=16, gpus=int(gpus), progress_bar=False)
    Path(scores).write_text(json.dumps(list(map(float, prediction.scores))))
