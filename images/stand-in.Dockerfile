# Only for the end-to-end tests: the engine with their stand-in for nanochat, installed as a user installs the real one.
ARG ENGINE_IMAGE=localhost/mixclimb-engine:dev
FROM ${ENGINE_IMAGE}
USER root
RUN apt-get update && apt-get install -y --no-install-recommends git && rm -rf /var/lib/apt/lists/* \
    && pip install -c /src/constraints.txt tiktoken
COPY tests/support/nanochat /opt/nanochat
RUN cd /opt/nanochat && git init -q && git add . && git -c user.name=test -c user.email=test@example.invalid commit -qm one
ENV MIXCLIMB_NANOCHAT=/opt/nanochat
USER 1000:1000
