"""Jobs that run in dbt Cloud."""

import pytest

from sim.dbt import Dbt, envelope

JOB = 70471823400123


@pytest.fixture
def dbt(serve):
    return serve(Dbt())


@pytest.fixture
def requested(dbt, syncrond):
    """A daemon whose job `models` has just been asked for."""
    def start(keys=""):
        daemon = syncrond(f"{dbt.section}[job models]\ndbt_job = {JOB}\n{keys}", files=dbt.files)
        daemon.request("models", awaited=True)
        return daemon

    return start


def test_a_job_runs_once_and_says_who_started_it(dbt, requested):
    job = dbt.add(JOB, duration=0.2)
    run = requested().wait_for_run("models")
    assert run["state"] == "succeeded"
    assert [(str(r.id), r.cause) for r in job.runs] == [
        (run["external_id"], f"Syncron run {run['id']} of models")]


@pytest.mark.parametrize("outcome, words", [
    ("error", "Database Error in model orders"), ("cancelled", "was cancelled")])
def test_a_failure_links_to_the_run(dbt, requested, outcome, words):
    job = dbt.add(JOB, outcome=outcome)
    run = requested().wait_for_run("models")
    assert run["state"] == "failed"
    assert words in run["message"] and f"/runs/{job.runs[0].id}/" in run["message"]


@pytest.mark.parametrize("fault", [
    {"reset": True}, {"status": 500}, {"cut": True}, {"status": 200, "body": "<html>"}])
def test_a_doubtful_start_is_never_repeated(dbt, requested, fault):
    job = dbt.add(JOB)
    dbt.fault("POST", "*/run/", after=True, **fault)
    run = requested("retries = 2\nretry_delay = 1s").wait_for_run("models")
    assert run["state"] == "unknown" and len(job.runs) == 1


def test_a_throttled_start_is_sent_again(dbt, requested):
    job = dbt.add(JOB)
    dbt.fault("POST", "*/run/", status=429, headers={"Retry-After": 1})
    assert requested().wait_for_run("models")["state"] == "succeeded"
    first, second = dbt.seen("POST")
    assert len(job.runs) == 1 and second.time - first.time >= 0.99


def test_an_unknown_job_is_not_found(requested):
    run = requested().wait_for_run("models")
    assert run["reason"] == "not_found" and str(JOB) in run["message"]


@pytest.mark.parametrize("fault", [
    {"status": 404, "body": "<html>"}, {"status": 200, "body": {"data": {}}}])
def test_a_reply_that_is_not_dbts_does_not_end_the_run(dbt, requested, fault):
    dbt.add(JOB)
    spoilt = dbt.fault("GET", **fault)
    assert requested().wait_for_run("models")["state"] == "succeeded" and spoilt.hits == 1


def test_a_run_that_dbt_has_forgotten_ends_unknown(dbt, requested):
    dbt.add(JOB, duration=None)
    dbt.route("GET", "/api/v2/accounts/{account}/runs/{run}/", lambda *_: envelope(404))
    assert requested().wait_for_run("models")["state"] == "unknown"


def test_a_run_is_followed_across_a_crash(dbt, requested):
    job = dbt.add(JOB, duration=None)
    daemon = requested()
    daemon.wait_for(lambda: dbt.seen("GET"), "a poll")
    daemon.kill()
    dbt.finish(job.runs[0])
    assert daemon.start().wait_for_run("models")["state"] == "succeeded" and len(job.runs) == 1


def test_cancel_reaches_dbt(dbt, requested):
    job = dbt.add(JOB, duration=None)
    daemon = requested()
    daemon.wait_for_run("models", "running")
    daemon.ctl("cancel", "models")
    daemon.wait_for(lambda: job.runs[0].status == "cancelled", "the cancellation")
    assert daemon.wait_for_run("models")["state"] == "cancelled"


def test_cancel_before_the_start_is_answered_reaches_dbt(dbt, requested):
    job = dbt.add(JOB, duration=None)
    slow = dbt.fault("POST", "*/run/", after=True, hang=True)
    daemon = requested()
    daemon.wait_for(lambda: job.runs, "the start")
    daemon.ctl("cancel", "models")
    slow.clear()
    daemon.wait_for(lambda: job.runs[0].status == "cancelled", "the cancellation")


def test_an_echoed_token_is_struck_out(dbt, requested):
    dbt.add(JOB, outcome="error", failure=f"bad token {dbt.token}")
    dbt.fault("POST", status=403, body=envelope(403, message=f"{dbt.token} may not").body)
    daemon = requested()
    assert "****** may not" in daemon.wait_for_run("models")["message"]
    daemon.request("models", awaited=True)
    assert "bad token ******" in daemon.wait_for_run("models", count=2)["message"]
    assert dbt.token not in daemon.log
