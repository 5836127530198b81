"""The built-in trainer against transformers.Trainer at its defaults, on the same model and batches. One thread."""

import argparse
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow.dataset as ds
import torch
import transformers

from mixclimb.api.presets import PRESETS
from mixclimb.corpus.tokenizer import Encoder, train_tokenizer
from mixclimb.devices import open_device
from mixclimb.train.loop import Trainer
from mixclimb.train.models import load_model, write_preset
from mixclimb.train.schedule import annealing

UNTIMED_STEPS = 2


class Clock(transformers.TrainerCallback):
    def __init__(self):
        self.times = []

    def on_step_end(self, *_, **__):
        self.times.append(time.perf_counter())

    @property
    def seconds_a_step(self):
        return np.median(np.diff(self.times[UNTIMED_STEPS - 1 :]))


def with_mixclimb(base, batches, device):
    steps, rows, length = batches.shape
    schedule = annealing(steps * rows * (length - 1), length - 1, rows * (length - 1), 1e-3, 0.05)
    trainer, clock = Trainer(load_model(base), device, schedule, max(1, 4096 // (length - 1))), Clock()
    for number, batch in enumerate(batches):
        trainer.step(number, batch)
        clock.on_step_end()
    return clock.seconds_a_step


def with_transformers(base, batches, **options):
    rows = [{"input_ids": row[:-1].tolist(), "labels": row[:-1].tolist()} for batch in batches for row in batch]
    arguments = transformers.TrainingArguments(
        base.with_name("out"),
        per_device_train_batch_size=batches.shape[1],
        num_train_epochs=1,
        disable_tqdm=True,
        **options,
    )
    trainer = transformers.Trainer(load_model(base), arguments, train_dataset=rows, callbacks=[clock := Clock()])
    trainer.remove_callback(transformers.PrinterCallback)
    trainer.train()
    return clock.seconds_a_step


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="parquet with the column text")
    parser.add_argument("--presets", nargs="+", default=["nano", "micro", "mini"])
    parser.add_argument("--tokens", type=int, default=50_000)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    texts, device = ds.dataset(arguments.corpus).head(3000)["text"].to_pylist(), open_device(accelerator=False)
    for name in arguments.presets:
        preset = PRESETS[name]
        with tempfile.TemporaryDirectory() as scratch:
            train_tokenizer(texts, 2048, tokenizer := Path(scratch, "tokenizer.json"))
            write_preset(preset.architecture, preset.context, tokenizer, 0, base := Path(scratch, "base"))
            shape = (arguments.tokens // preset.batch_tokens, preset.batch_tokens // preset.context, preset.context + 1)
            batches = np.concatenate(list(Encoder(tokenizer).documents(texts)))[: np.prod(shape)].reshape(shape)
            plain, ours = with_transformers(base, batches), with_mixclimb(base, batches, device)
            exact = with_mixclimb(base, batches, replace(device, precision=torch.float32))
        speeds = [f"{preset.batch_tokens / seconds:,.0f}" for seconds in (plain, ours, exact)]
        print(
            f"{name}, tokens/s: Trainer {speeds[0]}; mixclimb in {device.precision} {speeds[1]} ({plain / ours:.2f}x), "
            f"in torch.float32 {speeds[2]} ({plain / exact:.2f}x)",
            flush=True,
        )


if __name__ == "__main__":
    main()
