"""What the status page shows, in real browsers."""

import re

from harness import stays, wait_for
from harness.browser import DOWN, ENTER, ESCAPE, TAB, UP
from harness.proxy import Nginx
from harness.team import token

VENDOR_TEXT = '<img src=x onerror="document.title=1"><b>cursor</b> 2019-03-01T00:00:00Z is old'
CHAIN = """
    [job orders]
    connector = orders
    schedule = 0 0 29 2 *

    [job billing]
    connector = billing
    after = orders

    [job models]
    command = /bin/true
    after = orders, billing
"""
# Thirty times as often, for the tests that would wait for the page's slowest timer.
HURRY = """() => { const usual = setInterval;
    window.setInterval = (task, delay) => usual(task, Math.max(delay / 30, 250)); }"""


def commands(*names, keys=""):
    return "".join(f"[job {name}]\ncommand = /bin/true\n{keys}\n" for name in names)


def test_a_failure_and_its_repair_show_as_they_happen(fivetran, team, page):
    fivetran.add("orders", outcome=["failed", "succeeded"], failure=VENDOR_TEXT,
                 duration=[None, 0.05])
    fivetran.add("billing")
    daemon = team(CHAIN)
    page.open(daemon.url)
    assert page.text("#attention").startswith("Nothing")
    assert page.texts("#chains .name") == ["orders", "billing", "models"]
    assert page.each("body", "getComputedStyle(e).colorScheme") == ["light dark"]
    assert len({page.each("body", f"(e.style.colorScheme = '{scheme}', "
                          "getComputedStyle(e).backgroundColor)")[0]
                for scheme in ("dark", "light")}) == 2

    daemon.request("orders")
    wait_for(lambda: page.texts("#chains .busy .name") == ["orders"])
    wait_for(lambda: fivetran.connectors["orders"].syncing)
    fivetran.finish("orders")
    wait_for(lambda: page.texts("#chains .warning .name") == ["billing", "models"])
    notice, = page.texts("#attention li")
    assert notice.startswith("ordersfailed") and VENDOR_TEXT in notice
    assert "Skipped because of it: billing, models" in notice
    assert page.each("#attention a[target]", "e.href") == [
        "https://fivetran.com/dashboard/connections/orders/status"]
    assert page.title == "(3) Syncron"

    page.click("#timeline [href='#models']")
    wait_for(lambda: page.texts("#job-why pre") == ["syncronctl run orders"])
    why = page.text("#job-why")
    assert VENDOR_TEXT in why and page.texts("main img, #job img, b") == []
    assert re.findall(r"\d{4}-\d\d-\d\dT", why) == ["2019-03-01T"], "our own times are local"
    why = daemon.ctl("why", "models").stdout
    assert re.findall(r"\d{4}-\d\d-\d\dT", why) == ["2019-03-01T"], "and so in a terminal"

    daemon.request("orders", awaited=True)
    wait_for(lambda: page.texts("#runs .state") == ["succeeded", "skipped"])
    wait_for(lambda: page.texts("#timeline .state") == ["succeeded"] * 3)
    assert VENDOR_TEXT in page.each("#timeline rect.bad", "e.textContent")[0]
    assert page.text("#attention").startswith("Nothing")
    assert "of 20,000" in page.text("#accounts")


def test_a_run_that_waits_for_its_retry_is_trouble(team, page):
    daemon = team("[job a]\ncommand = /bin/false\nschedule = 0 0 29 2 *\n"
                  "retries = 1\nretry_delay = 30m")
    daemon.request("a")
    page.open(daemon.url)
    assert re.search(r"attempt 2 in (29|30)m.*exit status 1",
                     page.wait_for("#attention li", "retrying"))
    assert page.texts("#summary .pill") == ["1 in trouble"] and page.title == "(1) Syncron"
    assert re.fullmatch(r"retry in (29|30)m", page.text("#timeline .next"))


def test_while_the_daemon_is_gone_the_page_and_its_panel_stand_still_and_say_so(team, page):
    daemon = team(commands("a"))
    daemon.run("a")
    page.preload(HURRY)
    page.resize(390)
    page.open(daemon.url + "#a", token("olga"))
    page.wait_for("#runs")
    assert page.texts("#job-buttons button")
    daemon.stop()
    page.wait_for("#panel-lost", "does not answer. This is how things stood at")
    assert page.evaluate("document.elementFromPoint(200, 10).id") == "panel-lost"
    assert page.texts("#job-buttons button") == [] and page.text("#summary") == "No contact"
    before = page.text("#job")
    assert stays(lambda: page.evaluate("dispatchEvent(new Event('resize'))")
                 and page.text("#job") == before, 1.2)

    daemon.configure(daemon.config.read_text().replace("[job a]", "[job b]"))
    daemon.start()
    daemon.post("/v1/hold", {"all": True, "reason": "upgrade"})
    page.wait_for("#attention", "upgrade")
    assert page.text("#lost") == "" and page.texts("#timeline tbody th") == ["b"]
    assert page.text("#job-why") == "There is no such job."


