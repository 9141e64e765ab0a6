"""`syncronctl informatica`, against the simulator."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import wait_for
from sim.informatica import API, LOGIN, LOGIN_PAGE, Informatica, definition, returned_definition
from sim.server import Reply


@pytest.fixture
def informatica(serve):
    return serve(Informatica())


@pytest.fixture
def ctl(informatica, syncrond):
    """Runs a verb, and makes sure that it prints no secret."""
    home = syncrond(informatica.section(), start=False, files=informatica.files())

    def run(*arguments, **options):
        result = home.ctl("informatica", *arguments, **options)
        for secret in ("mark-7f3a", *informatica.issued):
            assert secret not in result.stdout + result.stderr
        return result

    run.home = home
    return run


def test_a_task_is_created_deployed_run_resumed_and_undeployed(informatica, ctl):
    wanted = definition("Orders, full", schema="RAW", custom={"writerHelperThreadCount": "4"})
    created = ctl("create", "-", "--target", "snowflake", "--json", input=json.dumps(wanted)).json
    task = informatica.tasks[created["id"]]
    assert task.definition == wanted == ctl("show", task.id, "--definition").json

    deployed = ctl("deploy", "orders, FULL", "--wait", "--json").json
    assert (deployed["state"], deployed["job_id"]) == ("deployed", task.job_id)

    task.outcomes = ["failed"]
    assert "1 table failed: items" in ctl("start", task.id, "--wait", status=1).stderr
    assert ctl("resume", task.id, "--wait", "--json").json["state"] == "completed"
    assert "undeployed" in ctl("undeploy", task.id, "--wait").stdout
    assert informatica.changes() == ["create", "deploy", "start", "resume", "undeploy"]


def test_create_sends_nothing_that_is_wrong_or_a_twin(informatica, ctl):
    wrong = json.dumps(definition(outputFormat="ORC"))
    assert "$.target.outputFormat" in ctl("create", "-", input=wrong, status=1).stderr
    assert not informatica.requests
    ctl("create", "-", "--unchecked", input=wrong)
    twin = ctl("create", "-", input=json.dumps(definition("ORDERS")), status=1)
    assert "71 is already named 'orders'" in twin.stderr
    assert informatica.changes() == ["create"]


def test_a_twin_is_noticed_even_if_its_name_is_another_tasks_id(informatica, ctl):
    name = str(informatica.add("orders").id)
    informatica.add(name)
    twin = ctl("create", "-", input=json.dumps(definition(name)), status=1)
    assert f"already named '{name}'" in twin.stderr and not informatica.changes()


def test_a_reload_needs_confirming_and_the_old_result_is_not_its_own(informatica, ctl):
    task = informatica.add("orders", status="completed", lag=None, outcomes=["warning"])
    assert "--yes" in ctl("start", "orders", status=2).stderr
    assert not task.loads
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(ctl, "start", "orders", "--yes", "--wait", "--json", status=1)
        wait_for(lambda: task.loads)
        polls = len(informatica.seen("GET", "*/task/71/job"))
        wait_for(lambda: len(informatica.seen("GET", "*/task/71/job")) > polls + 1)
        informatica.begin(task)
        result = waiting.result().json
    assert (result["state"], result["failed_tables"]) == ("partly_failed", ["items"])


@pytest.mark.parametrize("internal_route", [True, False])
def test_a_cdc_task_is_up_once_it_runs(informatica, ctl, internal_route):
    informatica.internal_route = internal_route
    informatica.add("changes", "cdc")
    assert ctl("start", "changes", "--wait", "--json").json["state"] == "running"
    assert ctl("start", "changes", "--json").json["sent"] is False
    assert ctl("stop", "changes", "--wait", "--json").json["state"] == "stopped"
    assert "`resume` it instead" in ctl("start", "changes", status=1).stderr
    ctl("resume", "changes")
    assert informatica.changes() == ["start", "stop", "resume"]


@pytest.mark.parametrize("verb, status, remedy", [
    ("start", None, "`deploy` it first"), ("resume", "deployed", "`start` it instead"),
    ("undeploy", "running", "`stop` it first"), ("start", "queued", "status --wait")])
def test_a_step_that_does_not_suit_the_state_names_one_that_does(informatica, ctl, verb, status,
                                                                 remedy):
    informatica.add("orders", status=status)
    assert remedy in ctl(verb, "orders", status=1).stderr
    assert informatica.changes() == []


def test_a_wait_fails_with_the_deploy_or_at_its_timeout(informatica, ctl):
    informatica.add("orders", status=None, deploys_as="failed_deploy")
    informatica.add("slow", status="running")
    assert "failed_deploy" in ctl("deploy", "orders", "--wait", status=1).stderr
    assert "gave up" in ctl("status", "slow", "--wait", "--timeout", "1s", status=1).stderr
    endless = informatica.add("endless", duration=None)
    assert "timeout of 1s" in ctl("start", "endless", "--wait", "--timeout", "1s", status=1).stderr
    assert (endless.status, endless.actions) == ("running", ["start"])


def test_tasks_are_found_on_any_page_and_never_guessed(informatica, ctl):
    for number in range(450):
        informatica.add(f"task{number}")
    informatica.add("TASK3")
    numeric = informatica.add("2024")
    assert len(ctl("list", "--json").json["tasks"]) == 452
    assert ctl("show", "2024", "--json").json["id"] == numeric.id
    assert "ids 74, 521" in ctl("start", "task3", status=1).stderr
    assert "did you mean 'task449'" in ctl("show", "tsak449", status=1).stderr
    assert informatica.changes() == []


def test_looks_at_once_share_one_login_and_one_listing(informatica, ctl):
    names = [informatica.add(f"task{number}").name for number in range(8)]
    assert [task["name"] for task in ctl("status", *names, "--json").json["tasks"]] == names
    assert len(informatica.logins()) == 1
    assert [request.query["pageNo"] for request in informatica.seen("GET", "*/details")] == [
        "0", "1"]


def test_many_tasks_are_found_in_one_listing(informatica, ctl):
    informatica.tasks_per_page = 20
    tasks = [informatica.add(f"Task{number}") for number in range(30)]
    informatica.add(str(tasks[1].id))
    informatica.add("TASK2")
    subjects = [task.name.lower() for task in tasks] + [tasks[1].id, "tsak29"]
    ctl.home.configure(informatica.section() + "".join(
        f"[job j{number}]\ninformatica_task = {subject}\n"
        for number, subject in enumerate(subjects)))

    def check():
        report = ctl.home.ctl("check", "--online", "--json", status=1).json
        return [finding["message"] for finding in report["findings"]]

    twins, misspelt = check()
    assert "Several Informatica tasks are named 'task2'" in twins
    assert "did you mean 'Task29'" in misspelt
    assert len(informatica.seen("GET", "*/details")) == 2
    assert len(ctl("status", "--json").json["tasks"]) == 32
    assert len(informatica.seen("GET", "*/details")) == 4

    informatica.fault("GET", "*/details", status=503, times=None)
    outage, = check()
    assert "HTTP 503" in outage and len(informatica.seen("GET", "*/details")) == 6


def test_a_definition_is_created_as_informatica_returned_it(informatica, ctl):
    assert ctl("create", "-", "--strict", input=json.dumps(returned_definition())).stderr == ""
    assert informatica.tasks[71].definition == returned_definition()


def test_one_odd_task_does_not_spoil_the_list(informatica, ctl):
    informatica.add("odd").definition["general"]["description"] = "half \ud83d, \0"
    informatica.add("huge").id = 2 ** 70
    informatica.add("orders")
    assert [task["name"] for task in ctl("list", "--json").json["tasks"]] == ["odd", "orders"]
    assert "completed" in ctl("start", "orders", "--wait").stdout.lower()


@pytest.mark.parametrize("status, body", [(200, ""), (200, {}), (403, "<h1>Forbidden</h1>")])
def test_the_public_route_stands_in_for_a_useless_status(informatica, ctl, status, body):
    informatica.add("orders", status="failed")
    informatica.fault("GET", "/dbmi/api/v1/*", status=status, body=body, times=None)
    assert ctl("status", "--json").json["tasks"][0]["state"] == "failed"


def test_check_online_finds_each_task(informatica, ctl):
    informatica.add("fine")
    informatica.add("new", status=None)
    informatica.add("done", status="completed")
    informatica.add("down", "cdc", status="failed", error="permission denied")
    ctl.home.configure(informatica.section() + "".join(
        f"[job {name}]\ninformatica_task = {name}\nschedule = @daily\n"
        for name in ("fine", "new", "done", "down", "fien")))
    report = ctl.home.ctl("check", "--online", "--json", status=1).json
    errors, warnings = ({finding["job"]: finding["message"] for finding in report["findings"]
                         if finding["severity"] == severity} for severity in ("error", "warning"))
    assert (list(errors), list(warnings)) == (["new", "fien"], ["done", "down"])
    assert "informatica deploy 72" in errors["new"] and "did you mean 'fine'" in errors["fien"]
    assert "action = resync" in warnings["done"] and "permission denied" in warnings["down"]

    informatica.password = "changed"
    report = ctl.home.ctl("check", "--online", "--json", status=1).json
    assert len(report["findings"]) == 1 and "UI_10000" in report["findings"][0]["message"]
    assert (informatica.rejections, informatica.changes()) == (1, [])


def test_status_tells_a_warning_that_runs_from_one_that_has_ended(informatica, ctl):
    tables = {f"t{number:03}": "COMPLETED" for number in range(120)}
    informatica.end_times = False
    informatica.add("over", status="warning", tables={**tables, "x\x1b[2J": "FAILED"})
    informatica.add("going", status="warning", tables={**tables, "a": "FAILED", "z": "QUEUED"})
    informatica.add("new", status=None)
    informatica.add("odd", status="hibernating")
    assert [task["state"] for task in ctl("status", "--json").json["tasks"]] == [
        "partly_failed", "running_with_warning", "undeployed", "changing"]
    shown = ctl("status").stdout
    assert "1 table failed: x [2J" in shown and "hibernating" in shown


@pytest.mark.parametrize("lapse", [{"status": 401}, {"status": 200, "body": LOGIN_PAGE.body},
                                   {"status": 302}])
def test_a_lapsed_session_is_renewed_once(informatica, ctl, lapse):
    informatica.token_bytes = 8000
    task = informatica.add("orders")
    informatica.fault("POST", "*/job/start", **lapse)
    ctl("start", "orders")
    assert (len(informatica.logins()), task.actions) == (2, ["start"])

    informatica.fault("GET", "*", times=None, **lapse)
    ctl("list", status=1)
    assert len(informatica.logins()) == 4


def test_a_rejected_login_is_not_repeated(informatica, ctl):
    informatica.password = "changed"
    result = ctl("status", "a", "b", "c", "--wait", status=1)
    assert "UI_10000" in result.stderr and "region" in result.stderr
    assert len(informatica.requests) == informatica.rejections == 1


def test_a_start_that_is_lost_is_not_repeated(informatica, ctl):
    task = informatica.add("orders")
    informatica.fault("POST", "*/job/start", reset=True, after=True)
    assert "may have taken effect" in ctl("start", "orders", status=1).stderr
    assert task.actions == ["start"]


def test_a_wait_outlasts_an_outage(informatica, ctl):
    informatica.add("orders")
    informatica.fault("GET", "*/task/71/job", status=503, body="<html>", skip=1)
    informatica.fault("GET", "*/task/71/job", status=200, body={}, skip=1)
    assert "ompleted" in ctl("start", "orders", "--wait").stdout


def test_an_echoed_token_is_struck_out(informatica, ctl):
    informatica.fault("GET", API + "/*", status=400, body=lambda request: {
        "errorMessage": "bad " + request.headers["ids-session-id"]})
    assert "bad ******" in ctl("list", status=1).stderr


def test_the_login_must_hand_over_a_usable_session(informatica, ctl):
    informatica.server_url = f"ftp://127.0.0.1:{informatica.port}/saas"
    assert "must start with https" in ctl("list", status=1).stderr
    ctl.home.configure(informatica.section() + f"ingestion_url = {informatica.url}")
    ctl("list")
    informatica.route("POST", LOGIN, lambda request: Reply(200, {"icSessionId": "a\r\nX: y"}))
    assert "makes no sense" in ctl("list", status=1).stderr
    assert len(informatica.seen("GET")) == 1


def test_an_unknown_task_is_not_found(ctl):
    assert ctl("show", "orders", "--json", status=1).json["error"] == "not_found"
    assert ctl("list").stdout == "No tasks.\n"


def test_progress_does_not_repeat_the_result(informatica, ctl):
    informatica.add("orders", status=None)
    result = ctl("deploy", "orders", "--wait")
    assert (result.stdout + result.stderr).count("orders: deployed") == 1
