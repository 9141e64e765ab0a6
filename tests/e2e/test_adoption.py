"""adopt and release."""

import json
import os
import stat
import subprocess

import pytest

from harness import binary, wait_for
from harness.programs import environment
from sim.fivetran import Fivetran
from sim.management import jobs_for as jobs, writes

pytest_plugins = ["management_fixtures"]
pytestmark = pytest.mark.usefixtures("management")


def results(result):
    return {row["id"]: row["result"] for row in result.json["connectors"]}


def entries(site):
    return {entry["id"]: entry for entry in
            json.loads((site.state_dir / "adoptions.json").read_text())["connectors"]}


def test_without_yes_it_only_shows(moving_in, fivetran):
    site = moving_in("a")
    shown = site.ctl("adopt", "--all").stdout
    assert "every 6h → manual" in shown and "--yes" in shown
    assert not writes(fivetran) and not site.state_dir.exists()


@pytest.mark.parametrize("before", [
    {"sync_frequency": 1440, "daily_sync_time": "03:00"},
    {"sync_frequency": None, "schedule": {"schedule_type": "CRON", "cron": "5 4 * * 1"}}])
def test_there_and_back(moving_in, fivetran, management, before):
    site = moving_in("a", paused=True, extra=dict(before))
    connector = fivetran.connectors["a"]
    assert results(site.ctl("adopt", "a", "--yes", "--json")) == {"a": "adopted"}
    assert results(site.ctl("adopt", "a", "--yes", "--json")) == {"a": "unchanged"}
    assert (connector.schedule_type, connector.paused) == ("manual", True)
    assert results(site.ctl("release", "a", "--yes", "--json")) == {"a": "released"}
    assert results(site.ctl("release", "a", "--yes", "--json")) == {"a": "unchanged"}
    assert (connector.schedule_type, connector.paused, connector.extra) == ("auto", True, before)
    assert entries(site)["a"]["released"]
    assert (len(writes(fivetran)), management.tests_run) == (2, 0)


def test_what_was_manual_or_is_only_watched_is_left_alone(fivetran, syncrond):
    fivetran.add("a")
    fivetran.add("w", schedule_type="auto")
    site = syncrond(jobs("a") + "[job w]\nconnector = w\naction = watch", start=False)
    site.ctl("adopt", "--all", "--yes")
    assert "manual before" in site.ctl("release", "--all", "--yes").stdout
    assert not writes(fivetran)


@pytest.mark.parametrize("arguments, complaint", [
    (["orders", "itmes"], "did you mean 'items'?"), (["--group", "Warehose"], "'Warehouse'?"),
    ([], "exactly one of JOB…"), (["orders", "--all"], "exactly one of JOB…")])
def test_a_wrong_selection_changes_nothing(moving_in, fivetran, arguments, complaint):
    result = moving_in("orders", "items").ctl("adopt", *arguments, "--yes", status=None)
    assert result.returncode in (1, 2) and complaint in result.stderr and not writes(fivetran)


def test_connectors_that_lost_their_job_are_released(moving_in, fivetran):
    site = moving_in("a", "b", "c", "d")
    fivetran.add("b", schedule_type="auto", group_id="other")
    assert results(site.ctl("adopt", "--group", "other", "--yes", "--json")) == {"b": "adopted"}
    site.ctl("adopt", "--all", "--yes")
    site.configure("")
    assert results(site.ctl("release", "--group", "other", "--yes", "--json")) == {"b": "released"}
    assert results(site.ctl("release", "Warehouse/a", "--yes", "--json")) == {"a": "released"}

    unseen = fivetran.connectors.pop("d")
    assert results(site.ctl("release", "--all", "--yes", "--json")) == {
        "c": "released", "d": "unchanged"}
    fivetran.connectors["d"] = unseen
    assert results(site.ctl("release", "--all", "--yes", "--json")) == {"d": "released"}


def test_a_name_that_a_deleted_connector_once_had_is_released(moving_in, fivetran):
    site = moving_in("a")
    site.ctl("adopt", "a", "--yes")
    del fivetran.connectors["a"]
    again = fivetran.add("again", schema="a", schedule_type="auto")
    site.configure("[job a]\nconnector = again")
    site.ctl("adopt", "a", "--yes")
    site.configure("")
    assert results(site.ctl("release", "Warehouse/a", "--yes", "--json")) == {
        "a": "unchanged", "again": "released"}
    assert again.schedule_type == "auto"


