"""Real models in folders, for pods that cannot reach the hub: `python -m tests.support.models`."""

from tests.support.tools import ROOT

EMBEDDER_FOLDER, TRANSLATOR_FOLDER = ROOT / ".tools" / "embedder", ROOT / ".tools" / "translator"


def download(name, folder):
    from huggingface_hub import snapshot_download

    snapshot_download(name, local_dir=folder, allow_patterns=["*.json", "vocab.txt", "*.model", "model.safetensors"])
    return folder


if __name__ == "__main__":
    download("sentence-transformers/all-MiniLM-L6-v2", EMBEDDER_FOLDER)
    download("google-t5/t5-small", TRANSLATOR_FOLDER)
