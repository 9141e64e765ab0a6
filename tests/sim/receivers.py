"""Receivers of alerts, which refuse what the real ones do, and a real mail server."""

import email
import email.policy
import ssl
import threading

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from sim.server import Reply, Server

ROUTING_KEY = "0123456789abcdef0123456789abcdef"


def require(condition, reason, status=400):
    if not condition:
        raise Reply(status, {"message": reason})


class Receivers(Server):
    """Each takes posts at /FORMAT. `shown` has, by format, the texts that its readers would see."""

    def __init__(self):
        super().__init__()
        self.shown = {}
        self.open_alerts = {}  # PagerDuty's, by dedup key
        self.route("POST", "/{format}", self._take)

    def _take(self, request, format):
        require(request.headers.get("content-type") == "application/json", "not JSON", 415)
        status, text = getattr(self, f"_{format}")(request, request.json)
        if text:
            self.shown.setdefault(format, []).append(text)
        return Reply(status)

    def _slack(self, request, body):
        require(body.get("text"), "no_text")
        return 200, body["text"][:40000]

    def _teams(self, request, body):
        """It accepts anything, and then shows only a card."""
        require(len(request.body) <= 28 * 1024, "too large", 413)
        cards = [attachment["content"] for attachment in body.get("attachments", [])
                 if attachment["contentType"] == "application/vnd.microsoft.card.adaptive"]
        return 202, body.get("type") == "message" and "".join(
            run["text"] for card in cards if card["type"] == "AdaptiveCard"
            for block in card["body"] for run in block["inlines"])

    def _discord(self, request, body):
        require(body.get("content"), "Cannot send an empty message")
        require(len(body["content"]) <= 2000, "Must be 2000 or fewer in length.")
        return 200 if request.query.get("wait") == "true" else 204, body["content"]

    def _google_chat(self, request, body):
        require(set(body) == {"text"}, "Invalid JSON payload received. Unknown name")
        require(len(request.body) <= 32000, "too long")
        return 200, body["text"]

    def _pagerduty(self, request, body):
        require(body.get("routing_key") == ROUTING_KEY, f"Invalid key {body.get('routing_key')}")
        require(body.get("event_action") in ("trigger", "resolve"), "invalid event_action")
        require(len(body["dedup_key"]) <= 255, "dedup_key is too long")
        if body["event_action"] == "resolve":
            self.open_alerts.pop(body["dedup_key"], None)
            return 202, None
        payload = body["payload"]
        require(0 < len(payload["summary"]) <= 1024 and payload["source"], "invalid payload")
        require(payload["severity"] in ("critical", "error", "warning", "info"), "invalid severity")
        self.open_alerts[body["dedup_key"]] = payload
        return 202, payload["summary"]


class MailServer:
    """aiosmtpd. With `tls`, a certificate and its key, it demands STARTTLS and a login."""

    USERNAME, PASSWORD = "syncron", "mail-password"

    def __init__(self, port, tls=None, implicit=False):
        self.url = f"{'smtps' if implicit else 'smtp'}://127.0.0.1:{port}"
        self.envelopes = []
        self.closed_mailboxes = set()
        self.verdicts = []  # the answers to the next messages, in place of taking them
        self.refusals = {}  # the answer to each EHLO or MAIL, in place of taking it
        self.may_answer = threading.Event()
        self.may_answer.set()
        self.arrivals = 0
        options = {}
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*tls)
            options = {"ssl_context": context, "auth_require_tls": False} if implicit else {
                "tls_context": context, "require_starttls": True, "auth_required": True}
        self._controller = Controller(self, "127.0.0.1", port, server_hostname="localhost",
                                      authenticator=self._authenticate, **options)

    def __enter__(self):
        self._controller.start()
        return self

    def __exit__(self, *exception):
        self.may_answer.set()
        self._controller.stop()

    @property
    def mails(self):
        return [email.message_from_bytes(envelope.content, policy=email.policy.strict)
                for envelope in self.envelopes]

    def _authenticate(self, server, session, envelope, mechanism, login):
        right = (login.login.decode(), login.password.decode()) == (self.USERNAME, self.PASSWORD)
        return AuthResult(success=right, handled=False,
                          message=None if right else f"535 not {login.password.decode()}")

    async def handle_EHLO(self, server, session, envelope, hostname, responses):
        if "EHLO" in self.refusals:
            return [self.refusals["EHLO"]]
        session.host_name = hostname
        return responses

    async def handle_MAIL(self, server, session, envelope, address, options):
        if "MAIL" in self.refusals:
            return self.refusals["MAIL"]
        envelope.mail_from = address
        return "250 OK"

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address in self.closed_mailboxes:
            return f"550 no mailbox {address}"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.arrivals += 1
        await server.loop.run_in_executor(None, self.may_answer.wait)
        if self.verdicts:
            return self.verdicts.pop(0)
        self.envelopes.append(envelope)
        return "250 OK"
