"""Scoring choices against lm-evaluation-harness: the same model, prompts and precision. One thread."""

import argparse
import math
import tempfile
import time
from collections import Counter
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from lm_eval.api.instance import Instance
from lm_eval.models.huggingface import HFLM

from mixclimb.corpus.reading import Reading
from mixclimb.corpus.rows import DataFile
from mixclimb.corpus.tokenizer import Encoder
from mixclimb.evaluate.examples import read_examples
from mixclimb.evaluate.scoring import Scorer
from mixclimb.train.models import adopt_model, load_model


def timed(work):
    started = time.process_time()
    return np.array(work()), time.process_time() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", type=Path, help="JSON Lines with question, choices and answer")
    parser.add_argument("--model", default="distilbert/distilgpt2")
    parser.add_argument("--questions", type=int, default=200)
    parser.add_argument("--batch-size", type=int, default=16, help="the harness's")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    with arguments.task.open("rb") as stream, tempfile.TemporaryDirectory() as scratch:
        file = DataFile(stream, "", arguments.task.name)
        examples = list(
            islice(read_examples(file, "choice", Reading(text_column=""), None, Counter()), arguments.questions)
        )
        context, opens_prompts = adopt_model(arguments.model, None, Path(scratch, "model"), Path(scratch, "tokenizer"))
        scorer = Scorer(load_model(Path(scratch, "model")), Encoder(Path(scratch, "tokenizer")), context, opens_prompts)
        ours, our_seconds = timed(
            lambda: [-bits * math.log(2) for each in scorer.score(examples) for bits in each.choice_bits]
        )
    harness = HFLM(arguments.model, device="cpu", dtype="float32", batch_size=arguments.batch_size)
    requests = [Instance("loglikelihood", {}, (each.prompt, ending), 0) for each in examples for ending in each.endings]
    theirs, their_seconds = timed(lambda: [value for value, _ in harness.loglikelihood(requests, disable_tqdm=True)])
    print(
        f"{len(examples)} questions, {len(ours)} choices: mixclimb {our_seconds:.1f} s, harness {their_seconds:.1f} s "
        f"({their_seconds / our_seconds:.2f}x); the log-likelihoods differ by at most {np.abs(ours - theirs).max():.1e}"
    )


if __name__ == "__main__":
    main()