def test_long_and_non_latin_names_can_be_told_apart_on_a_phone(team, page):
    names = [*(f"salesforce_production_opportunities_{region}_incremental_history_of_all_changes"
               for region in ("emea", "apac", "amer", "latam", "anz")),
             "顧客注文データ同期𠮷野家本番環境東京リージョン毎時更新処理𠮷",
             "выгрузка_заказов_из_основной_базы_в_хранилище_ежечасно"]
    daemon = team(commands(*names) + commands("last", keys=f"after = {', '.join(names)}"))
    daemon.run(names[0])
    page.resize(390)
    page.open(daemon.url, token("olga"))
    wait_for(lambda: page.texts("#timeline rect.good"))
    assert page.wait_for("#attention button") == f"Run {names[1]}", "what `last` still lacks"
    assert page.texts("#timeline tbody th") == page.texts("#chains .name") == [*names, "last"]
    assert min(page.each("#timeline rect", "e.getBoundingClientRect().width")) >= 3
    assert all(page.each("#chains tspan", "e.textContent.isWellFormed() && "
                         "e.getComputedTextLength() < e.closest('a').firstChild.getBBox().width"))

    page.click("#timeline a")
    page.wait_for("#runs")
    assert page.each("html, #panel, #timeline, #timeline th", "e.scrollWidth > e.clientWidth"
                     ).count(True) == 0


def test_a_follower_tells_its_upstreams_its_next_success_and_its_last(team, page):
    sources = [f"source_{i}" for i in range(10)]
    daemon = team(commands(*sources, keys="schedule = 0 0 1 1 *") + commands("extra")
                  + commands("models", keys="after = source_*\nafter_optional = extra"))
    page.open(daemon.url + "#models")
    page.wait_for("#job dl")
    facts = dict(zip(page.texts("#job dt"), page.texts("#job dd")))
    assert facts["Last success"] == "never" and facts["Next success"].startswith("expected Jan 1")
    assert re.findall(r"source_\d", facts["After"]) == sources
    assert facts["After, if under way"] == "extra idle"
    assert len(page.texts("#job .chain .optional")) == 1
    assert page.texts("#timeline .next")[-1].startswith("in ")


def test_late_deadlines_come_first_and_a_panel_charts_their_margins(team, page):
    daemon = team(commands("calm", keys="ready_by = 0 0 29 2 *")
                  + "[job feed]\ncommand = /bin/false\n"
                  + commands("board", keys="after = feed\nready_by = @every 2s"))
    page.open(daemon.url)
    page.wait_for("#deadlines .notice", "because feed did not succeed")
    wait_for(lambda: page.texts("#deadlines .title :is(a, .state)") == [
        "board", "late", "calm", "on track"])
    assert page.texts("main h2")[0] == "Deadlines"
    page.click("#deadlines [href='#board']")
    assert re.search(r": 0 of \d+ deadlines? met", page.wait_for("#margins figcaption"))
    assert page.texts("#margins rect.bad") and not page.texts("#margins rect.good")


def test_a_skip_for_want_of_new_data_is_no_trouble(team, page):
    daemon = team("[job feed]\ncommand = /bin/false\nunchanged_exit = 1\n"
                  + commands("models", keys="after = feed\nskip_unchanged_for = 1d"))
    daemon.run("feed")
    daemon.wait_for_run("models")
    daemon.run("feed")
    page.open(daemon.url)
    wait_for(lambda: page.texts("#timeline .state.good") == ["succeeded", "no new data"])
    assert page.texts("#summary .pill") == ["All is well"]


