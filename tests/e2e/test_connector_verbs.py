"""syncronctl connector and webhook."""

import os
import pty
import subprocess

import pytest

from harness import binary, free_port, syncronctl
from harness.programs import environment
from sim.fivetran import Fivetran
from sim.management import WRONG_PASSWORD, writes

pytest_plugins = ["management_fixtures"]


def test_types_marks_required_fields(ctl):
    assert "Google Ads" in ctl("connector", "types").stdout
    lines = [line.split() for line in ctl("connector", "types", "google_ads").stdout.splitlines()]
    assert ["auth.client_access.client_id", "required", "string"] in [line[:3] for line in lines]
    assert "WAL|XMIN" in ctl("connector", "types", "postgres").stdout
    assert "did you mean 'postgres'?" in ctl("connector", "types", "postgre", status=1).stderr


def test_list_follows_pages_and_filters_by_group(ctl, fivetran):
    fivetran.quirks.max_page = 2
    for number in range(7):
        fivetran.add(f"c{number}", group_id="other" if number % 3 else "calm_harbor")
    assert len(ctl("connector", "list", "--json").json["items"]) == 7
    rows = ctl("connector", "list", "--group", "Warehouse").stdout.splitlines()[1:]
    assert [row.split()[0] for row in rows] == ["Warehouse/c0", "Warehouse/c3", "Warehouse/c6"]
    assert "'Warehouse'?" in ctl("connector", "list", "--group", "Warehose", status=1).stderr


def test_a_list_whose_cursor_never_moves_ends(ctl, fivetran):
    fivetran.fault("GET", "/v1/connections", status=200, times=None,
                   body={"data": {"items": [], "next_cursor": "same"}})
    assert "never ends" in ctl("connector", "list", status=1).stderr


def test_show_keeps_vendor_text_off_the_terminal(ctl, fivetran):
    fivetran.add("brisk_otter", schema="shop", tasks=[{"code": "x", "message": "Fix \x1b[2J it"}])
    shown = ctl("connector", "show", "calm_harbor/shop").stdout
    assert "brisk_otter" in shown and "[2J it" in shown and "\x1b" not in shown


@pytest.mark.parametrize("name, hint", [
    ("brisk_oter", "brisk_otter"), ("shop", "Warehouse/shop"),
    ("Warehouse/shpo", "Warehouse/shop"), ("Warehose/shop", "Warehouse/shop")])
def test_a_wrong_name_suggests_the_nearest(ctl, fivetran, name, hint):
    shop = fivetran.add("brisk_otter", schema="shop")
    assert f"did you mean '{hint}'?" in ctl("connector", "pause", name, status=1).stderr
    assert not shop.paused


def test_the_environment_is_configuration_enough(fivetran):
    fivetran.add("shop")
    env = {"FIVETRAN_APIKEY": fivetran.key, "FIVETRAN_APISECRET": fivetran.secret,
           "FIVETRAN_API_URL": fivetran.url + "/v1"}
    # Proved without a request first, so that a fault here cannot reach the real API.
    planned = syncronctl("connector", "show", "shop", "--dry-run", "--json", env=env).json
    if planned["url"] != f"{fivetran.url}/v1/connections/shop":
        pytest.fail(f"it would call {planned['url']}")
    assert syncronctl("connector", "show", "shop", "--json", env=env).json["id"] == "shop"


def test_another_account(syncrond, serve, fivetran):
    europe = serve(Fivetran())
    europe.add("shop")
    site = syncrond(f"[fivetran eu]\nurl = {europe.url}", start=False)
    assert site.ctl("connector", "show", "shop", "--account", "eu", "--json").json["id"] == "shop"
    assert "'eu'?" in site.ctl("connector", "list", "--account", "ue", status=1).stderr
    assert not fivetran.requests


@pytest.mark.parametrize("arguments, data, complaint", [
    (["--sync-frequency", "45"], None, "sync_frequency cannot be 45"),
    (["--daily-sync-time", "03:30"], None, "whole hour"),
    (["--daily-sync-time", "03:00", "--sync-frequency", "60"], None, "1440"),
    (["--schedule-type", "never"], None, "auto or manual"),
    (["--run-setup-tests"], None, "nothing to change"),
    (["--data", '{"paused": true}'], None, "takes a file"),
    ([], {"sync_frequency": "7"}, "sync_frequency cannot be 7"),
    ([], {"config": {"password": "******"}}, "'password' is only the asterisks"),
    ([], [], "expected a JSON object"),
])
def test_a_bad_change_is_refused_before_any_request(ctl, fivetran, arguments, data, complaint):
    result = ctl("connector", "modify", "Warehouse/shop", *arguments, data=data, status=None)
    assert result.returncode in (1, 2) and complaint in result.stderr
    assert not fivetran.requests