def test_each_operand_finds_its_own_adoption(moving_in, fivetran, serve, management):
    europe = serve(Fivetran())
    type(management)(europe)
    twin = europe.add("a", schedule_type="auto", extra={"sync_frequency": 60})
    site = moving_in("a", "b", "c", extra={"sync_frequency": 15})
    account = f"[fivetran eu]\nurl = {europe.url}\n"
    site.configure(jobs("a", "b", "c") + account + "[job twin]\nconnector = a\naccount = eu")
    site.ctl("adopt", "--all", "--yes")
    site.configure(account)
    assert "not on the account" in site.ctl("release", "b", "--account", "eu", status=1).stderr
    moves = site.ctl("release", "Warehouse/b", "a", "b", "--yes", "--json").json["connectors"]
    assert [(move["account"], move["id"], move["message"]) for move in moves] == [
        ("fivetran", "b", "manual → every 15m"), ("fivetran", "a", "manual → every 15m"),
        ("fivetran eu", "a", "manual → every 1h")]
    assert (twin.schedule_type, fivetran.connectors["c"].schedule_type) == ("auto", "manual")


def test_an_unknown_group_is_refused_even_without_jobs(ctl):
    assert "no group 'Nope'" in ctl("release", "--group", "Nope", status=1).stderr


def test_several_accounts(moving_in, fivetran, serve, management):
    europe = serve(Fivetran())
    type(management)(europe)
    twin = europe.add("a", schedule_type="auto")
    site = moving_in("a")
    site.configure(jobs("a") + f"[fivetran eu]\nurl = {europe.url}\n"
                   "[job twin]\nconnector = a\naccount = eu")
    site.ctl("adopt", "--all", "--yes")
    site.ctl("release", "--all", "--account", "eu", "--yes")
    assert (fivetran.connectors["a"].schedule_type, twin.schedule_type) == ("manual", "auto")
    assert len(writes(europe)) == 2


def test_a_failure_part_way_lists_what_was_done(moving_in, fivetran):
    site = moving_in("a", "lost", "refused", "ignored")
    fivetran.fault("PATCH", "*/lost", reset=True, after=True)
    fivetran.fault("PATCH", "*/refused", status=403, body={"message": "Not yours"})
    fivetran.fault("PATCH", "*/ignored", status=200, body={"code": "Success"})
    result = site.ctl("adopt", "--all", "--yes", "--json", status=1)
    assert results(result) == {"a": "adopted", "lost": "adopted", "refused": "failed",
                               "ignored": "failed"}
    assert "Not yours" in result.stdout and len(writes(fivetran)) == 4
    assert set(results(site.ctl("adopt", "--all", "--yes", "--json")).values()) == {
        "unchanged", "adopted"}

    fivetran.fault("PATCH", "*/a", status=200, body={"code": "Success"})
    assert "reads back as 'manual'" in site.ctl("release", "--all", "--yes", status=1).stdout
    assert [id for id, entry in entries(site).items() if not entry["released"]] == ["a"]


def test_an_outage_stops_it_early(moving_in, fivetran):
    site = moving_in(*(f"c{number}" for number in range(20)))
    fivetran.fault("PATCH", status=503, times=None)
    outcomes = list(results(site.ctl("adopt", "--all", "--yes", "--json", status=1)).values())
    assert outcomes == ["failed"] * 8 + ["not_done"] * 12


def test_the_schedule_survives_a_kill_and_the_daemon_can_read_it(moving_in, fivetran):
    site = moving_in("a", extra={"sync_frequency": 15})
    fivetran.fault("PATCH", hang=True, after=True)
    with subprocess.Popen([binary("syncronctl"), "-c", site.config, "adopt", "a", "--yes"],
                          env=environment(), umask=0o077) as adopting:
        try:
            wait_for(lambda: fivetran.connectors["a"].schedule_type == "manual")
            assert "another adopt" in site.ctl("release", "a", "--yes", status=1).stderr
        finally:
            adopting.kill()
    assert stat.S_IMODE(os.stat(site.state_dir / "adoptions.json").st_mode) == 0o644
    site.ctl("adopt", "a", "--yes")
    assert "manual → every 15m" in site.ctl("release", "a", "--yes").stdout


def test_nothing_changes_unless_the_schedule_can_be_saved(moving_in, fivetran):
    site = moving_in("a")
    site.state_dir.write_text("a file in the folder's place")
    assert "cannot write" in site.ctl("adopt", "a", "--yes", status=1).stderr
    site.state_dir.unlink()
    site.write("state/adoptions.json", '{"version": 1,\n"connectors": [')
    assert "adoptions.json:2:" in site.ctl("adopt", "a", "--yes", status=1).stderr
    assert not writes(fivetran)


def test_a_quarter_of_the_quota_is_left_to_others(moving_in, fivetran):
    site = moving_in(*(f"c{number}" for number in range(100)))
    fivetran.quota = 500
    fivetran.spend(320)
    result = site.ctl("adopt", "--all", "--yes", "--json", "--max-wait", "1m", status=1)
    assert "left to other tools" in result.stderr and "carries on" in result.stderr
    assert list(results(result).values()).count("adopted") == len(writes(fivetran)) == 52

    fivetran.quota = 20000
    site.ctl("adopt", "--all", "--yes")
    assert len(writes(fivetran)) == 100


