"""A pytest plugin that reports in the Test Anything Protocol, which Automake reads."""

import os


class TapReporter:
    def __init__(self, descriptor):
        self._stream = os.fdopen(descriptor, "w", buffering=1)
        self._reports = {}
        self._count = 0

    def _report(self, name, reports):
        self._count += 1
        verdict = "not ok" if any(report.failed for report in reports) else "ok"
        line = f"{verdict} {self._count} {name.replace('#', '_')}"
        if verdict == "ok" and reports[0].skipped:
            line += f" # SKIP {getattr(reports[0], 'wasxfail', None) or reports[0].longrepr[2]}"
        print(line, file=self._stream)

    def pytest_collectreport(self, report):
        if not report.passed:
            self._report(report.nodeid, [report])

    def pytest_runtest_logreport(self, report):
        """A test has one verdict, from its set-up, its call and its teardown together."""
        reports = self._reports.setdefault(report.nodeid, [])
        reports.append(report)
        if report.when not in ("setup", "call"):
            self._report(report.nodeid, sorted(reports, key=lambda report: report.passed))

    def pytest_sessionfinish(self):
        print(f"1..{self._count}", file=self._stream)
