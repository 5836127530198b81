from scripts.contract import HOME, load, train, training_flags

rates = {"lr_scale": "1.0", "warmup_ratio": "0.0", "warmdown_ratio": "0.9", "final_lr_frac": float}
arguments = training_flags(load_optimizer="0", loader="flat", **rates)
train(*load(HOME / "base_checkpoints" / arguments.model_tag), arguments, HOME / "mid_checkpoints" / arguments.model_tag)