def test_behind_nginx_it_stays_live(team, page, serve, tmp_path):
    names = [f"{'задание' * 8}_{i:02}" for i in range(40)]
    daemon = team(commands(*names, keys="schedule = @every 5h"))
    proxy = serve(Nginx(tmp_path, daemon.port, replacements={
        "proxy_read_timeout 1d": "proxy_read_timeout 1500ms",
        "location / {\n        #": "location /syncron/ {\n        #",
        f":{daemon.port};": f":{daemon.port}/;"}))
    page.open(proxy.url + "syncron/", token("vera"))
    page.evaluate("""new MutationObserver(() => { window.lost = true; })
        .observe(document.getElementById("lost"), {childList: true})""")
    wait_for(lambda: len(page.texts("#timeline tr:has(.coming)")) == 40)
    wait_for(lambda: re.search(r'/events\?keep_alive=\d+ \S+" 200', proxy.access_log.read_text()))

    for suffix in "ab":
        daemon.reload(commands(*names[1:], f"renamed_{suffix}", keys="schedule = @every 5h"))
    page.wait_for("#timeline tr:has(.coming)", "renamed_b")
    assert page.text("#link") == "Live" and not page.evaluate("window.lost === true")


def test_with_the_token_in_its_address_it_signs_in_and_its_panel_closes(team, page):
    daemon = team(commands("a"), address="0.0.0.0")
    page.open(f"http://anyone:{token('shared')}@127.0.0.1:{daemon.port}/#a")
    page.wait_for("#job dl")
    page.click("#close")
    wait_for(lambda: page.evaluate("location.hash") == "")
    daemon.request("a")
    wait_for(lambda: page.texts("#timeline rect.good"))
    assert page.texts("dialog[open]") == []


def test_what_will_not_happen_is_not_shown_and_a_hidden_tab_keeps_its_title(team, page):
    often = "schedule = @every 2h"
    daemon = team(commands("a", "b", keys=often) + "[job c]\ncommand = /bin/false")
    page.preload(HURRY)
    page.open(daemon.url)
    wait_for(lambda: page.texts("#timeline tr:has(.coming) th") == ["a", "b"])
    daemon.post("/v1/hold", {"jobs": ["a"]})
    wait_for(lambda: page.texts("#timeline tr:has(.coming) th") == ["b"])
    daemon.reload(commands("a", "b") + "[job c]\ncommand = /bin/false")
    wait_for(lambda: page.texts("#timeline .next") == ["held until resumed", *["on request"] * 2])
    assert page.texts("#timeline .coming") == []

    with page.in_background():
        daemon.run("c")
        wait_for(lambda: page.title == "(1) Syncron")
        daemon.stop()
        wait_for(lambda: page.title == "No contact · Syncron")


def test_a_thousand_jobs_by_address_keyboard_and_double_click(team, page):
    daemon = team("".join(
        commands(f"j{i:03}", keys=f"after = j{i - 1:03}" if i % 100 else "schedule = @every 5h")
        for i in range(1000)))
    daemon.post("/v1/hold", {"jobs": ["j551"]})
    page.open(daemon.url + "#j550")
    page.wait_for("#job .chain [aria-current=true]", "j550")
    assert page.texts("#job .chain .warning") == ["j551held"]
    assert page.text("#job figcaption").startswith("60 of this chain's 100 jobs")
    page.press(ESCAPE)
    assert page.text("#range") == "521–560 of 1,000" and "j550" in page.texts("#chains .name")
    page.click("#next")
    assert page.texts("#timeline tbody th")[0] == "j560"

    page.press("/", "J99", DOWN, DOWN, DOWN, UP)
    assert page.text("#range") == "1–10 of 10" and page.focused == "j991"
    daemon.post("/v1/hold", {"jobs": ["j991"]})
    wait_for(lambda: page.texts("#timeline .warning") == ["held"])
    page.press(ENTER)
    page.wait_for("#job dl", "Afterj990")
    page.press(ESCAPE)
    wait_for(lambda: page.evaluate("location.href") == daemon.url)
    assert page.texts("dialog[open]") == [] and page.focused == "j991"
    page.press(TAB)
    assert page.focused == "j992"

    page.press("/", "j123", ENTER)
    page.wait_for("#job-title", "j123")
    page.click_at(20, 400)
    wait_for(lambda: page.evaluate("location.hash") == "")
    page.click("#timeline a", times=2)
    page.wait_for("#runs, #job-past", "It has not run yet")
    page.press(ESCAPE, "/", ESCAPE)
    assert page.text("#range") == "1–40 of 1,000"


def test_a_redraw_does_not_reopen_the_panel_as_it_closes(team, page):
    page.open(team(commands("a")).url + "#a")
    page.wait_for("#job-title", "a")
    page.evaluate("(document.getElementById('close').click(),"
                  " document.getElementById('filter').dispatchEvent(new Event('input')))")
    assert page.texts("dialog[open]") == [] and page.evaluate("location.hash") == ""
