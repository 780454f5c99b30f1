PYTHON ?= python3
BIN := .venv/bin
RUN := PATH="$(CURDIR)/$(BIN):$$PATH"
# The manual shows help and fitted figures to the letter, which differ between versions of the libraries.
ON_OTHER_VERSIONS := -n auto --ignore tests/engines -k 'not prints_what_the_page_shows and not reference_is_fresh'

.PHONY: demo test test-crashes test-newest test-oldest test-engines test-warehouses lint docs bench

demo: .venv/with-base
	$(RUN) bayescost decide sample_data/payments.csv -c configs/payments.yaml --label outcome -o .venv/decisions.csv
	head -5 .venv/decisions.csv
	$(RUN) bayescost fit sample_data/breast_cancer_features.csv --label diagnosis -o .venv/model.json
	$(RUN) bayescost decide sample_data/breast_cancer_features.csv -c configs/breast_cancer.yaml \
		--model .venv/model.json --keep patient -o .venv/patients.csv
	head -5 .venv/patients.csv

test: .venv/with-dev
	$(BIN)/pytest -n auto --ignore tests/engines

# Kills runs that share a --state, 200 times. `make test` does so only a few times.
test-crashes: .venv/with-dev
	$(BIN)/python tests/crashes.py --kills 200

# The newest Python and libraries. Needs micromamba, which takes that Python from conda-forge.
test-newest:
	rm -rf .venv-newest
	micromamba create --quiet --yes --prefix "$(CURDIR)/.venv-newest" --channel conda-forge python pip
	.venv-newest/bin/python -m pip install --quiet --prefer-binary --editable '.[test]'
	.venv-newest/bin/python -m compileall -q bayescost_cli
	.venv-newest/bin/pytest $(ON_OTHER_VERSIONS)

# Each of the product's dependencies at the lowest version that pyproject.toml allows.
test-oldest:
	rm -rf .venv-oldest
	$(PYTHON) -m venv .venv-oldest
	$(PYTHON) .ci/lowest_versions.py > .venv-oldest/lowest.txt
	.venv-oldest/bin/python -m pip install --quiet --editable '.[test]' --requirement .venv-oldest/lowest.txt
	.venv-oldest/bin/pytest $(ON_OTHER_VERSIONS)

# Needs PostgreSQL's server programs and Java 17.
test-engines: .venv/with-dev .venv/with-engines
	$(BIN)/pytest tests/engines --ignore tests/engines/warehouses

# Trino and ZetaSQL. Needs micromamba, which takes Trino from conda-forge. Too slow for every change.
test-warehouses: .venv/with-dev .venv/with-warehouses
	test -d .venv-trino || micromamba create --quiet --yes --prefix "$(CURDIR)/.venv-trino" --channel conda-forge trino-server
	$(BIN)/pytest tests/engines/warehouses

lint: .venv/with-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Rewrites the command reference, and the output that the docs show below each command.
docs: .venv/with-dev
	cd tests && ../$(BIN)/python -m docs.refresh

bench: .venv/with-bench
	$(BIN)/python benchmarks/page.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/with-base: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	$(BIN)/python -m compileall -q bayescost_cli
	touch $@

.venv/with-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	$(BIN)/python -m compileall -q bayescost_cli
	touch $@
