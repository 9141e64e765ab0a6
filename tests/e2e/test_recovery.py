"""Our own side fails: a crash, a full disk, a second daemon, a reload in the middle of a run."""

import resource
import signal

import pytest

from harness import add_jobs, run, stays
from harness.jobs import section

# Where the daemon is when it is killed: held up by this request.
CRASH_POINTS = {
    "look": {"method": "GET"},
    "trigger lost": {"method": "POST", "reset": True},
    "trigger taken": {"method": "POST", "after": True},
    "poll": {"method": "GET", "skip": 1},
    "hand-over": {"method": "POST", "path": "*/billing/*", "reset": True},
}


def crash_at(daemon, point):
    stall = daemon.fivetran.fault(hang=True, **CRASH_POINTS[point])
    daemon.request("orders", awaited=True)
    daemon.wait_for(lambda: stall.hits, point)
    daemon.kill()
    stall.clear()
    daemon.start()


@pytest.mark.parametrize("point", CRASH_POINTS)
def test_a_chain_completes_once_across_a_crash(fivetran, syncrond, point):
    daemon = syncrond("[defaults]\nstart_timeout = 1s\n" +
                      add_jobs(fivetran, orders="", billing="orders"))
    crash_at(daemon, point)
    daemon.wait_for_run("billing")

    assert [(run["job"], run["state"]) for run in daemon.runs()] == [
        ("orders", "succeeded"), ("billing", "succeeded")]
    [first], [second] = (connector.syncs for connector in fivetran.connectors.values())
    assert first.end <= second.start


@pytest.mark.parametrize("point, state", [("trigger lost", "unknown"),
                                          ("trigger taken", "succeeded")])
def test_a_crash_never_repeats_a_resync(fivetran, syncrond, point, state):
    fivetran.add("orders")
    daemon = syncrond(section("orders", action="resync", tables="all", start_timeout="1s"))
    crash_at(daemon, point)

    assert daemon.wait_for_run("orders")["state"] == state
    assert len(fivetran.triggers()) == 1


def test_a_stop_does_not_wait_for_the_api_and_a_start_picks_the_run_up(fivetran, syncrond):
    orders = fivetran.add("orders", duration=None)
    daemon = syncrond(section("orders"))
    daemon.request("orders", awaited=True)
    running = daemon.wait_for_run("orders", "running")
    stall = fivetran.fault("GET", hang=True)
    daemon.wait_for(lambda: stall.hits, "a stalled poll")
    daemon.stop()
    fivetran.finish("orders")

    ended = daemon.start().wait_for_run("orders")
    assert (ended["id"], ended["state"]) == (running["id"], "succeeded")
    assert len(orders.syncs) == len(fivetran.triggers()) == 1


def test_nothing_starts_while_the_disk_takes_no_writes(fivetran, syncrond):
    daemon = syncrond(add_jobs(fivetran, orders="", billing="orders"), start=False)
    orders = fivetran.connectors["orders"]
    orders.duration = None
    daemon.start(wrapper=["env", "--ignore-signal=XFSZ"])
    daemon.request("orders", awaited=True)
    daemon.wait_for_run("orders", "running")

    # Unlike a full file system, a limit on file size needs no root. SQLite sees a failed write.
    _, ceiling = limits = resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (0, ceiling))
    fivetran.finish("orders")
    [problem] = daemon.wait_for(lambda: daemon.get("/v1/health")["problems"], "a problem")
    assert problem["kind"] == "storage"
    assert problem["message"].split()[0] in daemon.ctl("health", status=1).stdout
    assert stays(lambda: not fivetran.triggers("billing"), 2)

    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, limits)
    assert daemon.wait_for_run("billing")["state"] == "succeeded"
    assert daemon.get("/v1/health")["health"] == "ok"
    assert [run["state"] for run in daemon.restart().runs()] == ["succeeded", "succeeded"]
    assert len(fivetran.triggers()) == 2


def test_a_second_daemon_is_refused_and_leaves_the_first_alone(fivetran, syncrond):
    daemon = syncrond(add_jobs(fivetran, orders=""))
    socket_before = daemon.socket.stat().st_ino
    second = run("syncrond", "-c", daemon.config, status=None)

    assert second.returncode != 0 and str(daemon.state_dir) in second.stderr
    assert daemon.socket.stat().st_ino == socket_before
    assert daemon.run("orders")["state"] == "succeeded"


def test_a_broken_reload_shows_its_errors_and_changes_nothing(fivetran, syncrond):
    daemon = syncrond(add_jobs(fivetran, orders=""))
    daemon.configure("[job other]\nconector = x\nafter = nobody\n")
    errors = daemon.ctl("reload", status=1).stderr
    assert f"{daemon.config}:2: " in errors and f"{daemon.config}:3: " in errors

    logged = daemon.log.count("conector")
    daemon.signal(signal.SIGHUP)
    daemon.wait_for(lambda: daemon.log.count("conector") > logged, "the errors in the log")
    assert [job["name"] for job in daemon.get("/v1/status")["jobs"]] == ["orders"]
    assert daemon.run("orders")["state"] == "succeeded"


@pytest.mark.parametrize("edited", [section("spare"), section("orders", connector="spare")],
                         ids=["removed", "changed"])
def test_a_run_is_followed_to_its_end_whatever_becomes_of_its_job(fivetran, syncrond, edited):
    fivetran.add("orders", duration=None, outcome="failed")
    fivetran.add("spare")
    daemon = syncrond(section("orders"))
    daemon.request("orders", awaited=True)
    daemon.wait_for_run("orders", "running")
    daemon.configure(edited)
    daemon.ctl("reload")
    daemon.restart()
    assert daemon.runs("orders")[0]["state"] == "running"
    fivetran.finish("orders")

    ended = daemon.wait_for_run("orders")
    assert (ended["state"], ended["reason"]) == ("failed", "failed")
    assert len(fivetran.triggers()) == 1
