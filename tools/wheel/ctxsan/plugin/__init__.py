"""`pytest --ctxsan`: blames each finding on the test or fixture that caused it.

    supervisor   the process that the user started; it runs pytest again under the shim
    recorder     where tests run: labels each, and fails one whose fault is known at once
    blame        from a report and the order of the tests, to culprits and victims
    verdict      where results meet: amends them at the end, for the terminal and JUnit XML
    settings, wording, results: the options, the phrases, and the amending itself

pytest imports this file in every run, so the rest is imported only once the flag is seen.
"""

from __future__ import annotations

from collections.abc import Generator

import pytest

from ctxsan.plugin import settings


def pytest_addoption(parser: pytest.Parser) -> None:
    settings.add_options(parser)


# Outside pytest's own wrapper, which starts to capture output.
@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Generator[None, None, None]:
    options = early_config.known_args_namespace
    if getattr(options, "ctxsan", False) and not options.help and not options.version:
        from ctxsan.plugin import supervisor

        supervisor.arrange(early_config)
    yield


@pytest.hookimpl(trylast=True)  # after junitxml's
def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "ctxsan_expect(check, ...): under --ctxsan, the test must cause a finding of each check",
    )
    options = config.option
    if not options.ctxsan or options.help or options.version:
        return
    from ctxsan.plugin import recorder, supervisor, verdict

    supervisor.require_shim()
    chosen = settings.Settings.of(config, options)
    config.pluginmanager.register(recorder.Recorder(chosen), "ctxsan-recorder")
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(verdict.Verdict(config, chosen), "ctxsan-verdict")
