"""State that a released version stored must open, whole, in every later one.

Each file in states/ is a dump taken from the real daemon, killed while it ran JOBS: `orders` was
syncing for a request, `ads` had failed, and `audit` was held with a run waiting.
"""

import contextlib
import sqlite3
from pathlib import Path

import pytest

JOBS = """
    [daemon]
    keep_history = 3650d
    [job orders]
    connector = orders
    [job billing]
    connector = billing
    after = orders
    [job ads]
    connector = ads
    [job audit]
    connector = audit
"""
DUMPS = sorted(Path(__file__).with_name("states").glob("format-*.sql"))


@pytest.mark.parametrize("dump", DUMPS, ids=lambda dump: dump.stem)
def test_a_released_format_opens_and_its_runs_carry_on(fivetran, syncrond, dump):
    fivetran.add("orders", duration=None)
    for name in ("billing", "ads", "audit"):
        fivetran.add(name, duration=0.1)
    daemon = syncrond(JOBS)
    daemon.stop()
    for file in daemon.state_dir.glob("state.db*"):
        file.unlink()
    with contextlib.closing(sqlite3.connect(daemon.state_dir / "state.db")) as database:
        database.executescript(dump.read_text())
    fivetran.request_sync("orders")
    fivetran.finish("orders")

    daemon.start()

    assert daemon.wait_for_run("billing")["state"] == "succeeded"
    assert [(run["job"], run["state"], run["reason"]) for run in daemon.runs()] == [
        ("ads", "failed", "failed"), ("audit", "waiting", "held"),
        ("orders", "succeeded", None), ("billing", "succeeded", None)]
    assert "month-end close" in daemon.runs("audit")[0]["message"]
    assert not fivetran.triggers("orders") and not fivetran.triggers("audit")
    daemon.ctl("resume", "audit")
    assert daemon.wait_for_run("audit")["id"] == 2
