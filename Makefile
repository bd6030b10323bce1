PYTHON ?= python3
BIN := .venv/bin
READY := .venv/installed

# Use a mirror of the data beside the checkout, if there is one and no source is chosen.
ifneq ($(wildcard ../shared/data/colour/data.csv),)
export GAZECHAIN_DATA ?= $(abspath ../shared/data)
endif

.PHONY: book preview test test-site test-install lint lab edit bench clean

book: $(READY)
	@$(BIN)/jupyter-book build . -W -n --keep-going

preview: $(READY)
	@$(BIN)/python book/_ext/preview.py $(CHAPTER)

test: $(READY)
	$(BIN)/pytest --ignore tests/site --ignore tests/install

test-site: book
	$(BIN)/pytest tests/site

test-install: book
	$(BIN)/pytest tests/install

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/python .ci/lint_chapters.py
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

lab: $(READY)
	@$(BIN)/python book/_ext/lab.py $(LAB_OPTIONS)

edit: $(READY)
	@$(BIN)/python book/_ext/lab.py --edit $(LAB_OPTIONS)

bench: $(READY)
	$(BIN)/python tests/benchmarks/run.py

clean:
	rm -rf _build

$(READY): requirements.txt pyproject.toml
	$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --prefer-binary --requirement requirements.txt --editable .
	touch $@
