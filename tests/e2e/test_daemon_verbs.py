"""The verbs that talk to the daemon, as people and scripts see them."""

import contextlib
import json
import os
import pty
import pwd
import re
import subprocess
import termios
import time
from datetime import datetime, timedelta, timezone

import pytest

from harness import binary, seconds, stays, wait_for
from harness.programs import environment
from harness.waiting import DEADLINE

USER = pwd.getpwuid(os.getuid()).pw_name
INDIA = timezone(timedelta(hours=5.5))
CHAIN = """
    [job orders]
    connector = orders
    schedule = 0 0 29 2 *

    [job billing]
    connector = billing
    after = orders
"""


@pytest.fixture
def orders(fivetran):
    fivetran.add("billing", group_id="finance")
    return fivetran.add("orders")


@pytest.fixture
def daemon(orders, syncrond):
    return syncrond(CHAIN)


@contextlib.contextmanager
def in_background(daemon, *arguments):
    """The process, and a function that returns all that it has printed."""
    path = daemon.write("printed", "")
    with path.open("w") as output, subprocess.Popen(
            [binary("syncronctl"), "-c", daemon.config, *arguments], env=environment(),
            stdout=output, stderr=output) as process:
        try:
            yield process, path.read_text
        finally:
            process.kill()


def on_terminal(daemon, *arguments, columns=80, watch=len, **env):
    reader, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, columns))
    with subprocess.Popen([binary("syncronctl"), "-c", daemon.config, *arguments], stdout=terminal,
                          stderr=terminal, env=environment({"TERM": "xterm", **env})) as process:
        os.close(terminal)
        shown = b""
        with contextlib.suppress(OSError):
            while piece := os.read(reader, 65536):
                shown += piece
                watch(shown)
    os.close(reader)
    assert process.returncode == 0, shown
    return shown.decode()


def row(text, first):
    """The cells of the table's row that starts with this one."""
    return next(cells for line in text.splitlines()
                if (cells := re.split(r"  +", line.strip()))[0] == first)


def test_run_wait_follows_the_chain_and_status_shows_it(daemon):
    followed = daemon.ctl("run", "orders", "--wait").stdout
    assert re.findall(r"(\w+) +succeeded  ", followed) == ["orders", "billing"]
    assert followed.splitlines()[-1].startswith("2 runs succeeded")

    table = daemon.ctl("status").stdout
    assert table.startswith("ok: 2 jobs, 0 running, 0 waiting")
    assert row(table, "billing")[1:3] == ["idle", "succeeded"]
    account, = (each for each in daemon.get("/v1/status")["accounts"] if each["name"] == "fivetran")
    assert row(table, "fivetran")[3] == f"{account['remaining']} of 20000"

    card = daemon.ctl("status", "orders").stdout
    assert row(card, "Schedule")[1] == "0 0 29 2 * (UTC)" and "billing" not in card
    assert [job["last_run"]["cause"] for job in daemon.ctl("status", "--json").json["jobs"]] \
        == ["request", "upstream"]
    assert daemon.ctl("health").stdout.startswith("ok")


def test_a_failure_is_traced_to_its_root(daemon, orders):
    orders.outcome, orders.failure = "failed", "No \033]0;owned\a\npassword."
    waited = daemon.ctl("run", "orders", "--wait", "--json", status=1)
    assert [run["state"] for run in waited.json["runs"]] == ["failed", "skipped"]
    assert "2 of 2 runs did not succeed; see `syncronctl why orders`" in waited.stderr

    why = daemon.ctl("why", "billing").stdout
    assert why.index("billing") < why.index("password") < why.index("syncronctl run orders")
    table = daemon.ctl("status").stdout
    assert re.findall(r"(?m)^! (\w+):", table) == ["orders"]
    assert not re.search("[\033\a]", why + table)
    ended = datetime.fromtimestamp(seconds(waited.json["runs"][0]["ended_at"]), INDIA)
    assert f"{ended:%F %T}" in daemon.ctl("why", "orders", env={"TZ": "Asia/Kolkata"}).stdout

    assert row(daemon.ctl("history").stdout, str(waited.json["runs"][0]["id"]))[5] == f"by {USER}"
    for arguments, jobs in ((["--state", "Failed, timed_out", "--since", "1h"], ["orders"]),
                            (["--limit=1"], ["billing"]),
                            (["--before", waited.json["runs"][1]["id"]], ["orders"]),
                            (["--until", "1h"], [])):
        found = daemon.ctl("history", "--json", *arguments).json["runs"]
        assert [run["job"] for run in found] == jobs


