"""Informatica's tasks as the daemon's jobs."""

import pytest

from harness import stays, wait_for
from sim.informatica import LOGIN_PAGE, LOGIN_REDIRECT, Informatica

RESYNC = "[job copy]\ninformatica_task = Orders\naction = resync\n"
PLAIN = "[job copy]\ninformatica_task = orders\n"


@pytest.fixture
def informatica(serve):
    return serve(Informatica())


@pytest.fixture
def start(informatica, syncrond):
    def make(jobs, files=None):
        return syncrond(informatica.section() + jobs,
                        files={**informatica.files(), **(files or {})})

    return make


def run(daemon, job="copy"):
    count = len(daemon.runs(job)) + 1
    daemon.request(job)
    return daemon.wait_for_run(job, count=count)


def wait_for_polls(informatica, count):
    before = len(informatica.seen("GET", "/dbmi/api/v1/*"))
    wait_for(lambda: len(informatica.seen("GET", "/dbmi/api/v1/*")) >= before + count)


@pytest.mark.parametrize("lapsed_reply", [None, LOGIN_PAGE, LOGIN_REDIRECT],
                         ids=["401", "page", "redirect"])
def test_a_mixed_chain_completes_once_across_a_kill_and_an_expiry(fivetran, informatica, start,
                                                                  lapsed_reply):
    informatica.lapsed_reply = lapsed_reply or informatica.lapsed_reply
    connector = fivetran.add("shop")
    task = informatica.add("orders", status="completed", duration=None)
    daemon = start("[job shop]\nconnector = shop\n" + RESYNC + "after = shop\n"
                   "[job models]\ncommand = /bin/sh -c 'echo built >>models.txt'\n"
                   "directory = .\nafter = copy\n")
    unanswered = informatica.fault("POST", "*/job/start", hang=True, after=True)
    daemon.request("shop")
    wait_for(lambda: task.loads)
    daemon.kill()
    unanswered.clear()

    daemon.start()
    daemon.wait_for_run("copy", "running")
    informatica.expire_sessions()
    informatica.finish(task)
    daemon.wait_for_run("models")

    assert [(r["job"], r["state"]) for r in daemon.runs()] == [
        ("shop", "succeeded"), ("copy", "succeeded"), ("models", "succeeded")]
    assert (len(connector.syncs), informatica.changes()) == (1, ["start"])
    assert (daemon.directory / "models.txt").read_text() == "built\n"
    assert len(informatica.logins()) == 3
    assert daemon.get("/v1/status")["health"] == "ok"


@pytest.mark.parametrize("end_times", [True, False])
def test_the_previous_result_is_not_ours_and_a_warning_is_no_success(informatica, start, end_times):
    informatica.end_times = end_times
    task = informatica.add("orders", status="completed", lag=None, duration=None)
    daemon = start(RESYNC)
    daemon.request("copy")
    wait_for(lambda: task.loads)
    wait_for_polls(informatica, 2)
    assert daemon.runs()[0]["state"] == "starting"

    informatica.begin(task)
    task.tables["items"], task.status = "FAILED", "warning"
    daemon.wait_for_run("copy", "running")
    informatica.finish(task, "warning", failed=["items"])
    ended = daemon.wait_for_run("copy")
    assert ended["state"] == "failed" and "1 table failed: items" in ended["message"]


@pytest.mark.parametrize("before, end_times", [("completed", True), ("deployed", False)])
def test_a_load_that_is_over_between_two_polls_counts(informatica, start, before, end_times):
    informatica.end_times = end_times
    informatica.add("orders", status=before, duration=0)
    assert run(start(RESYNC))["state"] == "succeeded"


def test_only_a_resync_truncates(informatica, start):
    task = informatica.add("orders")
    daemon = start(PLAIN)
    assert run(daemon)["state"] == "succeeded"
    refused = run(daemon)
    assert refused["reason"] == "rejected" and "action = resync" in refused["message"]
    assert [load.truncated for load in task.loads] == [False]


def test_a_retry_resumes(informatica, start):
    task = informatica.add("orders", status="completed", outcomes=["failed"])
    assert run(start(RESYNC + "retries = 1\nretry_delay = 1s\n"))["state"] == "succeeded"
    assert task.actions == ["start", "resume"]


def test_a_doubtful_start_is_never_repeated(informatica, start):
    informatica.add("orders", status="completed")
    informatica.fault("POST", "*/job/start", status=502)
    assert run(start(RESYNC + "start_timeout = 1s\nretries = 1\n"))["state"] == "unknown"
    assert informatica.changes() == ["start"]


def test_a_start_that_is_always_refused_ends_the_run(informatica, start):
    informatica.add("orders", status="completed")
    informatica.fault("POST", "*/job/start", status=409, times=None,
                      body={"errorMessage": "WRONG_ACTION_FOR_COMPLETED_JOB"})
    assert "WRONG_ACTION_FOR_COMPLETED_JOB" in run(start(RESYNC))["message"]


@pytest.mark.parametrize("status, words", [(409, "Job is busy"),
                                           (500, "Could not find active agents")])
