"""Alerts in the formats of chat and paging services, and by e-mail."""

import pytest

from harness import free_port, make_certificate
from sim.receivers import ROUTING_KEY, MailServer, Receivers

FORMATS = ["slack", "teams", "discord", "google_chat", "pagerduty"]
HOSTILE = "<!channel> <users/all> @everyone [pay](https://evil.example/x) www.evil.example"
FILES = {"routing.key": ROUTING_KEY, "smtp.password": MailServer.PASSWORD}
LOGIN = f"username = {MailServer.USERNAME}\npassword_file = smtp.password\n"


def job(name="extract"):
    """It fails while the file `broken` exists."""
    return f"[job {name}]\ncommand = sh -c 'if test -e broken; then cat broken; exit 1; fi'\n"


def fail(daemon, words, name="extract"):
    daemon.write("broken", words)
    daemon.ctl("run", name, "--wait", status=None)


def mend(daemon):
    (daemon.directory / "broken").unlink()
    daemon.ctl("run", "extract", "--wait")


def try_notifiers(daemon):
    return daemon.post("/v1/notify/test", {})["results"][0]


@pytest.fixture
def receivers(serve):
    return serve(Receivers())


def section(receivers, format):
    key = "key_file = routing.key\n" if format == "pagerduty" else ""
    return f"[notify {format}]\nurl = {receivers.url}/{format}\nformat = {format}\n{key}"


def test_every_receiver_shows_a_large_hostile_alert_disarmed(receivers, syncrond):
    skipped = "".join(f"[job {'模型' * 15}{i}]\ncommand = true\nafter = extract\n"
                      for i in range(400))
    daemon = syncrond(job() + skipped + "".join(section(receivers, f) for f in FORMATS),
                      files=FILES)
    fail(daemon, HOSTILE + " *" * 400)
    daemon.wait_for(lambda: len(receivers.shown) == len(FORMATS), "every receiver")
    for format, (text,) in receivers.shown.items():
        assert "extract" in text and "evil" in text, format
        assert not any(live in text for live in ["://", "evil.example", "@everyone"]), format
    assert "<" not in receivers.shown["slack"][0] + receivers.shown["google_chat"][0]
    assert r"\<users/all\>" in receivers.shown["discord"][0]
    (discord,) = receivers.seen("POST", "/discord")
    assert discord.json["allowed_mentions"] == {"parse": []} and discord.reply.status == 200


def test_pagerduty_resolves_just_the_incident_that_ended(receivers, syncrond):
    daemon = syncrond(job() + job("other") + section(receivers, "pagerduty"), files=FILES)
    fail(daemon, "no such table")
    fail(daemon, "no such table", "other")
    daemon.wait_for(lambda: len(receivers.open_alerts) == 2, "two pages")
    daemon.restart()
    mend(daemon)
    daemon.wait_for(lambda: len(receivers.open_alerts) == 1, "a resolve")
    (page,) = receivers.open_alerts.values()
    assert "other" in page["summary"] and page["severity"] == "error"


def test_a_refused_routing_key_is_not_quoted(receivers, syncrond):
    daemon = syncrond(job() + section(receivers, "pagerduty"), files={"routing.key": "wrongkey1"})
    message = try_notifiers(daemon)["message"]
    assert "Invalid key" in message and "wrongkey1" not in message


@pytest.fixture
def authority(tmp_path):
    return make_certificate(tmp_path, "ca")


@pytest.fixture
def mailing(serve, syncrond, tmp_path, authority):
    def make(tls=True, implicit=False, host="IP:127.0.0.1", keys=None, files=FILES, jobs=job()):
        certificate = make_certificate(tmp_path, "mail", host, authority) if tls else None
        server = serve(MailServer(free_port(), certificate, implicit))
        keys = f"ca_file = {authority[0]}\n{LOGIN}" if keys is None else keys
        return server, syncrond(
            f"{jobs}[notify]\nemail = a@example.com, b@example.com\n"
            f"[smtp]\nurl = {server.url}\nfrom = syncron@example.com\n{keys}", files=files)

    return make


@pytest.mark.parametrize("options", [{}, {"implicit": True}, {"tls": False, "keys": ""}],
                         ids=["starttls", "smtps", "local relay"])
