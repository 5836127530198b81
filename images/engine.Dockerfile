# The image that runs every step. Build it from the root of the repository.
ARG BASE_IMAGE=python:3.11-slim
FROM ${BASE_IMAGE}
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
# LightGBM needs the system's OpenMP.
RUN apt-get update && apt-get install -y --no-install-recommends libgomp1 && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 1000 --user-group --create-home mixclimb && chmod 755 /home/mixclimb
WORKDIR /src
COPY pyproject.toml constraints.txt images/requirements.py ./
# Where pip finds torch. For CUDA, which is several GB larger, set it to "".
ARG TORCH_SOURCE="--index-url https://download.pytorch.org/whl/cpu"
# On CUDA the trainer compiles its kernels, which takes a compiler.
RUN [ -n "${TORCH_SOURCE}" ] \
    || (apt-get update && apt-get install -y --no-install-recommends g++ && rm -rf /var/lib/apt/lists/*)
ARG EXTRAS="engine harness translate"
RUN pip install --no-deps -c constraints.txt ${TORCH_SOURCE} torch \
    && python requirements.py ${EXTRAS} | pip install -c constraints.txt -r /dev/stdin
COPY README.md ./
COPY engine engine
COPY operator operator
RUN pip install --no-deps .
USER 1000:1000
WORKDIR /home/mixclimb
ENTRYPOINT ["mixclimb"]
