"""Which extra brings which module."""

_EXTRAS = {
    "engine": (
        "faiss",
        "huggingface_hub",
        "math_verify",
        "pyarrow",
        "safetensors",
        "sentence_transformers",
        "tokenizers",
        "torch",
        "transformers",
    ),
    "translate": ("aiohttp", "babel", "ctranslate2", "markdown_it", "py3langid", "sentencex"),
    "harness": ("lm_eval",),
    "operator": ("kopf", "kubernetes", "prometheus_client"),
}


def install_advice(module: str | None) -> str | None:
    extra = next((extra for extra, modules in _EXTRAS.items() if module in modules), None)
    return extra and f"{module} is missing; in mixclimb's source folder, run: pip install '.[{extra}]'"
