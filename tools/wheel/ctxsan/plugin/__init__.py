"""`pytest --ctxsan`: blames each finding on the test or fixture that caused it.

    preload      has pytest run under the shim, as the child of `ctxsan._supervisor`
    recorder     where tests run: labels each, and fails one whose fault is known at once
    blame        from a report and the order of the tests, to culprits and victims
    verdict      where results meet: amends them at the end, for the terminal and JUnit XML
    settings, wording, results: the options, the phrases, and the amending itself

pytest imports this file in every run, so the rest is imported only once the flag is seen.
"""

from __future__ import annotations

import os
import shlex

import pytest

from ctxsan.plugin import settings


def pytest_addoption(parser: pytest.Parser, pluginmanager: pytest.PytestPluginManager) -> None:
    settings.add_options(parser)
    # This is the earliest hook. Whatever pytest imports before it starts again is imported twice.
    config = pluginmanager.get_plugin("pytestconfig")
    if not isinstance(config, pytest.Config) or pluginmanager.has_plugin("capturemanager"):
        return  # a conftest.py has named the plug-in, which is too late
    arguments = [
        *config.getini("addopts"),
        *shlex.split(os.environ.get("PYTEST_ADDOPTS", "")),
        *map(str, config.invocation_params.args),
    ]
    if "--ctxsan" in arguments:
        from ctxsan.plugin import preload

        preload.arrange(config, parser.parse_known_args(arguments))


@pytest.hookimpl(trylast=True)  # after junitxml's
def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "ctxsan_expect(check, ...): under --ctxsan, the test must cause a finding of each check",
    )
    options = config.option
    if not options.ctxsan or options.help or options.version:
        return
    from ctxsan.plugin import preload, recorder, verdict

    preload.require_shim()
    chosen = settings.Settings.of(config, options)
    config.pluginmanager.register(recorder.Recorder(chosen), "ctxsan-recorder")
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(verdict.Verdict(config, chosen), "ctxsan-verdict")
