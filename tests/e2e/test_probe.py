"""syncronctl probe, and the file that it saves."""

import json
import re
import time

import pytest

from harness import wait_for
from sim.fivetran import success
from sim.fivetran_model import timestamp
from sim.replay import Replay

pytest_plugins = ["management_fixtures"]

SHAPE, QUOTA, CLOCKS, SERVED, ENTRIES, VOLUME, ZERO, STAMP, CANCELLED, ABSENT, LIST = (
    "A connector has", "Replies state", "The clocks", "/sync-history", "Its entries",
    "A completed sync", "A volume", "succeeded_at is", "A cancelled", "An unknown",
    "The list agrees")
TRIGGER, STATE, END_STAMP, END_HISTORY = "A trigger", "The state", "A stamp", "The history"


def probe(ctl, *arguments, status=0, id="orders"):
    return json.loads(ctl("probe", id, "--json", *arguments, status=status).stdout)["findings"]


def about(findings, start):
    (found,) = (each for each in findings if each["assumption"].startswith(start))
    return found


def those(findings, finding):
    return [each for each in findings if each["finding"] == finding]


def serve_history(fivetran, *entries):
    """Each is a change to a sync that completed when `orders` last succeeded."""
    end = fivetran.stamp(fivetran.connectors["orders"].succeeded_at)
    usual = {"sync_id": "s", "start": end, "end": end, "status": "COMPLETED",
             "stages": {"load": {"volume": 0}}}
    fivetran.route("GET", "/v1/connections/{id}/sync-history", lambda request, id: success(
        {"items": [{**usual, **entry} for entry in entries]}))


@pytest.fixture
def orders(fivetran):
    return fivetran.add("orders", succeeded_at=time.time() - 3600)


def test_it_only_reads_and_confirms_an_account_that_is_as_documented(ctl, fivetran, orders):
    serve_history(fivetran, {}, {"status": "CANCELED", "end": timestamp(time.time())})
    findings = probe(ctl)
    assert those(findings, "confirmed") == findings and len(findings) == 11
    assert re.search(r"confirmed +The clocks", ctl("probe", "Warehouse/orders").stdout)
    assert {request.method for request in fivetran.requests} == {"GET"}


def test_what_an_empty_history_cannot_show_is_not_seen(ctl, orders):
    findings = probe(ctl)
    assert those(findings, "not seen") == [
        about(findings, each) for each in (ENTRIES, VOLUME, ZERO, STAMP, CANCELLED)]


def stale_list(fivetran):
    listed = {**fivetran.describe(fivetran.connectors["orders"]), "succeeded_at": None}
    fivetran.route("GET", "/v1/connections", lambda request: success({"items": [listed]}))


@pytest.mark.parametrize("change, assumption, detail", [
    (lambda f: f.connectors["orders"].extra.update(paused="no"), SHAPE, 'paused is "no"'),
    (lambda f: setattr(f, "quota", None), QUOTA, "no X-Rate-Limit"),
    (lambda f: setattr(f.quirks, "clock_skew", -7230), CLOCKS, "2h behind"),
    (lambda f: setattr(f.quirks, "sync_history", False), SERVED, "404"),
    (lambda f: serve_history(f, {"status": "DONE"}), ENTRIES, 'status is "DONE"'),
    (lambda f: serve_history(f, {}, {"stages": None}), VOLUME, "1 of 2"),
    (lambda f: serve_history(f, {"end": timestamp(time.time() - 1800)}), STAMP, "apart"),
    (lambda f: serve_history(f, {"status": "CANCELED"}), CANCELLED, "moved succeeded_at"),
    (lambda f: f.fault("GET", "*absent", status=403, body={"code": "No"}), ABSENT, "403"),
    (stale_list, LIST, "listed as"),
])
def test_each_difference_is_found_alone(ctl, fivetran, orders, change, assumption, detail):
    change(fivetran)
    findings = probe(ctl, status=1)
    assert those(findings, "different") == [about(findings, assumption)]
    assert detail in about(findings, assumption)["detail"]


def after_reads(fivetran, steps):
    """Calls steps[N] before the Nth read of the connector that follows the trigger."""
    reads = []

    def read(request, id):
        if fivetran.triggers():
            reads.append(request)
            steps.get(len(reads), lambda: None)()
        return success(fivetran.describe(fivetran.connector(id)))

    fivetran.route("GET", "/v1/connections/{id}", read)