def test_a_connector_that_slips_between_pages_is_found(moving_in, fivetran):
    site = moving_in("a", "b", "c")
    fivetran.quirks.max_page = 2
    fivetran.fault("GET", "/v1/connections", skip=1, status=200, body={"data": {"items": []}})
    assert results(site.ctl("adopt", "c", "--yes", "--json")) == {"c": "adopted"}


def test_a_running_daemon_misses_a_lost_job_until_its_connector_is_released(moving_in):
    def orphans():
        return [problem for problem in daemon.ctl("health", "--json", status=None).json["problems"]
                if problem["kind"] == "orphan"]

    daemon = moving_in("a", "b").start()
    daemon.ctl("adopt", "--all", "--yes")
    daemon.configure(jobs("a"))
    daemon.ctl("reload")
    (problem,) = daemon.wait_for(orphans)
    assert "syncronctl release b" in problem["message"]
    daemon.ctl("release", "b", "--yes")
    daemon.wait_for(lambda: not orphans())


def test_the_daemon_does_not_take_a_failed_adoption_for_one(moving_in, fivetran):
    site = moving_in("a", "refused")
    fivetran.fault("PATCH", "*/refused", status=403, body={"message": "Not yours"})
    site.ctl("adopt", "--all", "--yes", status=1)
    site.configure("")
    daemon = site.start()
    problem, = daemon.wait_for(lambda: daemon.ctl("health", "--json", status=None).json["problems"])
    assert "syncronctl release a`" in problem["message"]
    assert [id for id, entry in entries(site).items() if entry.get("pending")] == ["refused"]


def test_a_historical_load_is_left_to_end(moving_in, fivetran):
    site = moving_in("loading", "paused", is_historical_sync=True)
    fivetran.connectors["paused"].paused = True
    assert results(site.ctl("adopt", "--all", "--yes", "--json")) == {
        "loading": "postponed", "paused": "adopted"}
    assert len(writes(fivetran)) == 1 and list(entries(site)) == ["paused"]
    fivetran.connectors["loading"].is_historical_sync = False
    assert results(site.ctl("adopt", "--all", "--yes", "--json"))["loading"] == "adopted"


def test_the_plan_names_the_transformations_that_depend_on_a_connector(moving_in, fivetran):
    def transformation(id, type, *ids, **schedule):
        return {"id": id, "schedule": {"schedule_type": type, "connection_ids": ids, **schedule}}

    site = moving_in("a", "b", "c")
    fivetran.fault("GET", "/v1/transformations", status=200, body={"data": {"items": [
        transformation("piped", "INTEGRATED", "a", None),
        transformation("smart", "TIME_OF_DAY", "a", smart_syncing=True),
        {**transformation("quick", "INTEGRATED"),
         "transformation_config": {"connection_ids": ["b"]}},
        transformation("free", "INTERVAL", "c")]}})
    a, b, c = (row["message"] for row in site.ctl("adopt", "--all", "--json").json["connectors"])
    assert a.endswith(": piped, smart") and b.endswith(": quick") and c == "every 6h → manual"
    fivetran.fault("GET", "/v1/transformations", status=403)
    assert "were not read" in site.ctl("adopt", "--all").stderr


def test_a_schedule_is_saved_whole_even_if_it_is_not_understood(moving_in):
    schedule = {"schedule_type": "TIME_OF_DAY", "time_of_day": "09:00,15:00"}
    site = moving_in("a", extra={"schedule": dict(schedule)})
    site.ctl("adopt", "a", "--yes")
    assert entries(site)["a"]["previous"]["schedule"] == schedule


def test_deleting_a_connector_warns_of_its_jobs_and_ends_its_adoption(moving_in):
    site = moving_in("a", "b")
    site.configure(jobs("a", "b") + "[job named]\nconnector = Warehouse/a")
    site.ctl("adopt", "--all", "--yes")
    warnings = site.ctl("connector", "delete", "a", "--yes").stderr
    assert "job 'a' runs" in warnings and "job 'named' runs" in warnings and "'b'" not in warnings
    site.configure(jobs("b"))
    site.start().ctl("health")
    assert [id for id, entry in entries(site).items() if not entry["released"]] == ["b"]


def test_lost_adoptions_are_not_taken_for_none(moving_in, fivetran):
    site = moving_in("a")
    site.ctl("adopt", "a", "--yes")
    (site.state_dir / "adoptions.json").unlink()
    for verb in (["adopt", "a", "--yes"], ["release", "a", "--yes"], ["init"]):
        assert "adoptions.json is gone" in site.ctl(*verb, status=1).stderr
    os.mkfifo(site.state_dir / "adoptions.json")
    assert "not a regular file" in site.ctl("adopt", "a", status=1).stderr
    for name in ("adoptions.json", "adoptions.saved"):
        (site.state_dir / name).unlink()
    site.ctl("adopt", "a", "--yes")
    assert len(writes(fivetran)) == 1