def test_an_unknown_job_gets_the_nearest_name_and_changes_nothing(daemon):
    for verb in ("run", "hold"):
        assert "did you mean 'orders'?" in daemon.ctl(verb, "billing", "order", status=1).stderr
    assert daemon.ctl("why", "../status?", "--json", status=1).json["error"] == "not_found"
    assert [job["state"] for job in daemon.get("/v1/status")["jobs"]] == ["idle", "idle"]
    assert daemon.ctl("history").stdout == "No runs.\n"


def test_dry_run_only_and_now(daemon, fivetran):
    daemon.ctl("hold", "orders")
    preview = daemon.ctl("run", "orders", "--dry-run", "--wait").stdout
    assert row(preview, "orders")[1] == "sync (held)" and row(preview, "billing")[3] == "orders"
    assert daemon.runs() == []

    daemon.ctl("run", "orders", "--only", "--now", "--wait")
    assert [run["job"] for run in daemon.runs()] == ["orders"]


def test_force_stops_someone_elses_sync(daemon, fivetran, orders):
    orders.duration = None
    fivetran.request_sync("orders")
    wait_for(lambda: orders.syncing)
    daemon.ctl("run", "orders", "--force")
    wait_for(lambda: [sync.outcome for sync in orders.syncs] == ["cancelled", None])


def test_run_wait_outlasts_a_restart(daemon, fivetran, orders):
    orders.duration = None
    with in_background(daemon, "run", "orders", "--wait") as (process, printed):
        wait_for(lambda: "running" in printed())
        daemon.kill()
        wait_for(lambda: "The daemon is away" in printed())
        fivetran.finish("orders")
        daemon.start()
        assert process.wait(DEADLINE) == 0, printed()
        assert "2 runs succeeded" in printed() and len(orders.syncs) == 1


def test_hold_wait_drains_and_resume_lets_go(daemon, fivetran, orders):
    orders.duration = None
    assert daemon.ctl("run", "orders").stdout.startswith("Requested orders: run ")
    daemon.wait_for_run("orders", "running")
    with in_background(daemon, "hold", "--all", "--wait", "--reason", "up") as (process, printed):
        wait_for(lambda: "Waiting for 1 run" in printed())
        assert stays(lambda: process.poll() is None, 0.5)
        fivetran.finish("orders")
        assert process.wait(DEADLINE) == 0, printed()

    card = daemon.ctl("status", "billing").stdout
    assert row(card, "Held by")[1] == USER and row(card, "Held for")[1] == "up"
    assert fivetran.triggers("billing") == []
    assert daemon.ctl("resume", "--group", "finance").stdout == "Resumed billing.\n"
    assert daemon.wait_for_run("billing")["state"] == "succeeded"
    actions = daemon.ctl("history", "--actions").stdout
    assert re.findall(rf"{USER} +(\w+)", actions) == ["resume", "hold", "run"]


def test_hold_wait_outlasts_a_restart(daemon, fivetran, orders):
    orders.duration = None
    daemon.request("orders")
    daemon.wait_for_run("orders", "running")
    with in_background(daemon, "hold", "--all", "--wait") as (process, printed):
        wait_for(lambda: "Waiting for 1 run" in printed())
        daemon.kill()
        wait_for(lambda: "The daemon is away" in printed())
        daemon.start()
        assert stays(lambda: process.poll() is None, 0.5)
        fivetran.finish("orders")
        assert process.wait(DEADLINE) == 0, printed()
        assert re.search(r"orders +succeeded", printed())
    daemon.wait_for_reason("billing", "held")


def test_times_are_read_in_the_users_zone(daemon):
    def until(text):
        daemon.ctl("hold", "orders", "--until", text, env={"TZ": "Asia/Kolkata"})
        return seconds(daemon.get("/v1/status?job=orders")["jobs"][0]["hold"]["until"])

    assert until("2100-03-14") == seconds("2100-03-13T18:30:00Z")
    assert until("2100-03-14 8:00") == seconds("2100-03-14T02:30:00Z")
    assert until("2100-03-14t08:00:05-01:00") == seconds("2100-03-14T09:00:05Z")
    assert int(time.time()) + 5400 <= until("1h30m") <= time.time() + 5400
    past = datetime.now(INDIA).replace(second=0, microsecond=0)
    assert until(f"{past:%H:%M}") == (past + timedelta(days=1)).timestamp()


def test_cancel_and_events(daemon, orders):
    orders.duration = None
    with in_background(daemon, "events", "orders", "--json") as (process, printed):
        wait_for(lambda: "hello" in printed())
        daemon.request("orders")
        wait_for(lambda: '"running"' in printed())
        assert daemon.ctl("cancel", "orders").stdout.startswith("orders, run ")
        wait_for(lambda: '"cancelled"' in printed())
        events = [json.loads(line) for line in printed().split("\n")[:-1]]
        assert {event["run"]["job"] for event in events if "run" in event} == {"orders"}
    assert daemon.ctl("cancel", "--all").stdout == "No run was unfinished.\n"

    with in_background(daemon, "events") as (process, printed):
        wait_for(lambda: "(health)" in printed())
        daemon.post("/v1/hold", {"jobs": ["billing"]})
        wait_for(lambda: re.search(rf"\({USER}\) +hold +billing", printed()))
        daemon.stop()
        assert process.wait(DEADLINE) == 3


