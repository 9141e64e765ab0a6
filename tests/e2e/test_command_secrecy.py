"""What commands can read, and who can read what they print."""

import ctypes
import json
import os
import sys
import tempfile
from pathlib import Path

import pytest

from commands import finished, output, script
from harness import free_port, http
from wire import Events

# Root could read any process, so it gives that up.
POWERLESS = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
LANDLOCK_CREATE_RULESET, LANDLOCK_VERSION = 444, 1
PAGER = "[notify pager]\ncommand = ./page\n"
PAGE = '#!/bin/sh\ncd "${0%/*}"\ncat >alert.new && mv alert.new alert\n'

PASSWORD = "Zq7x it's \"p\\w\"/ü😀+$&% Kv9y"
KEY = "-----BEGIN PRIVATE KEY-----\nZq7xMIIEvQIBADANBgkq\nhkiG9w0BAQ+/EFAAKv9y\n-----END-----\n"
PRINTER = f"""#!{sys.executable}
import base64, json, os, shlex, subprocess, sys, time, urllib.parse
for secret in os.environ["DB_PASSWORD"], os.environ["PRIVATE_KEY"]:
    for form in (str, repr, lambda s: repr(s.encode()), json.dumps, shlex.quote,
                 lambda s: json.dumps(s, ensure_ascii=False), urllib.parse.quote,
                 urllib.parse.quote_plus, lambda s: s.replace("\\n", "\\n  | ")):
        print(form(secret), flush=True)
    print("base64", base64.b64encode(secret.encode()).decode(), flush=True)
    subprocess.run(["bash", "-xc", 'printf "%q\\\\n" "$0"', secret])
    subprocess.run(["sh", "-xc", 'echo $0', secret])
    for byte in secret.encode():
        os.write(1, bytes([byte]))
        time.sleep(0.001)
sys.exit("cannot load %r" % secret)
"""


def alert_of(daemon):
    daemon.wait_for((daemon.directory / "alert").exists)
    return (daemon.directory / "alert").read_text()


def assert_nowhere(daemon, *secrets):
    texts = [output(daemon), daemon.http("GET", "/v1/status").text, alert_of(daemon), daemon.log,
             *(file.read_text(errors="replace") for file in daemon.state_files)]
    for text in texts:
        assert [secret for secret in secrets if secret in text] == [], text[:5000]


def test_a_secret_is_masked_however_it_is_printed(syncrond):
    quoted = PASSWORD.replace("\\", "\\\\").replace('"', '\\"')
    daemon = script(syncrond, PRINTER, "env_file = step.env\n" + PAGER, {
        "page": PAGE, "step.env": f"DB_PASSWORD=\"{quoted}\"\nPRIVATE_KEY='{KEY}'"})
    assert finished(daemon)["message"].endswith("cannot load '******'")
    assert output(daemon).count("base64 ******\n") == 2
    assert_nowhere(daemon, "Zq7x", "Kv9y")


def test_the_daemons_own_secrets_are_masked(fivetran, syncrond):
    hook = f"http://127.0.0.1:{free_port()}/T000/hooksecret"
    daemon = script(
        syncrond, f"#!/bin/sh\necho {hook} $(cat token)\nset -x\n"
                  f"false -u {fivetran.key}:{fivetran.secret}\n",
        f"{PAGER}[notify slack]\nurl = {hook}\non = stale\n[job orders]\nconnector = orders\n"
        f"[http]\nlisten = 127.0.0.1:{free_port()}\ntoken_file = token",
        {"page": PAGE, "token": "the-token-of-the-listener"})
    assert finished(daemon)["message"].endswith("false -u ******:******")
    assert_nowhere(daemon, fivetran.key, fivetran.secret, "hooksecret", "the-token")


def test_paths_and_switches_stay_readable(syncrond):
    daemon = script(syncrond,
                    "#!/bin/sh\necho cannot open $KEY_PATH: true $DSN $DB_PASSWORD\nfalse",
                    "env_file = step.env",
                    {"step.env": "KEY_PATH=/srv/k.p8\nUSE_KEY_PAIR=true\nDB_PASSWORD=hunter2\n"
                                 "DSN=postgres://me:s3%40cret@db/prod"})
    assert finished(daemon)["message"].endswith(
        "cannot open /srv/k.p8: true postgres://me:******@db/prod ******")


def test_a_command_cannot_look_into_its_runner_or_the_daemon(syncrond):
    daemon = script(syncrond, """#!/bin/sh
        for pid in self $PPID $(cut -d' ' -f4 /proc/$PPID/stat); do
            for file in environ mem fd/0; do
                if (: </proc/$pid/$file) 2>/dev/null; then printf 'open '; else printf 'shut '; fi
            done
            cat /proc/$pid/comm
        done
    """, start=False).start(wrapper=POWERLESS)
    finished(daemon)
    assert output(daemon).splitlines() == [
        "open open open cat", "shut shut shut syncron-runner", "shut shut shut syncrond"]