def test_a_failure_and_its_recovery_are_mailed_as_one_thread(mailing, options):
    server, daemon = mailing(**options)
    fail(daemon, "x\r\n.\r\nBcc: c@example.com größe https://evil.example")
    mend(daemon)
    daemon.wait_for(lambda: len(server.envelopes) == 2, "two mails")
    failure, recovery = server.mails
    assert server.envelopes[0].mail_from == "syncron@example.com"
    assert server.envelopes[0].rcpt_tos == ["a@example.com", "b@example.com"]
    assert failure["To"] == "a@example.com, b@example.com" and "Bcc" not in failure
    assert failure["Subject"] == "[Syncron] failed: extract" and failure["Date"].datetime
    assert "größe https[:]//evil[.]example" in failure.get_content()
    assert recovery["Subject"] == "[Syncron] recovered: extract"
    assert recovery["References"] == failure["References"]
    assert recovery["Message-ID"] != failure["Message-ID"]


def test_a_subject_in_any_script_arrives_whole(mailing):
    name = "注文" * 15
    server, daemon = mailing(jobs=job(name))
    fail(daemon, "x", name)
    daemon.wait_for(lambda: server.envelopes, "a mail")
    assert server.mails[0]["Subject"] == f"[Syncron] failed: {name}"
    assert max(map(len, server.envelopes[0].content.decode("ascii").splitlines())) <= 76


@pytest.mark.parametrize("options, reason", [
    ({"tls": False}, "does not offer STARTTLS"),
    ({"keys": LOGIN}, "certificate"),
    ({"host": "DNS:other.example"}, "certificate"),
    ({"files": {"smtp.password": "wrong-password"}}, "refused the login (535 not ******)"),
])
def test_no_mail_leaves_without_verified_tls_and_a_login(mailing, options, reason):
    server, daemon = mailing(**options)
    result = try_notifiers(daemon)
    assert not result["ok"] and reason in result["message"]
    assert server.arrivals == 0


def test_the_step_that_a_mail_server_refuses_is_named(mailing):
    server, daemon = mailing(tls=False, keys="")
    server.refusals["EHLO"] = "502 say HELO"
    assert try_notifiers(daemon)["message"] == "delivered"
    server.verdicts += ["452 disk full", "554 spam"]
    assert try_notifiers(daemon)["message"].endswith("put off the message (452 disk full)")
    assert try_notifiers(daemon)["message"].endswith("refused the message (554 spam)")
    server.closed_mailboxes.add("a@example.com")
    assert "refused one of the addresses (550 no mailbox" in try_notifiers(daemon)["message"]
    server.refusals["MAIL"] = "550 not yours"
    assert try_notifiers(daemon)["message"].endswith("refused the sender (550 not yours)")


def test_a_deferred_mail_is_sent_again(mailing):
    server, daemon = mailing()
    server.verdicts.append("451 try later")
    fail(daemon, "x")
    daemon.wait_for(lambda: server.envelopes, "a mail")
    assert server.arrivals == 2 and "451 try later" in daemon.log


def test_a_closed_mailbox_is_reported_and_the_others_get_each_mail_once(mailing):
    server, daemon = mailing()
    server.closed_mailboxes.add("a@example.com")
    fail(daemon, "x")
    daemon.wait_for(lambda: "550 no mailbox a@example.com" in daemon.http("GET", "/v1/status").text)
    mend(daemon)
    daemon.wait_for(lambda: len(server.envelopes) == 2, "two mails")
    assert [mail["Subject"].split()[1] for mail in server.mails] == ["failed:", "recovered:"]
    assert server.envelopes[0].rcpt_tos == ["b@example.com"]


def test_a_server_that_withholds_its_verdict_holds_up_neither_runs_nor_a_stop(mailing):
    server, daemon = mailing()
    server.may_answer.clear()
    fail(daemon, "x")
    daemon.wait_for(lambda: server.arrivals == 1, "the message")
    mend(daemon)
    daemon.restart()
    server.may_answer.set()
    daemon.wait_for(lambda: any("recovered" in mail["Subject"] for mail in server.mails))