def test_logs_are_plain_text(syncrond):
    daemon = syncrond("[job say]\ncommand = /bin/cat words\ndirectory = .\n[job mute]\n"
                      "command = /bin/true", files={"words": "\033[32mok\033[0m\ta\0b\r\n\a\nend"})
    first, = daemon.ctl("run", "say", "--wait", "--json").json["runs"]
    daemon.write("words", "again\n")
    daemon.ctl("run", "say", "--wait")
    assert daemon.ctl("logs", "say").stdout == "again\n"
    assert daemon.ctl("logs", "say", "--run", first["id"]).stdout == "ok\ta\ufffdb\n \nend\n"
    assert "not of 'mute'" in daemon.ctl("logs", "mute", "--run", first["id"], status=1).stderr


def test_reload_shows_the_faults_of_a_broken_file(daemon):
    daemon.configure(CHAIN + "    shedule = @daily\n    retries = many")
    faults = daemon.ctl("reload", status=1).stderr.splitlines()
    assert [bool(re.match(rf"{daemon.config}:\d+: ", line)) for line in faults] == [True, True]

    daemon.configure(CHAIN + "    [job third]\n    connector = orders")
    assert daemon.ctl("reload").stdout == "Reloaded: 3 jobs, 1 added, 0 removed.\n"

    daemon.stop()
    daemon.configure(CHAIN + "    shedule = @daily")
    assert "shedule" in daemon.ctl("reload", status=1).stderr


def test_health_fails_when_degraded(syncrond):
    daemon = syncrond("[job late]\ncommand = /bin/true\nstale_after = 1s")
    daemon.request("late")
    daemon.wait_for(lambda: daemon.get("/v1/health")["health"] == "degraded")
    assert re.match(r"degraded.*\n! .*late", daemon.ctl("health", status=1).stdout)
    assert row(daemon.ctl("status").stdout, "late")[-1] == "stale"


def test_notify_test_fails_unless_each_alert_is_delivered(syncrond):
    daemon = syncrond("[notify good]\ncommand = /bin/cat\n[notify bad]\ncommand = /bin/false\n"
                      "[job a]\ncommand = /bin/true")
    results = daemon.ctl("notify", "test", status=1).stdout
    assert (row(results, "good")[1], row(results, "bad")[1]) == ("delivered", "failed")
    assert daemon.ctl("notify", "--json", "test", "good").json["results"][0]["ok"]


def test_tables_align_by_display_width_in_any_locale(syncrond):
    daemon = syncrond("[job a]\nconnector = 倉庫/e\u0301\n[job b]\nconnector = abc/de\nafter = a")
    lines = daemon.ctl("run", "a", "--dry-run", env={"LANG": "C"}).stdout.splitlines()
    assert lines[1].endswith("  倉庫/e\u0301  -") and lines[2].endswith("  abc/de  a")


def test_a_terminal_gets_colour_wrapping_and_live_progress(daemon, fivetran, orders):
    def finish_once_seen(shown):
        if b"1 running" in shown and orders.syncing:
            fivetran.finish("orders")

    orders.duration = None
    shown = on_terminal(daemon, "run", "orders", "--wait", "--only", watch=finish_once_seen)
    assert "\033[32msucceeded\033[m" in shown
    assert re.search(r"\r\033\[K\[\d+s\] 0 ended, 0 waiting, 1 running: orders \d+s", shown)
    assert "\033" not in on_terminal(daemon, "status", NO_COLOR=1)
    narrow = on_terminal(daemon, "run", "--help", columns=60, NO_COLOR=1)
    daemon.post("/v1/hold", {"all": True, "reason": "a reason that no line has room for " * 3})
    narrow += on_terminal(daemon, "history", "--actions", columns=60, NO_COLOR=1)
    assert all(len(line) <= 60 or len(line.split()) == 1 for line in narrow.splitlines())
    assert narrow.count("room") == 3


def test_a_problem_that_replaces_another_is_logged(syncrond):
    def jobs(stale):
        return "".join(f"[job {name}]\ncommand = /bin/true\n"
                       + ("stale_after = 1s\n" if name == stale else "") for name in "ab")

    daemon = syncrond(jobs("a"))
    daemon.wait_for(lambda: "a is stale" in daemon.log)
    daemon.configure(jobs("b"))
    daemon.ctl("reload")
    daemon.wait_for(lambda: "b is stale" in daemon.log and "a job was stale: a" in daemon.log)
