"""An IPython extension: each cell is a label, and what is found while it runs appears under it."""

from __future__ import annotations

import sys
from collections import Counter
from typing import Any

import ctxsan
from ctxsan import _shim


class _Cells:
    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._depth = 0  # %load_ext ends a cell that we did not see begin, and cells may run cells
        self._count = 0
        self._faulty_calls = 0
        self._shown: Counter[tuple[object, ...]] = Counter()

    def before(self, info: Any) -> None:
        if not self._depth:
            # IPython 9.5 and later count a cell before they announce it; its history tells.
            history = self._shell.history_manager.input_hist_raw
            _shim.push_label(f"cell {len(history)}" if info.store_history else "an unnumbered cell")
        self._depth += 1

    def after(self, result: Any) -> None:
        if not self._depth:
            return
        self._depth -= 1
        if self._depth:
            return
        _shim.pop_label()
        count, faulty_calls = _shim.finding_count(), _shim.faulty_calls()
        # A repeat matters when it explains a failure, as every use of a killed context does.
        repeated = faulty_calls != self._faulty_calls and not (result and result.success)
        if count != self._count or (count and repeated):
            self._show()
        self._count, self._faulty_calls = count, faulty_calls

    def _show(self) -> None:
        try:
            findings = ctxsan.findings()
        except ctxsan.Error as error:
            print(f"ctxsan: {error}", file=sys.stderr)
            return
        counts: Counter[tuple[object, ...]] = Counter()
        for finding in findings:
            key = (finding.check, finding.severity, finding.cause)
            counts[key] += finding.count
            if key not in self._shown:
                print(finding, end="\n\n", file=sys.stderr)
            elif counts[key] > self._shown[key]:
                origin = f", caused in {finding.label}" if finding.label else ""
                print(f"again{origin}: {finding.headline}", file=sys.stderr)
        self._shown = counts


def load_ipython_extension(shell: Any) -> None:
    if not ctxsan.active():
        print(
            "ctxsan is not watching this kernel. Run `python -m ctxsan install-kernel`, "
            'and choose "Python (ctxsan)".',
            file=sys.stderr,
        )
        return
    cells = _Cells(shell)
    shell.events.register("pre_run_cell", cells.before)
    shell.events.register("post_run_cell", cells.after)
