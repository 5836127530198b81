PYTHON ?= python3.11
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt
IMAGES := operator engine
VERSION = $(shell sed -n 's/^version = "\(.*\)"/\1/p' pyproject.toml)

.PHONY: install demo quick test lint format crds dashboards images e2e

install: .venv/engine.done

demo: install
	$(BIN)/mixclimb demo

quick: .venv/dev.done
	$(BIN)/pytest tests/unit --numprocesses 2 --dist loadgroup

test: .venv/dev.done .tools/done
	$(BIN)/pytest --numprocesses 3 --dist loadgroup --no-loadscope-reorder

lint: .venv/dev.done
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

format: .venv/dev.done
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

crds: .venv/engine.done
	$(BIN)/python -m mixclimb.api.crds crds charts/mixclimb/crds
	$(BIN)/python -m mixclimb.api.reference docs/fields.md

dashboards: .venv/dev.done
	$(BIN)/python charts/dashboards.py charts/mixclimb/dashboards

# More by name: make images IMAGES="operator engine engine-ascend engine-cuda comet"
images: $(IMAGES:%=image-%)
image-%:
	docker build -f images/$*.Dockerfile -t mixclimb-$*:$(VERSION) .
image-engine-cuda:
	docker build -f images/engine.Dockerfile --build-arg TORCH_SOURCE= -t mixclimb-engine-cuda:$(VERSION) .

# docs/contributing.md explains these.
E2E_IMAGE ?= tests/e2e/kind-image.sh
E2E_EXEC ?=
e2e: .venv/dev.done .tools/done
	@: "$${E2E_KUBECONFIG:?must name the cluster to use; see docs/contributing.md}"
	$(BIN)/python -m tests.support.models
	for image in $(IMAGES) stand-in; do $(E2E_IMAGE) $$image || exit; done
	$(E2E_EXEC) $(BIN)/pytest tests/e2e -rP --durations 5

.venv/engine.done: pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(PIP) torch==2.13.0
	$(PIP) -e '.[engine]'
	touch $@

.venv/dev.done: .venv/engine.done
	$(PIP) -e '.[engine,harness,translate,operator,dev]'
	touch $@

.tools/done: tests/support/tools.py | .venv/dev.done
	$(BIN)/python -m tests.support.tools
	touch $@
