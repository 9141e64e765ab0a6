"""[user] sections: their rights, their sessions, and syncronctl from another machine."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import SOURCE, http, syncronctl, wait_for
from harness.proxy import Nginx
from harness.team import bearer, token
from wire import Events, begin_get, is_closed

JOBS = """
    [job sales_eu]
    connector = eu
    remote = yes
    [job sales_us]
    command = /bin/sh -c "echo the-sales-figures; exit 3"
    [job salaries]
    command = /bin/sh -c "echo the-salaries; exit 3"
    [job staff]
    connector = staff
"""
SALES = "may = operate\njobs = sales_*"


def header(secret):
    return f"Authorization: Bearer {secret}\r\n"


def sign_in(daemon, name):
    return daemon.ask(name, "POST", "/v1/sign-in").json["key"]


def status_with(daemon, secret, **headers):
    return http(daemon.port, "GET", "/v1/session", headers={**bearer(secret), **headers}).status


def test_every_endpoint_is_open_to_just_those_that_the_manual_names(team):
    daemon = team(JOBS, address="0.0.0.0")
    id = daemon.run("sales_us")["id"]
    allowed = {"`view`": {"shared", "vera", "lou", "olga"}, "`logs`": {"lou", "olga"},
               "`operate`": {"olga"}, "Only the socket": set(),
               "`operate`, or the `[http]` token for a `remote` job": {"olga", "shared"}}
    table = re.findall(r"^\| ([^|]+) \| (`(?:GET|POST) .*) \|$",
                       (SOURCE / "docs/api.md").read_text(), re.MULTILINE)
    rows = [(method, path, right) for right, endpoints in table
            for method, path in re.findall(r"`(GET|POST) (/[^`]+)`", endpoints)]
    assert len(rows) >= 26
    for method, path, right in rows:
        path = path.replace("NAME", "sales_us").replace("ID", str(id))
        for name in None, "shared", "vera", "lou", "olga":
            # The wrong parameter is found after the right is, and keeps anything from being done.
            expected = 401 if not name else 400 if name in allowed[right] else 403
            assert daemon.ask(name, method, f"{path}?wrong=1").status == expected, (name, path)


def test_an_operator_acts_under_their_name_but_cannot_force(team):
    daemon = team(JOBS)
    for flag in "force", "now":
        for path, body in ("/v1/run", {"jobs": ["salaries"]}), ("/v1/jobs/salaries/run", {}):
            refusal = daemon.ask("olga", "POST", path, {**body, flag: True})
            assert refusal.status == 403 and "socket" in refusal.json["message"]
    assert daemon.runs() == []

    for verb in "hold", "run", "cancel", "resume":
        assert daemon.ask("olga", "POST", f"/v1/{verb}", {"jobs": ["salaries"]}).status == 200
    assert daemon.runs()[0]["requested_by"] == "olga"
    assert [each["by"] for each in daemon.get("/v1/actions")["actions"]] == ["olga"] * 4


def test_a_limited_user_cannot_reach_other_jobs(fivetran, team):
    fivetran.groups.update(mixed="Mixed")
    for name in "eu", "staff":
        fivetran.add(name, group_id="mixed")
    daemon = team(JOBS, sam=SALES)
    own, other = daemon.run("sales_us")["id"], daemon.run("salaries")["id"]
    before = daemon.get("/v1/actions")

    named = [{"jobs": ["salaries"]}, {"jobs": ["sales_us", "salaries"]}, {"jobs": ["sal*"]}]
    for verb, bodies in {
        "run": [*named, {"jobs": ["salaries"], "dry_run": True},
                {"jobs": ["sales_us"], "due": "2027-01-01T00:00:00Z"}],
        "mark": [{**body, "state": "succeeded"} for body in named],
        **dict.fromkeys(("cancel", "hold", "resume"), [*named, {"all": True}, {"group": "Mixed"}]),
    }.items():
        for body in bodies:
            assert daemon.ask("sam", "POST", f"/v1/{verb}", body).status == 403, (verb, body)
    assert daemon.ask("sam", "POST", "/v1/jobs/salaries/run").status == 403
    for path in f"/v1/runs/{other}/output", "/v1/jobs/salaries/output":
        assert daemon.ask("sam", "GET", path).status == 403
    assert daemon.get("/v1/actions") == before

    assert daemon.ask("sam", "POST", "/v1/hold", {"jobs": ["sales_*"]}).json["jobs"] == [
        "sales_eu", "sales_us"]
    log = daemon.ask("sam", "GET", f"/v1/runs/{own}/output").json
    assert log["output"] == "the-sales-figures\n" and "the-sales-figures" in log["run"]["message"]


def test_what_a_command_printed_is_quoted_only_to_those_who_may_see_its_log(team):
    daemon = team(JOBS + "[job next]\ncommand = /bin/true\nafter = salaries", sam=SALES)
    for name, shown in {"shared": False, "vera": False, "sam": False, "lou": True}.items():
        with Events(daemon.port, "?job=salaries", header(token(name))) as events:
            request = daemon.request("salaries")
            end = next(each for each in events if each.get("run", {}).get("state") == "failed")
        assert ("the-salaries" in json.dumps(end)) == shown
        for path in ("status", "status?brief=true", "runs", f"runs/{request['id']}",
                     f"requests/{request['request']}", "jobs/salaries/why", "jobs/next/why"):
            reply = daemon.ask(name, "GET", f"/v1/{path}").text
            assert "exit status 3" in reply and ("the-salaries" in reply) == shown, (name, path)


def test_a_users_token_is_masked_in_what_commands_print(team):
    daemon = team(f"[job a]\ncommand = /bin/echo {token('olga')}")
    daemon.run("a")
    assert daemon.ask("lou", "GET", "/v1/jobs/a/output").json["output"] == "******\n"


def test_a_reload_ends_the_access_of_those_removed_or_changed_and_no_other(team):
    daemon = team(JOBS, sam=SALES)
    daemon.post("/v1/hold", {"all": True})
    waiting = f"/v1/requests/{daemon.request('salaries')['request']}?wait=true&after=999"
    gone = [token("vera"), sign_in(daemon, "vera"), token("lou"), sign_in(daemon, "lou")]
    streams = [Events(daemon.port, headers=header(secret)) for secret in gone]
    with begin_get(daemon.port, waiting, header(token("vera"))) as waiter, \
            Events(daemon.port, headers=header(sign_in(daemon, "olga"))) as demoted:
        daemon.write("lou", token("another"))
        daemon.reload(vera=None, olga="may = view")
        for stream in streams:
            with stream:
                assert is_closed(stream.client)
        assert is_closed(waiter)
        assert [status_with(daemon, secret) for secret in gone] == [401] * 4

        daemon.post("/v1/resume", {"all": True})
        end = next(each["run"] for each in demoted if each.get("run", {}).get("ended_at"))
        assert end["state"] == "failed" and "the-salaries" not in end["message"]


def test_a_session_outlives_a_restart_until_it_is_signed_out_or_too_old(team):
    daemon = team(JOBS, sam=SALES)
    key, other, old = (sign_in(daemon, name) for name in ("sam", "sam", "olga"))
    assert http(daemon.port, "POST", "/v1/sign-in", headers=bearer(key)).status == 401
    with Events(daemon.port, headers=header(other)) as stream:
        assert http(daemon.port, "POST", "/v1/sign-out", headers=bearer(other)).status == 200
        assert is_closed(stream.client)

    daemon.stop()
    file = daemon.state_dir / "sessions.json"
    assert key not in file.read_text() and token("sam") not in file.read_text()
    file.write_text(re.sub(r'("olga"[^}]*"until":")\d+', r"\g<1>2001", file.read_text()))
    daemon.start()
    assert http(daemon.port, "GET", "/v1/session", headers=bearer(key)).json == {
        "user": "sam", "may": "operate", "jobs": ["sales_eu", "sales_us"], "signed_in": True,
        "has_users": True}
    assert status_with(daemon, other) == status_with(daemon, old) == 401


def test_a_user_has_at_most_a_hundred_sessions(team):
    daemon = team(JOBS)
    bystander, oldest, *rest = [sign_in(daemon, name) for name in ["olga"] + ["vera"] * 101]
    assert [status_with(daemon, key) for key in (bystander, oldest, rest[0])] == [200, 401, 200]


def test_wrong_tokens_are_limited_for_each_address(team):
    daemon = team(JOBS)
    key, elsewhere = sign_in(daemon, "olga"), {"X-Forwarded-For": "192.0.2.7"}
    assert {status_with(daemon, "an-old-token") for _ in range(20)} == {401}
    assert status_with(daemon, token("olga")) == 200

    assert [status_with(daemon, f"guess-{i}") for i in range(11)] == [401] * 9 + [429] * 2
    assert status_with(daemon, token("olga")) == 429
    assert status_with(daemon, key) == status_with(daemon, token("olga"), **elsewhere) == 200
    assert "10 wrong tokens have come from 127.0.0.1" in daemon.log

    statuses = [status_with(daemon, f"guess-{i}", **{"X-Forwarded-For": f"192.0.2.{i}"})
                for i in range(111)]
    assert statuses == [401] * 109 + [429] * 2


@pytest.mark.parametrize("keys, secret, complaint", [
    ("", "short", "fewer than 16 characters"),
    ("", token("vera"), "has the token of [http] or of another user"),
    ("", token("shared"), "has the token of [http] or of another user"),
    ("may = admin", token("sam"), "'admin' is not view, logs or operate"),
    ("may = operate\njobs = nothing_*", token("sam"), "nothing_*"),
    ("may = operate\njobs =", token("sam"), "jobs"),
    ("may = operate\njobs = ,", token("sam"), "jobs"),
    ('may = operate\njobs = ""', token("sam"), "jobs"),
])
def test_a_doubtful_user_is_refused(team, keys, secret, complaint):
    daemon = team(JOBS)
    daemon.write("sam", secret)
    with pytest.raises(AssertionError, match=f"422.*{re.escape(complaint)}"):
        daemon.reload(sam=keys)


def test_a_quiet_stream_is_kept_alive_on_request(team):
    with Events(team(JOBS).port, "?keep_alive=1") as events:
        assert next(events)["event"] == "keep_alive"


def test_syncronctl_works_through_the_documented_proxy(fivetran, team, serve, tmp_path):
    connector = fivetran.add("eu", duration=[0.05, None])
    daemon = team(JOBS)
    proxy = serve(Nginx(tmp_path, daemon.port))

    def ctl(name, *arguments, url=proxy.url, authority=proxy.authority, **options):
        return syncronctl("-s", url, *arguments, **options, env={
            "SYNCRON_TOKEN": name and token(name) + "\n", "SSL_CERT_FILE": authority})

    assert "sales_eu" in ctl("vera", "status").stdout
    assert "1 run succeeded" in ctl("shared", "run", "sales_eu", "--wait").stdout
    assert "the-salaries" in ctl("olga", "run", "salaries", "--wait", status=1).stdout
    assert ctl("lou", "logs", "salaries").stdout == "the-salaries\n"
    assert "needs `operate`" in ctl("lou", "hold", "--all", status=1).stderr
    assert "Unix socket" in ctl("olga", "run", "salaries", "--force", status=1).stderr
    for name in None, "nobody":
        assert "SYNCRON_TOKEN" in ctl(name, "status", status=1).stderr

    wait_for(lambda: proxy.access_log.read_text().count('" 401 ') == 2, "nginx to log both")
    requests = proxy.access_log.read_text()
    assert "cannot verify" in ctl("olga", "status", authority=None, status=1).stderr
    assert "cannot verify" in ctl(
        "olga", "status", url=f"https://localhost:{proxy.private}", status=1).stderr
    assert "must be https" in ctl("olga", "status", url="http://syncron.invalid", status=2).stderr
    assert proxy.access_log.read_text() == requests

    with ThreadPoolExecutor() as pool:
        waiter = pool.submit(ctl, "olga", "run", "sales_eu", "--wait")
        daemon.wait_for(lambda: connector.syncing)
        daemon.stop()
        assert "did not answer" in ctl("olga", "status", status=3).stderr
        daemon.start()
        fivetran.finish("eu")
        assert "1 run succeeded" in waiter.result().stdout
    assert daemon.runs("sales_eu")[-1]["requested_by"] == "olga"