@pytest.mark.parametrize("ending, words", [("exit 3", "exit status 3"),
                                           ("kill -KILL $$", "signal 9 (Killed)")])
def test_what_a_command_printed_is_not_served_over_tcp(syncrond, fivetran, ending, words):
    port, private = free_port(), 'row "Ada" \\ is private'
    daemon = script(
        syncrond, f"#!/bin/sh\ncat <<'END'\n{private}\nEND\n{ending}",
        "retries = 1\nretry_delay = 1s\n"
        "[job next]\ncommand = true\nafter = step\nready_by = @yearly\n"
        f"[notify pager]\ncommand = ./page\n[http]\nlisten = 127.0.0.1:{port}\n"
        "[job orders]\nconnector = orders",
        {"page": f"#!/bin/sh\necho {fivetran.secret} is private\nexit 1"})
    with Events(port) as public:
        run, texts = finished(daemon), []
        for event in public:
            texts.append(json.dumps(event))
            if event.get("run", {}).get("state") == "skipped":
                break
    daemon.wait_for(lambda: "command failed: exit status 1: ****** is private" in daemon.log)
    assert run["message"].endswith(f"{words}: {private}")
    for path in ("status", "status?brief=true", "health", "runs", "requests/1", "actions", "report",
                 "deadlines", "jobs/step/why", "jobs/next/why", "jobs/step/output"):
        texts.append(json.dumps(http(port, "GET", f"/v1/{path}").json))
    texts.append(http(port, "GET", "/metrics").text)
    assert [text for text in texts if "private" in text or "Ada" in text] == []
    assert http(port, "GET", f"/v1/runs/{run['id']}").json == {
        **run, "message": f"The command failed: {words}"}


def needs_landlock(version):
    present = ctypes.CDLL(None).syscall(LANDLOCK_CREATE_RULESET, None, 0, LANDLOCK_VERSION)
    return pytest.mark.skipif(present < version, reason=f"this kernel lacks Landlock {version}")


@pytest.fixture
def apart():
    """A folder outside those that commands are promised they can write to."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        yield Path(folder)


@needs_landlock(3)
@pytest.mark.parametrize("env, shown", [({}, ""), ({"SYNCRON_HIDDEN": ""}, "key\nstate\ncut\n")])
def test_keys_and_state_are_hidden_by_default(apart, syncrond, env, shown):
    (apart / "key").write_text("the-key-itself")
    (apart / "notes").write_text("notes\n")
    daemon = script(syncrond, f"""#!/bin/sh
        exec 2>/dev/null
        head -c 0 {apart}/key && echo key
        head -c 0 {apart}/state/state.db && echo state
        {sys.executable} -c 'import os; os.truncate("{apart}/key", 14)' && echo cut
        cat {apart}/notes >made && cat made >made.again && cat made.again
    """, f"[daemon]\nstate_dir = {apart}/state\n[fivetran]\nkey_file = {apart}/key", env=env)
    assert finished(daemon)["state"] == "succeeded"
    assert output(daemon) == shown + "notes\n"


@needs_landlock(2)
def test_a_command_can_make_files_beside_a_key_in_its_own_directory(apart, syncrond):
    (apart / "key").write_text("the-key-itself")
    daemon = syncrond(f"""
        [daemon]
        state_dir = {apart}/state
        [fivetran]
        key_file = {apart}/key
        [job step]
        command = sh -c 'mkdir target && echo made >target/file && cat target/file'
        directory = {apart}
    """)
    assert finished(daemon)["state"] == "succeeded"
    assert output(daemon) == "made\n"


@needs_landlock(2)
def test_hidden_folders_are_closed_and_all_else_works(syncrond, tmp_path):
    for name in ("keys", "keys-of-its-own", "work/from", "work/to"):
        (tmp_path / name).mkdir(parents=True)
        (tmp_path / name / "file").write_text(f"{name}\n")
    (tmp_path / "link").symlink_to("keys")
    daemon = script(syncrond, f"""#!/bin/sh
        cd {tmp_path}
        exec 2>/dev/null
        ln keys/file work/stolen
        cat keys/file link/file work/stolen /proc/{os.getpid()}/root/{tmp_path}/keys/file
        echo spoilt >keys/file
        rm -r keys work/to/file
        ln work/from/file work/to/linked && cat keys-of-its-own/file work/to/linked >/dev/stdout
        cat /dev/stdin && echo "${{SYNCRON_HIDDEN-unset}}"
    """, env={"SYNCRON_HIDDEN": f"{tmp_path}/link/:/no/such/folder"})
    assert finished(daemon)["state"] == "succeeded"
    assert output(daemon) == "keys-of-its-own\nwork/from\nunset\n"
    assert (tmp_path / "keys/file").read_text() == "keys\n"
    assert not (tmp_path / "work/to/file").exists()
