"""Usage: run.py BUILD FOLDER [PATTERN...]. Runs FOLDER's tests whose names hold a PATTERN."""

import os
import sys
import unittest


def main():
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    os.environ["TEST_BUILD"] = os.path.abspath(sys.argv[1])
    loader = unittest.TestLoader()
    loader.testNamePatterns = [f"*{pattern}*" for pattern in sys.argv[3:]] or None
    result = unittest.TextTestRunner().run(loader.discover(sys.argv[2]))

    for reason in sorted({reason for _, reason in result.skipped}):
        print(f"skipped: {reason}")
    # A test with several failing subtests is listed once for each.
    failed = {getattr(test, "test_case", test).id() for test, _ in result.failures + result.errors}
    passed = max(result.testsRun - len(failed) - len(result.skipped), 0)
    print(f"{passed} passed, {len(failed)} failed, {len(result.skipped)} skipped")
    sys.exit(not result.wasSuccessful() or not result.testsRun)


main()