def test_bad_json_is_located_but_not_quoted(ctl):
    result = ctl("connector", "create", "--data", "-", input='{\n "password": hunter}', status=1)
    assert "standard input:2:" in result.stderr and "hunter" not in result.stderr


def test_quoted_values_are_sent_as_their_types(ctl, fivetran):
    fivetran.add("shop")
    ctl("connector", "modify", "shop",
        data={"paused": "true", "sync_frequency": "60", "config": {"enabled": "true"}})
    assert writes(fivetran)[0].json == {"paused": True, "sync_frequency": 60,
                                        "config": {"enabled": "true"}, "run_setup_tests": True}


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_a_failed_setup_test_fails_without_echoing_the_password(ctl, fivetran, form):
    fivetran.add("shop")
    result = ctl("connector", "modify", "shop", *form, status=1,
                 data={"config": {"password": WRONG_PASSWORD, "pat": "kept-by-the-server"}})
    assert "Login failed for '******'" in result.stdout and "Connecting to host" in result.stderr
    for secret in (WRONG_PASSWORD, "kept-by-the-server"):
        assert secret not in result.stdout + result.stderr


def test_an_error_that_echoes_the_request_is_redacted(ctl, fivetran):
    fivetran.fault("PATCH", status=400, body=lambda request: {
        "code": "InvalidInput",
        "message": f"{request.headers['authorization']} {fivetran.secret} {request.json}"})
    result = ctl("connector", "modify", "shop", status=1,
                 data={"auth": {"a": "t0ps", "user": {"b": "t0ps3cret"}}})
    assert "Basic ****** ****** {'auth': {'a': '******', 'user': {'b': '******'}}" in result.stderr


def test_a_dry_run_masks_secrets_and_sends_nothing(ctl, fivetran):
    data = {"config": {"host": "db", "pin": 1234, "keys": ["k1"], "ssl": True}, "auth": {"a": "b"}}
    planned = ctl("connector", "modify", "shop", "--dry-run", "--json", data=data).json
    assert planned == {"method": "PATCH", "url": f"{fivetran.url}/v1/connections/shop", "body": {
        "config": {"host": "db", "pin": "******", "keys": ["******"], "ssl": True},
        "auth": {"a": "******"}, "run_setup_tests": True}}
    assert not fivetran.requests


@pytest.mark.parametrize("command, data", [
    ("connector delete shop", None), ("connector resync shop --tables all", None),
    ("schema reload shop --exclude", None),
    ("connector modify shop", {"is_historical_sync": True})])
def test_what_destroys_data_needs_yes(ctl, fivetran, command, data):
    fivetran.add("shop")
    assert "--yes" in ctl(*command.split(), data=data, status=2).stderr
    assert not writes(fivetran)
    ctl(*command.split(), "--yes", data=data)
    assert len(writes(fivetran)) == 1


@pytest.mark.parametrize("answer, kept", [(b"\n", True), (b"y\n", False)])
def test_a_terminal_is_asked(management, fivetran, syncrond, answer, kept):
    fivetran.add("shop")
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)
    done = subprocess.run(
        [binary("syncronctl"), "-c", syncrond(start=False).config, "connector", "delete", "shop"],
        stdin=terminal, stdout=terminal, stderr=terminal, env=environment(), timeout=60)
    os.close(keyboard)
    os.close(terminal)
    assert (done.returncode, "shop" in fivetran.connectors) == (int(kept), kept)


def test_a_429_is_waited_out_up_to_a_limit(ctl, fivetran):
    shop = fivetran.add("shop")
    fivetran.fault(status=429, headers={"Retry-After": 3600})
    assert "limit of 10m (--max-wait)" in ctl("connector", "pause", "shop", status=1).stderr
    fivetran.fault(status=429, headers={"Retry-After": 1})
    assert "waiting 1s" in ctl("connector", "pause", "shop").stderr
    assert shop.paused and fivetran.requests[-1].time - fivetran.requests[-2].time > 0.9


def test_a_fingerprint_is_approved_through_its_own_endpoint(ctl, fivetran):
    fivetran.add("shop")
    ctl("connector", "approve-certificate", "shop", data={"hash": "h", "public_key": "ssh-rsa A"})
    assert [request.path for request in writes(fivetran)] == ["/v1/connections/shop/fingerprints"]


