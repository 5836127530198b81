# The engine on Ascend 910B, for amd64 and arm64. Build it from the root of the repository.
# CANN, torch and torch_npu must be a trio from torch_npu's table of compatible versions.
ARG BASE_IMAGE=ascendai/cann:9.0.0-910b-ubuntu22.04-py3.11
FROM ${BASE_IMAGE}
ARG TORCH=2.10.0
ARG TORCH_NPU=2.10.0.post2
# torch_npu builds on the CPU wheel of torch.
ARG TORCH_SOURCE="--index-url https://download.pytorch.org/whl/cpu"
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
# The device nodes belong to 1000:1000, and the driver needs that user to have an entry in passwd.
# git reads the commit of a nanochat checkout.
RUN apt-get update && apt-get install -y --no-install-recommends git libgomp1 && rm -rf /var/lib/apt/lists/* \
    && (getent group 1000 || groupadd --gid 1000 mixclimb) \
    && (getent passwd 1000 || useradd --uid 1000 --gid 1000 --create-home mixclimb)
WORKDIR /src
COPY pyproject.toml constraints.txt images/requirements.py ./
RUN sed -i "s/^torch==.*/torch==${TORCH}/" constraints.txt \
    && pip install --no-deps -c constraints.txt ${TORCH_SOURCE} torch \
    && python3 requirements.py engine harness translate | pip install -c constraints.txt -r /dev/stdin "torch-npu==${TORCH_NPU}"
COPY README.md ./
COPY engine engine
COPY operator operator
RUN pip install --no-deps .
USER 1000:1000
WORKDIR /tmp
# CANN's libraries are found through the variables that this script sets.
ENTRYPOINT ["bash", "-c", "source /usr/local/Ascend/ascend-toolkit/set_env.sh && exec mixclimb \"$@\"", "mixclimb"]
