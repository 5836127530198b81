# The operator, without torch. Build it from the root of the repository.
ARG BASE_IMAGE=python:3.11-slim
FROM ${BASE_IMAGE}
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
RUN useradd --uid 1000 --user-group --create-home mixclimb
WORKDIR /src
COPY pyproject.toml constraints.txt images/requirements.py ./
RUN python requirements.py operator | pip install -c constraints.txt -r /dev/stdin
COPY README.md ./
COPY engine engine
COPY operator operator
RUN pip install --no-deps .
USER 1000:1000
WORKDIR /home/mixclimb
ENTRYPOINT ["mixclimb-operator"]
