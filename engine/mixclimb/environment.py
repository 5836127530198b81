"""The environment of a process that runs steps. Workers and pods share it, and so compute the same numbers."""

import os
import re
import sys
from pathlib import Path

DEVICE_KIND_VARIABLE = "MIXCLIMB_DEVICE"
DEVICE_MEMORY_VARIABLE = "MIXCLIMB_DEVICE_GIB"
FIRST_DEVICE_VARIABLE = "MIXCLIMB_FIRST_DEVICE"
MASTER_VARIABLE, NODE_RANK_VARIABLE = "MIXCLIMB_MASTER", "MIXCLIMB_NODE_RANK"
SNAPSHOT_SECONDS_VARIABLE = "MIXCLIMB_SNAPSHOT_SECONDS"
HUNG_SECONDS_VARIABLE = "MIXCLIMB_HUNG_SECONDS"
# Not OPENAI_API_KEY, which would send whatever key a shell holds to whatever endpoint a file names.
TRANSLATOR_KEY_VARIABLE, JUDGE_KEY_VARIABLE = "MIXCLIMB_TRANSLATOR_KEY", "MIXCLIMB_JUDGE_KEY"
HUB_TOKEN_VARIABLE = "HF_TOKEN"
KEYS_FOLDER_VARIABLE = "MIXCLIMB_S3_KEYS_FOLDER"
HEARTBEAT_SECONDS = 15
STOPPING_SECONDS = 600
"""How long a run that is told to stop has to upload its snapshot."""

_SECRET_NAME = re.compile("(KEY|KEY_ID|TOKEN|SECRET|PASSWORD)$")
_SHORTEST_SECRET = 6
_PASSWORD_IN_A_URL = re.compile(r"(?<=://)[^/@:\s]*:[^/@\s]*@")
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS")
# glibc otherwise hands activations back to the kernel after every step, which slows small models by up to a sixth.
_KEEP_FREED_MEMORY = {"MALLOC_TRIM_THRESHOLD_": str(1 << 28), "MALLOC_MMAP_THRESHOLD_": str(1 << 25)}


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def thread_variables(threads: int) -> dict[str, str]:
    return dict.fromkeys(_THREAD_VARIABLES, str(threads)) | _KEEP_FREED_MEMORY


def without_secrets(text: str) -> str:
    """Hides keys and passwords in a text, since another program's output may quote its environment."""
    for name, value in os.environ.items():
        if _SECRET_NAME.search(name) and len(value.strip()) >= _SHORTEST_SECRET:
            text = text.replace(value.strip(), f"${name}")
    return _PASSWORD_IN_A_URL.sub("", text)


def cpu_has_bfloat16() -> bool:
    """Tells whether this processor computes in bfloat16 itself. Emulating it is several times slower than float32."""
    return sys.platform == "linux" and "avx512_bf16" in Path("/proc/cpuinfo").read_text()