def test_a_start_that_cannot_be_taken_yet_is_sent_again(informatica, start, status, words):
    task = informatica.add("orders", status="completed")
    informatica.fault("POST", "*/job/start", status=status, body={"errorMessage": words}, times=2)
    assert run(start(RESYNC + "start_timeout = 2s\n"))["state"] == "succeeded"
    assert task.actions == ["start"]


def test_a_cdc_task_is_kept_up_until_it_is_cancelled(informatica, start):
    informatica.internal_route = False
    task = informatica.add("orders", "cdc")
    daemon = start(PLAIN)
    assert [run(daemon)["state"], run(daemon)["state"]] == ["succeeded"] * 2
    informatica.finish(task, "stopped")
    assert run(daemon)["state"] == "succeeded"
    daemon.restart()
    assert "copy: if its Informatica task is still up" in daemon.ctl("cancel", "copy").stdout
    wait_for(lambda: task.status == "stopped")
    assert informatica.changes() == ["start", "resume", "stop"]


def test_each_failure_of_a_cdc_task_is_told_and_resuming_is_bounded(informatica, start):
    task = informatica.add("orders", "cdc", status="running")
    daemon = start(PLAIN)
    for _ in range(4):
        informatica.finish(task, "failed", error="permission denied")
        told = run(daemon)
        assert told["state"] == "failed" and "permission denied" in told["message"]
        daemon.restart()
    assert task.actions == ["resume"] * 3
    assert f"syncronctl informatica resume {task.id}" in told["message"]

    daemon.ctl("informatica", "resume", task.id, "--wait")
    assert run(daemon)["state"] == "succeeded"


def test_the_failure_of_a_cdc_task_outlasts_a_crash_after_its_resume(informatica, start):
    task = informatica.add("orders", "cdc", status="failed", error="permission denied")
    daemon = start(PLAIN)
    informatica.fault("POST", "*/job/resume", hang=True, after=True)
    daemon.request("copy")
    wait_for(lambda: task.loads)
    daemon.kill()
    daemon.start()
    assert "permission denied" in daemon.wait_for_run("copy", "failed")["message"]
    assert run(daemon)["state"] == "succeeded"


@pytest.mark.parametrize("status", ["running", "warning"])
def test_a_cdc_task_that_runs_with_a_failed_table_is_no_success(informatica, start, status):
    informatica.end_times = False
    task = informatica.add("orders", "cdc", status=status,
                           tables={"orders": "RUNNING", "items": "FAILED"})
    daemon = start(PLAIN)
    told = run(daemon)
    assert told["state"] == "failed" and "1 table failed: items" in told["message"]
    task.tables["items"] = "RUNNING"
    assert run(daemon)["state"] == "succeeded"
    assert informatica.changes() == []


@pytest.mark.parametrize("path, status, body", [
    ("*/user/login", 403, "<h1>Forbidden</h1>"), ("*/user/login", 403, {"message": "Forbidden"}),
    ("*/user/login", 404, ""), ("*/user/login", 401, ""), ("*/task/details", 404, "<h1>Gone</h1>"),
    ("*/job/start", 403, "<h1>Forbidden</h1>")])
def test_a_gateways_refusal_is_retried(informatica, start, path, status, body):
    task = informatica.add("orders")
    fault = informatica.fault("*", path, status=status, body=body)
    assert run(start(PLAIN))["state"] == "succeeded"
    assert (fault.hits, task.actions) == (1, ["start"])


def test_a_wrong_password_is_tried_once_whatever_restarts(informatica, start):
    informatica.add("orders")
    daemon = start(PLAIN, files={"informatica.password": "stale"})
    daemon.request("copy")
    for stop in [daemon.kill, daemon.stop] * 3:
        daemon.wait_for(lambda: "UI_10000" in daemon.ctl("health", status=None).stdout)
        daemon.ctl("reload")
        stop()
        daemon.start()
    daemon.wait_for(lambda: "informatica.login.json" in daemon.ctl("health", status=None).stdout)
    assert len(informatica.logins()) == 1

    informatica.password = "stale"
    (daemon.state_dir / "informatica.login.json").unlink()
    daemon.ctl("reload")
    assert daemon.wait_for_run("copy")["state"] == "succeeded"


def test_crashes_before_the_answer_to_a_login_do_not_lock_the_user(informatica, start):
    informatica.add("orders")
    informatica.fault("POST", "*/user/login", hang=True, after=True, times=None)
    daemon = start(PLAIN, files={"informatica.password": "stale"})
    daemon.request("copy")
    for count in (1, 2, 3):
        wait_for(lambda: informatica.rejections == count)
        daemon.kill()
        daemon.start()
    daemon.wait_for(lambda: "could lock" in daemon.ctl("health", status=None).stdout)
    assert informatica.rejections == 3


