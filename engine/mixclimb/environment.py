"""The environment of a process that runs steps. Workers and pods share it, and so compute the same numbers."""

DEVICE_KIND_VARIABLE = "MIXCLIMB_DEVICE"
FIRST_DEVICE_VARIABLE = "MIXCLIMB_FIRST_DEVICE"
MASTER_VARIABLE, NODE_RANK_VARIABLE = "MIXCLIMB_MASTER", "MIXCLIMB_NODE_RANK"
SNAPSHOT_SECONDS_VARIABLE = "MIXCLIMB_SNAPSHOT_SECONDS"
STOPPING_SECONDS = 600
"""How long a run that is told to stop has to upload its snapshot."""

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS")
# glibc otherwise hands activations back to the kernel after every step, which slows small models by up to a sixth.
_KEEP_FREED_MEMORY = {"MALLOC_TRIM_THRESHOLD_": str(1 << 28), "MALLOC_MMAP_THRESHOLD_": str(1 << 25)}


def thread_variables(threads: int) -> dict[str, str]:
    return dict.fromkeys(_THREAD_VARIABLES, str(threads)) | _KEEP_FREED_MEMORY
