PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
LIBRARIES := .venv/libraries-installed

.PHONY: demo serve quick test thorough libraries lint benchmark release pins

demo: $(INSTALLED)
	$(BIN)/python -m scripts.demo demo

serve: $(INSTALLED)
	test -f demo/links.csv || $(MAKE) demo
	$(BIN)/fairmark serve --course demo

# The tests that need no course, process or browser.
quick: $(INSTALLED)
	$(BIN)/pytest -q -m quick -n auto --maxprocesses 4

# What cannot be installed is skipped, and the summary names each test that was left out.
test: SELECTED = not thorough
thorough: SELECTED = thorough
test thorough: $(INSTALLED)
	-$(MAKE) libraries
	-scripts/install_browser.sh
	-scripts/front_servers.sh
	FAIRMARK_COLAB_PYTHON=$${FAIRMARK_COLAB_PYTHON:-$$(scripts/colab_python.sh .colab)} \
		$(BIN)/pytest -q -rsfE -m "$(SELECTED)" -n auto --maxprocesses 4

# PyTorch, Polars, JAX, DuckDB and %%sql, which only tests use.
libraries: $(LIBRARIES)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: $(INSTALLED)
	$(BIN)/python -m benchmarks.against_nbgrader --size 100 --stock 100 --notebooks all
	$(BIN)/python -m benchmarks.scale
	$(BIN)/python -m benchmarks.coordinator
	$(BIN)/python -m benchmarks.judged_cells
	$(BIN)/python -m benchmarks.tables
	$(BIN)/python -m benchmarks.marking
	$(BIN)/python -m benchmarks.figures
	$(BIN)/python -m benchmarks.similar
	$(BIN)/python -m benchmarks.failing_inputs
	$(BIN)/python -m benchmarks.serving
	$(BIN)/python -m benchmarks.variants

# Rebuilds the committed release/ without touching this folder's gradebook.
release: $(INSTALLED)
	$(BIN)/python -m scripts.rebuild_release

pins: $(LIBRARIES)
	$(BIN)/pip freeze --exclude-editable | sed 's/+cpu$$//' > constraints.txt

$(INSTALLED): pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

$(LIBRARIES): $(INSTALLED)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[test-libraries]"
	touch $@
