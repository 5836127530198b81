"""Says which pip extra to install when a module is missing."""

_EXTRAS = {
    "engine": (
        "faiss",
        "huggingface_hub",
        "math_verify",
        "networkx",
        "pyarrow",
        "safetensors",
        "sentence_transformers",
        "sympy",
        "tokenizers",
        "torch",
        "transformers",
    ),
    "translate": ("aiohttp", "babel", "ctranslate2", "markdown_it", "py3langid", "sentencepiece", "sentencex"),
    "harness": ("lm_eval",),
    "npu": ("torch_npu",),
    "operator": ("kopf", "kubernetes", "prometheus_client"),
}


def install_advice(module: str | None) -> str | None:
    extra = next((extra for extra, modules in _EXTRAS.items() if module in modules), None)
    return extra and f"{module} is missing; in mixclimb's source folder, run: pip install '.[{extra}]'"


def explain(error: Exception) -> str:
    """Returns an error's message or, for a missing module, how to install it."""
    advice = install_advice(error.name) if isinstance(error, ModuleNotFoundError) else None
    return advice or str(error) or type(error).__name__
