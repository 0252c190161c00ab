#!/usr/bin/env python3
"""Runs the tests that need a GPU, several at once. Arguments choose tests by part of their name."""
import os
import sys
import traceback
import unittest
from concurrent.futures import ThreadPoolExecutor

sys.dont_write_bytecode = True
os.environ["PYTHONDONTWRITEBYTECODE"] = "1"


def cases(suite):
    for test in suite:
        yield from cases(test) if isinstance(test, unittest.TestSuite) else [test]


def run(case):
    try:
        case.debug()
        outcome, detail = "passed", ""
    except unittest.SkipTest as reason:
        outcome, detail = "skipped", f": {reason}"
    except Exception:
        outcome, detail = "failed", "\n" + traceback.format_exc(limit=-2)
    print(f"{outcome} {case.id()}{detail}", flush=True)
    return outcome


found = cases(unittest.defaultTestLoader.discover(os.path.dirname(__file__)))
chosen = [case for case in found if any(part in case.id() for part in sys.argv[1:] or [""])]
with ThreadPoolExecutor(max(1, min(12, len(os.sched_getaffinity(0)) * 3 // 4))) as pool:
    outcomes = list(pool.map(run, [case for case in chosen if ".Alone." not in case.id()]))
outcomes += [run(case) for case in chosen if ".Alone." in case.id()]
print(", ".join(f"{outcomes.count(kind)} {kind}" for kind in ("passed", "failed", "skipped")))
sys.exit("failed" in outcomes)