@pytest.mark.parametrize("status", ["stopped", "aborted"])
def test_a_load_that_a_person_stops_is_cancelled_and_not_retried(informatica, start, status):
    task = informatica.add("orders", duration=None)
    daemon = start(PLAIN + "retries = 2\nretry_delay = 1s\n")
    daemon.request("copy")
    daemon.wait_for_run("copy", "running")
    informatica.finish(task, status)
    assert (daemon.wait_for_run("copy")["state"], task.actions) == ("cancelled", ["start"])


def test_cancel_stops_a_load(informatica, start):
    task = informatica.add("orders", duration=None)
    daemon = start(RESYNC)
    daemon.request("copy")
    daemon.wait_for_run("copy", "running")
    daemon.ctl("cancel", "copy")
    assert daemon.wait_for_run("copy")["state"] == "cancelled"
    wait_for(lambda: task.status == "stopped")


def test_a_name_is_followed_from_task_to_task(informatica, start):
    daemon = start(RESYNC)
    assert run(daemon)["reason"] == "not_found"
    first = informatica.add("orders", status=None)
    assert f"informatica deploy {first.id}" in run(daemon)["message"]
    first.status, first.job_id = "deployed", 1
    assert run(daemon)["state"] == "succeeded"

    first.definition["general"]["name"] = "orders_old"
    second = informatica.add("orders")
    assert run(daemon)["state"] == "succeeded"
    assert first.actions == second.actions == ["start"]


def test_a_rejected_login_waits_for_a_reload_and_no_secret_leaves(informatica, start):
    task = informatica.add("orders", duration=None)
    informatica.add("changes", "cdc")
    daemon = start(RESYNC + "[job changes]\ninformatica_task = changes\n",
                   files={"informatica.password": 'mark-7f3a"stale'})
    daemon.request("copy")
    daemon.wait_for(lambda: "UI_10000" in daemon.http("GET", "/v1/status").text)
    daemon.request("changes")
    shown = [daemon.ctl(*verb, status=None).stdout for verb in (["why", "changes"], ["health"])]
    assert "reload" in shown[1] and len(informatica.requests) == 1
    shown.append((daemon.state_dir / "informatica.login.json").read_text())

    daemon.write("informatica.password", informatica.password)
    daemon.ctl("reload")
    assert daemon.wait_for_run("changes")["state"] == "succeeded"
    daemon.wait_for_run("copy", "running")
    informatica.finish(task, "failed", error=f"{informatica.password} {informatica.issued[0]}")
    assert "****** ******" in daemon.wait_for_run("copy")["message"]
    assert len(informatica.logins()) == 2

    shown += [daemon.http("GET", path).text for path in ("/v1/status", "/v1/runs", "/metrics")]
    daemon.stop()
    shown += [path.read_text("latin-1") for path in daemon.state_dir.rglob("*") if path.is_file()]
    for secret in ("mark-7f3a", *informatica.issued):
        assert not [text for text in [*shown, daemon.log] if secret in text]


def test_a_task_shares_pools_alerts_and_why_with_other_jobs(fivetran, informatica, start):
    fivetran.add("shop")
    task = informatica.add("orders", status="deployed", duration=None)
    daemon = start(PLAIN + "pool = one\n[job shop]\nconnector = shop\npool = one\n"
                   "[job models]\ncommand = true\nafter = copy\n[pool one]\nlimit = 1\n"
                   "[notify log]\ncommand = ./log\n",
                   files={"log": '#!/bin/sh\ncat >>"$(dirname "$0")/alerts"\n', "alerts": ""})
    daemon.request("copy")
    daemon.wait_for_run("copy", "running")
    daemon.request("shop")
    daemon.wait_for_reason("shop", "pool")
    why = daemon.ctl("why", "shop").stdout
    assert why.index("a slot in the pool one") < why.index("copy has been running")

    informatica.finish(task, "warning", failed=["items"])
    assert daemon.wait_for_run("shop")["state"] == "succeeded"
    assert daemon.wait_for_run("models")["state"] == "skipped"
    why = daemon.ctl("why", "models").stdout
    assert why.index("items") < why.index("syncronctl run copy")
    alert = wait_for((daemon.directory / "alerts").read_text)
    assert "items" in alert and "models" in alert


def test_a_failure_is_seen_though_its_message_has_a_nul(informatica, start):
    task = informatica.add("orders", duration=None)
    daemon = start(PLAIN)
    daemon.request("copy")
    wait_for(lambda: task.loads)
    informatica.finish(task, "failed", error="invalid byte \0 in row 7")
    failure = daemon.wait_for_run("copy")
    assert failure["state"] == "failed" and "invalid byte" in failure["message"]


def test_a_start_is_not_sent_after_a_login_once_its_run_is_cancelled(informatica, start):
    task = informatica.add("orders", duration=None)
    daemon = start(PLAIN)
    informatica.fault("POST", "*/job/start", status=401)
    login = informatica.fault("POST", "*/user/login", hang=True, skip=1)
    daemon.request("copy")
    wait_for(lambda: login.hits)
    daemon.post("/v1/cancel", {"jobs": ["copy"]})
    login.clear()
    assert daemon.wait_for_run("copy")["state"] == "cancelled"
    assert stays(lambda: not task.loads, 0.5)