def test_sync_says_what_came_of_it(ctl, fivetran):
    shop = fivetran.add("shop", duration=None)
    assert "accepted" in ctl("connector", "sync", "shop").stdout
    assert "syncing already" in ctl("connector", "sync", "shop").stdout
    ctl("connector", "sync", "shop", "--force")
    assert [sync.outcome for sync in shop.syncs] == ["cancelled", None]
    fivetran.set_paused("shop", True)
    assert "is paused" in ctl("connector", "sync", "shop").stdout
    shop.setup_state = "incomplete"
    assert "connector test shop" in ctl("connector", "sync", "shop", status=1).stderr


def test_waiting_reports_a_failure_in_fivetrans_words(ctl, fivetran):
    shop = fivetran.add("shop", outcome="failed", schedule_type="auto")
    result = ctl("connector", "sync", "shop", "--wait", "--json", status=1)
    assert result.json["state"] == "failed" and shop.failure in result.stderr


def test_waiting_does_not_take_anothers_sync_for_its_own(ctl, fivetran):
    shop = fivetran.add("shop", duration=[1, 0.05])
    fivetran.request_sync("shop")
    ctl("connector", "sync", "shop", "--wait")
    assert [(sync.cause, sync.outcome) for sync in shop.syncs] == [
        ("external", "succeeded"), ("sync", "succeeded")]


def test_waiting_has_a_timeout(ctl, fivetran):
    fivetran.add("shop", duration=None)
    result = ctl("connector", "sync", "shop", "--wait", "--timeout", "1s", "--json", status=1)
    assert result.json["state"] == "timed_out"


@pytest.mark.parametrize("wait, endpoint", [([], "schemas/tables/resync"), (["--wait"], "resync")])
def test_resync_of_some_tables(ctl, fivetran, management, wait, endpoint):
    shop = fivetran.add("shop")
    management.sources["shop"]["a.b"] = {"c, d": ["id"]}
    management.capture("shop")
    wrong = ctl("connector", "resync", "shop", "--tables", "public.order", *wait, status=1)
    assert "did you mean 'orders'?" in wrong.stderr
    ctl("connector", "resync", "shop", "--tables", 'public.orders, "a.b"."c, d"', *wait)
    assert [request.path for request in writes(fivetran)] == [f"/v1/connections/shop/{endpoint}"]
    assert [sync.scope for sync in shop.syncs] == [{"public": ["orders"], "a.b": ["c, d"]}]


def test_an_empty_table_list_is_not_everything(ctl, fivetran):
    ctl("connector", "resync", "shop", "--tables", "", "--yes", status=2)
    assert not fivetran.requests


def test_webhooks_reach_the_daemon(management, fivetran, syncrond):
    port = free_port()
    url = f"http://127.0.0.1:{port}/fivetran"
    daemon = syncrond(f"[webhook]\nlisten = {port}\nsecret_file = hook",
                      files={"hook": "\ufeffsigning-secret\r\n", "other": "other-secret"})
    assert "signing-secret" not in daemon.ctl("webhook", "create", url, "--dry-run").stdout
    good = daemon.ctl("webhook", "create", url, "--json").json["id"]
    bad = daemon.ctl("webhook", "create", url, "--group", "Warehouse", "--inactive", "--json",
                     "--events", "sync_start,sync_end",
                     "--secret-file", daemon.directory / "other").json["id"]
    assert fivetran.webhooks[bad].group_id == "calm_harbor"
    assert "sync_start,sync_end" in daemon.ctl("webhook", "list").stdout

    assert "Delivered" in daemon.ctl("webhook", "test", good).stdout
    assert "not the daemon's" in daemon.ctl("webhook", "test", bad, status=1).stderr
    assert f"'{bad}'?" in daemon.ctl("webhook", "delete", bad[1:], status=1).stderr
    daemon.ctl("webhook", "delete", bad)
    assert list(fivetran.webhooks) == [good]


def test_a_webhook_needs_https_and_a_secret(ctl, fivetran):
    assert "https" in ctl("webhook", "create", "http://hooks.example.com/", status=2).stderr
    assert "secret_file" in ctl("webhook", "create", "https://hooks.example.com/", status=2).stderr
    assert not fivetran.requests


def test_a_connector_goes_by_the_name_that_the_list_shows(fivetran, ctl):
    assert ctl("connector", "list").stdout == "No connectors.\n"
    fivetran.add("odd", schema="été/2027")
    assert "Warehouse/été/2027" in ctl("connector", "list").stdout
    assert ctl("connector", "show", "Warehouse/été/2027", "--json").json["id"] == "odd"
    assert "Warehouse/été/2027" in ctl("connector", "show", "odd").stdout
    assert "(Warehouse/été/2027)" in ctl("connector", "delete", "odd", status=2).stderr
    fivetran.fault("GET", "/v1/groups", status=403)
    assert "calm_harbor/été/2027" in ctl("connector", "show", "odd").stdout