def test_one_sync_shows_how_late_its_stamp_is(ctl, fivetran, orders):
    orders.duration, orders.stamp_lag = None, 3600
    after_reads(fivetran, {2: lambda: fivetran.finish("orders"),
                           4: lambda: setattr(orders, "succeeded_at", time.time())})
    findings = probe(ctl, "--sync")
    assert [trigger.json for trigger in fivetran.triggers()] == [{"force": False}]
    assert all(about(findings, each)["finding"] == "confirmed"
               for each in (TRIGGER, STATE, END_STAMP, END_HISTORY, "The list shows"))
    lag, rest = about(findings, END_STAMP)["detail"].split(" ", 1)
    assert float(lag) >= 0.5 and rest == "s after the state"
    assert about(findings, END_HISTORY)["detail"] == "0.0 s after the state"


@pytest.mark.parametrize("fields", [{"paused": True}, {"setup_state": "broken"},
                                    {"is_historical_sync": True}, {"rescheduled_for": 2e9}])
def test_no_sync_is_started_unless_it_would_be_ordinary(ctl, fivetran, fields):
    fivetran.add("orders", **fields)
    assert "no sync was started" in ctl("probe", "orders", "--sync", status=1).stderr
    assert not fivetran.triggers()


def test_a_file_that_cannot_be_written_costs_no_sync(ctl, fivetran, orders, tmp_path):
    result = ctl("probe", "orders", "--sync", "--save", tmp_path / "no/file", status=1)
    assert "cannot write" in result.stderr and not fivetran.triggers()


def test_a_lost_trigger_is_not_repeated(ctl, fivetran, orders):
    fivetran.fault("POST", "*/sync", reset=True, after=True)
    assert "uncertain" in ctl("probe", "orders", "--sync", status=1).stderr
    assert len(fivetran.triggers()) == 1


def test_a_sync_that_outlasts_the_timeout_is_not_seen_to_end(ctl, orders):
    orders.duration = None
    findings = probe(ctl, "--sync", "--timeout", "1s", status=1)
    assert about(findings, END_STAMP)["finding"] == "not seen"
    assert not those(findings, "different")


def test_nothing_of_the_account_is_saved(ctl, fivetran, tmp_path):
    private = {"private_key": "private", "volume": 987654321, "status": "private",
               "start": "1999-01-01T00:00:00Z"}
    for id in [f"private_{i}" for i in range(30)]:
        fivetran.add(id, group_id="private_group", service="private", config=private,
                     tasks=[{"code": "private", "message": fivetran.secret, "private": 987654321}],
                     extra={"private_member": private, "source_sync_details": [private],
                            "sync_frequency": 987654321, "failed_at": "private",
                            "schedule": {"cron": "private", "schedule_type": "private"}})
    fivetran.fault("GET", "*/sync-history", status=400, body="<p>private", times=None,
                   headers={"Set-Cookie": "private", "Retry-After": "private"})
    path = tmp_path / "probe.json"
    probe(ctl, "--sync", "--save", path, id="private_29", status=1)
    text = path.read_text()
    for word in ["private", "987654321", "1999-", fivetran.key, fivetran.secret, "127.0.0.1"]:
        assert word not in text
    listed = next(each["body"]["data"]["items"] for each in json.loads(text)["exchanges"]
                  if each["path"] == "/v1/connections")
    assert len(listed) == 21 and listed[-1]["id"] == "connector" and listed[-1]["config"] == {}
    assert listed[0]["group_id"] == listed[-1]["group_id"]


@pytest.mark.parametrize("outcome", ["succeeded", "failed"])
def test_a_saved_file_replays_through_the_probe_and_the_daemon(
        ctl, fivetran, orders, serve, syncrond, tmp_path, outcome):
    orders.duration, orders.outcome = None, outcome
    after_reads(fivetran, {2: lambda: fivetran.finish("orders")})
    path = tmp_path / "probe.json"
    probe(ctl, "--sync", "--save", path)

    again = probe(syncrond(start=False, fivetran=serve(Replay(path))).ctl, "--sync", id="connector")
    assert {each["assumption"]: each["finding"] for each in again} == \
        json.loads(path.read_text())["findings"]

    # While its clock agrees with the file's, the daemon takes that sync for one before its own.
    wait_for(lambda: time.time() > path.stat().st_mtime + 2)
    replay = serve(Replay(path))
    daemon = syncrond("[job orders]\nconnector = connector\n", fivetran=replay)
    assert daemon.run("orders")["state"] == outcome
    assert len(replay.seen("POST")) == 1
