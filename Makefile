# Works with macOS's make 3.81. Without make, see "Windows" in README.md.
PYTHON ?= python3
DEVICE ?= cpu
# A framework, chapter or snippet, for record and verify.
ONLY =
BIN := .venv/bin
VENV := .venv/installed

.PHONY: book record verify serve lab notebooks bench lint test test-full
.NOTPARALLEL:

book: $(VENV)
	$(BIN)/torch2rust build

record: $(VENV)
	$(BIN)/torch2rust record --device "$(DEVICE)" $(ONLY)

verify: $(VENV)
	$(BIN)/torch2rust verify $(ONLY)

serve notebooks: $(VENV)
	$(BIN)/torch2rust $@

lab: $(VENV)
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/jupyter lab notebooks

bench: $(VENV)
	$(BIN)/python benchmarks/build_speed.py
	$(BIN)/python benchmarks/chapters.py
	$(BIN)/python benchmarks/environment.py

lint: $(VENV)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

test: lint book
	$(BIN)/torch2rust test-rust
	$(BIN)/torch2rust verify
	$(BIN)/pytest -m "not slow"

test-full: test
	$(BIN)/pytest -m slow

$(VENV): requirements.lock pyproject.toml
	$(PYTHON) scripts/make_venv.py
