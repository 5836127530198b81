"""A trainer for the command backend. mixclimb calls it with the path of a JSON description."""

import json
import sys
from pathlib import Path

import pyarrow.parquet as pq
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

run = json.loads(Path(sys.argv[1]).read_text())
torch.manual_seed(run["seed"])
model = AutoModelForCausalLM.from_pretrained(run["base"]).to(run["device"])
tokenizer = AutoTokenizer.from_pretrained(run["base"])
optimiser = torch.optim.AdamW(model.parameters(), lr=run["learningRate"])
decay = torch.optim.lr_scheduler.LinearLR(optimiser, 1.0, run["finalRateShare"], run["steps"])

# The documents are shuffled, and there are a few more than the budget needs.
texts = pq.read_table(run["train"])["text"].to_pylist()
documents = tokenizer(texts, add_special_tokens=False).input_ids
tokens = torch.tensor([token for document in documents for token in (tokenizer.eos_token_id, *document)])

losses = []
for batch in tokens[: run["tokens"]].view(run["steps"], run["batchRows"], run["context"]).to(run["device"]):
    with torch.autocast(run["device"], torch.bfloat16, enabled=run["precision"] == "bfloat16"):
        loss = model(input_ids=batch, labels=batch).loss
    loss.backward()
    optimiser.step()
    optimiser.zero_grad()
    decay.step()
    losses.append(loss.item())

model.save_pretrained(run["checkpoint"])
tokenizer.save_pretrained(run["checkpoint"])
Path(run["result"]).write_text(json.dumps({"tokens": len(losses) * batch.numel(), "losses": losses}))
