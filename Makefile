ATOMCHECK := target/release/atomcheck
# Sets LLVM_BIN for the command that follows, installing LLVM 22 if it is missing.
WITH_LLVM := LLVM_BIN=$$(scripts/llvm-bin) && export LLVM_BIN &&

.PHONY: run update test conformance bench accuracy build lint

# The main job. LLVM is installed only if atomcheck finds neither its tools nor its library.
run: build
	@$(ATOMCHECK) run --quiet suites/atomic-expand >/dev/null 2>&1; \
	if [ $$? -eq 2 ]; then ATOMCHECK_LLVM_BIN=$$(scripts/llvm-bin) && export ATOMCHECK_LLVM_BIN || exit; fi; \
	set -x; $(ATOMCHECK) update && $(ATOMCHECK) run

# Rewrites the suites' IR from their matrices, then their checks and golden/.
update: build
	cargo xtask suites
	$(ATOMCHECK) update

test:
	$(WITH_LLVM) cargo test --locked --workspace -- --include-ignored

conformance bench: build
	$(if $(LLVM_SRC),,$(error name an LLVM 22 or 23 checkout: make $@ LLVM_SRC=path/to/llvm-project))
	$(WITH_LLVM) cargo xtask $@ --llvm-src "$(LLVM_SRC)" $(ARGS)

# The tables of docs/audit.md.
accuracy: build
	$(if $(LLVM_SRC),,$(error name an LLVM checkout: make $@ LLVM_SRC=path/to/llvm-project))
	cargo xtask accuracy $(ARGS) "$(LLVM_SRC)/llvm/test/CodeGen/AMDGPU" "$(LLVM_SRC)/llvm/test/Transforms/AtomicExpand/AMDGPU"

build:
	cargo build --locked --release

lint:
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings
	scripts/lint-scripts
