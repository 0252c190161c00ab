.PHONY: bench-viewer
bench-viewer: $(CTXSAN)
	PATH="$(abspath $(dir $(CTXSAN))):$$PATH" python3 -B tests/bench/viewer.py
