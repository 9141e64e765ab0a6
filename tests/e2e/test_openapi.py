"""The daemon's requests and the simulator's replies, against Fivetran's own definition."""

import dataclasses
import json

import pytest

from harness import add_jobs
from harness.jobs import section
from sim.server import Reply, Request

SYNC = Request("POST", "/v1/connections/orders/sync", {"accept": "application/json;version=2"},
               b'{"force": false}', connection=0, time=0,
               reply=Reply(200, {"code": "Success", "message": "Done"}))


def test_all_the_daemons_traffic_is_as_defined(fivetran, syncrond, openapi):
    fivetran.quirks.max_page = 8
    fivetran.add("named", schema="shop_db", succeeded_at=None)
    fivetran.add("failing", outcome="failed")
    fivetran.add("put_off", outcome=["rescheduled", "succeeded"], reschedule_in=1)
    daemon = syncrond(add_jobs(fivetran, **{f"job{number}": "" for number in range(12)}) +
                      section("failing") + section("put_off") +
                      section("named", connector="Warehouse/shop_db") +
                      section("tables", connector="job0", action="resync", tables="public.orders") +
                      section("whole", connector="job1", action="resync", tables="all"))
    daemon.ctl("run", *(job["name"] for job in daemon.get("/v1/status")["jobs"]), "--wait",
               status=1)
    fivetran.connectors["job0"].duration = None
    fivetran.request_sync("job0")
    daemon.request("job0", force=True, awaited=True)
    daemon.wait_for_run("job0", "running")

    openapi.check(fivetran.requests)
    for path in ("/v1/groups", "/v1/connections", "/v1/connections/job0", "*/sync", "*/resync"):
        assert fivetran.seen("*", path), f"{path} was not exercised"
    assert {"force": True} in [trigger.json for trigger in fivetran.triggers()]


@pytest.mark.parametrize("change, complaint", [
    ({"target": "/v1/connections/orders/force"}, "no such operation"),
    ({"target": SYNC.target + "?now=1"}, "no such parameter"),
    ({"headers": {"accept": "*/*"}}, "Accept"),
    ({"body": json.dumps({"force": "no"}).encode()}, "boolean"),
    ({"body": json.dumps({"forced": True}).encode()}, "forced"),
    ({"reply": Reply(200, {"message": "Done"})}, "code"),
])
def test_the_check_itself_finds_mistakes(openapi, change, complaint):
    openapi.check([SYNC])
    with pytest.raises(AssertionError, match=complaint):
        openapi.check([dataclasses.replace(SYNC, **change)])
