# The engine with COMETKiwi beside it, to label a quality pilot. Build the engine first.
# COMET needs older versions of numpy and transformers, and so has a Python of its own. Its weights are CC BY-NC-SA, and
# are not in the image: accept their terms on the Hugging Face hub, and give the profile an HF_TOKEN.
ARG BASE_IMAGE=mixclimb-engine:0.1.0
FROM ${BASE_IMAGE}
USER root
# For CUDA, set it to "".
ARG TORCH_SOURCE="--index-url https://download.pytorch.org/whl/cpu"
RUN python -m venv /opt/comet \
    && /opt/comet/bin/pip install --no-deps ${TORCH_SOURCE} torch \
    && /opt/comet/bin/pip install unbabel-comet==2.2.7 "setuptools<81"
ENV MIXCLIMB_COMET_PYTHON=/opt/comet/bin/python
USER 1000:1000
