"""Fivetran's API fails, stalls, loses replies and refuses us."""

import time

import pytest

from harness import add_jobs, free_port, stays
from harness.jobs import section
from sim.fivetran import Fivetran
from sim.server import Server

REQUEST_TIMEOUT = 30  # the daemon's
LOST_REPLIES = {"reset": {"reset": True}, "500": {"status": 500},
                "504": {"status": 504, "body": "<html>Gateway Time-out</html>"},
                "cut": {"cut": True}}


def health(daemon):
    return daemon.get("/v1/health")["health"]


@pytest.mark.parametrize("action", ["sync", "resync"])
def test_a_start_whose_reply_is_lost_is_adopted(fivetran, syncrond, action):
    keys = {"action": "resync", "tables": "all"} if action == "resync" else {}
    daemon = syncrond("".join(section(name, **keys) for name in LOST_REPLIES))
    for name, fault in LOST_REPLIES.items():
        connector = fivetran.add(name)
        fivetran.fault("POST", f"*/{name}/{action}", after=True, **fault)

        assert daemon.run(name)["state"] == "succeeded", name
        assert len(fivetran.triggers(name)) == len(connector.syncs) == 1, name


def test_a_sync_that_was_lost_on_its_way_is_sent_again(fivetran, syncrond):
    orders = fivetran.add("orders")
    fivetran.fault("POST", reset=True)
    run = syncrond(section("orders", start_timeout="1s")).run("orders")

    assert run["state"] == "succeeded"
    assert (len(fivetran.triggers()), len(orders.syncs)) == (2, 1)


def test_a_resync_with_no_sign_either_way_ends_unknown(fivetran, syncrond):
    fivetran.add("orders")
    fivetran.fault("POST", reset=True)
    daemon = syncrond(section("orders", action="resync", tables="all", start_timeout="1s"))

    assert daemon.run("orders")["state"] == "unknown"
    assert len(fivetran.triggers()) == 1


@pytest.mark.parametrize("fault", [
    {"status": 503, "body": "<html>Service Unavailable</html>"},
    {"status": 200, "body": {"code": "Success"}},
    {"status": 200, "body": '{"code":"Success","data":{"id":"ord'},
    {"cut": True},
], ids=["503", "no data", "half the JSON", "half the body"])
def test_a_run_outlasts_bad_replies_to_its_polls(fivetran, syncrond, fault):
    fivetran.add("orders")
    bad_polls = fivetran.fault("GET", skip=1, times=2, **fault)

    assert syncrond(section("orders")).run("orders")["state"] == "succeeded"
    assert bad_polls.hits == 2 and len(fivetran.triggers()) == 1


def test_a_429_silences_the_whole_account(fivetran, syncrond):
    fivetran.fault(status=429, body={"code": "TooManyRequests"}, headers={"Retry-After": 3})
    daemon = syncrond(add_jobs(fivetran, orders="", billing=""))
    daemon.request("orders", awaited=True)
    daemon.wait_for(lambda: daemon.get("/v1/status")["accounts"][0]["silent_until"] or
                    len(fivetran.requests) > 1)

    assert daemon.run("billing")["state"] == "succeeded"
    assert daemon.wait_for_run("orders")["state"] == "succeeded"
    assert fivetran.requests[1].time >= fivetran.requests[0].time + 3 - 0.01


def test_a_refused_key_alerts_once_and_a_reload_mends_it(fivetran, syncrond, serve):
    hook = serve(Server())
    hook.route("POST", "/alerts", lambda request: {})
    daemon = syncrond(add_jobs(fivetran, orders="", billing="orders") +
                      f"[notify team]\nurl = {hook.url}/alerts\n")
    fivetran.key = "rotated-key-7731"
    daemon.request("orders", awaited=True)
    daemon.wait_for(lambda: hook.requests, "an alert")

    assert health(daemon) == "degraded"
    assert daemon.runs("orders")[0]["state"] == "waiting"
    refused = len(fivetran.requests)
    assert stays(lambda: len(fivetran.requests) <= refused + 1, 2)

    daemon.write("fivetran.key", fivetran.key + "\n")
    daemon.ctl("reload")
    assert daemon.wait_for_run("billing")["state"] == "succeeded"
    daemon.wait_for(lambda: len(hook.requests) > 1, "the recovery")
    assert [alert.json["event"] for alert in hook.requests] == ["degraded", "recovered"]
    assert health(daemon) == "ok"


@pytest.mark.parametrize("method, skip", [("GET", 0), ("POST", 0), ("GET", 1)],
                         ids=["look", "trigger", "poll"])
def test_a_stalled_reply_holds_up_no_other_job(fivetran, syncrond, method, skip):
    daemon = syncrond(add_jobs(fivetran, stalled="", other=""))
    stall = fivetran.fault(method, hang=True, skip=skip)
    daemon.request("stalled", awaited=True)
    daemon.wait_for(lambda: stall.hits, "the stall")

    assert daemon.run("other")["state"] == "succeeded"
    assert "stalled" in daemon.ctl("status").stdout
    assert time.time() < fivetran.requests[0].time + REQUEST_TIMEOUT
    stall.clear()
    assert daemon.wait_for_run("stalled")["state"] == "succeeded"
    assert len(fivetran.connectors["stalled"].syncs) == 1


def test_a_single_read_decides_whether_an_unlisted_connector_is_gone(fivetran, syncrond):
    names = [f"job{number}" for number in range(20)]
    daemon = syncrond(add_jobs(fivetran, **dict.fromkeys(names, "")))
    del fivetran.connectors["job0"]
    fivetran.quirks.max_page = 10

    def list_without_job1(request, group=None):
        listed = [each for each in fivetran.connectors.values() if each.id != "job1"]
        return fivetran.page(request, listed, fivetran.describe)

    fivetran.route("GET", "/v1/connections", list_without_job1)
    fivetran.route("GET", "/v1/groups/{group}/connections", list_without_job1)
    daemon.ctl("run", *names, "--wait", status=1)

    assert any("cursor" in request.query for request in fivetran.requests)
    assert fivetran.seen("GET", "/v1/connections/job0")
    assert {run["job"]: run["reason"] for run in daemon.runs()
            if run["state"] != "succeeded"} == {"job0": "not_found"}


def test_an_api_that_is_down_at_the_start_gets_no_burst_when_it_returns(fivetran, syncrond, serve):
    port, names = free_port(), [f"job{number}" for number in range(10)]
    daemon = syncrond(f"[fivetran]\nurl = http://127.0.0.1:{port}\n" +
                      "".join(section(name, schedule="@every 1s") for name in names))
    daemon.wait_for(lambda: health(daemon) == "degraded")
    assert stays(lambda: daemon.get("/v1/health")["counts"]["waiting"] <= 2 * len(names), 2)
    daemon.ctl("health", status=1)

    returned = serve(Fivetran(port=port))
    with returned.lock:
        connectors = [returned.add(name, duration=None) for name in names]
    daemon.wait_for(lambda: all(connector.syncing for connector in connectors), "every sync")
    daemon.wait_for(lambda: health(daemon) == "ok")
    assert len(returned.triggers()) == len(names)
    last_trigger = returned.triggers()[-1].time
    assert sum(read.time < last_trigger for read in returned.seen("GET")) <= len(names)
