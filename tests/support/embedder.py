"""A real embedding model in a folder, for pods that cannot reach the hub: `python -m tests.support.embedder`."""

from tests.support.tools import ROOT

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
FOLDER = ROOT / ".tools" / "embedder"


def download():
    from huggingface_hub import snapshot_download

    snapshot_download(MODEL, local_dir=FOLDER, allow_patterns=["*.json", "vocab.txt", "model.safetensors"])
    return FOLDER


if __name__ == "__main__":
    download()
