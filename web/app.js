// Keeps the page's data fresh, and draws the part of it that the reader has chosen.
import { Refusal, events, get, sleep } from "./api.js";
import { chains } from "./chains.js";
import { render } from "./dom.js";
import { RUNS_SHOWN, jobPanel } from "./job.js";
import { accounts, attention, summary } from "./overview.js";
import { AHEAD, timeline } from "./timeline.js";
import { DAY, MINUTE, SECOND, inTrouble, moment, now, number, setClock } from "./words.js";

/** @import { Job, Run, Status } from "./api.js" */

const PAGE_SIZE = 40;
const MOST_RUNS = 10_000;
const MOST_FIRES = 400;
const QUIET_REFRESH = 30 * SECOND;
const RECONNECT_DELAY = 2 * SECOND;
// The daemon has one thread: after each load, rest this many times as long as its status took.
const REST_FACTOR = 10;
const SHORTEST_REST = 250;

/** @type {Object<string, (job: Job) => boolean>} */
const SELECTIONS = {
  all: () => true,
  trouble: inTrouble,
  active: (job) => job.unfinished?.length > 0,
};

const data = {
  /** @type {?Status} */
  status: null,
  /** @type {Map<string, Map<number, Run>>} only of the jobs in view; events keep it current */
  runs: new Map(),
  /** @type {Map<string, string[]>} */
  fires: new Map(),
  details: new Map(),
  /** @type {?Error} */
  failure: null,
};
const view = { page: 0, expanded: false };
let stream = new AbortController();

const element = (id) => document.getElementById(id);
const choice = (id) => element(id).querySelector(":checked").value;
const isoTime = (time) => new Date(time).toISOString();

function chosenJob() {
  const name = location.hash.slice(1);
  try {
    return decodeURIComponent(name);
  } catch {
    return name;
  }
}

function matchingJobs() {
  const words = element("filter").value.toLowerCase().split(/\s+/);
  return data.status.jobs.filter(SELECTIONS[choice("show")]).filter((job) => {
    const text = [job.name, job.target, job.pool, job.group].join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
  });
}

function currentPage() {
  const matching = matchingJobs();
  const last = Math.max(Math.ceil(matching.length / PAGE_SIZE) - 1, 0);

  view.page = Math.min(Math.max(view.page, 0), last);
  const first = view.page * PAGE_SIZE;
  return { jobs: matching.slice(first, first + PAGE_SIZE), first, last, total: matching.length };
}

function drawLink() {
  const since = data.status ? ` This is how things stood at ${moment(data.status.now)}.` : "";
  const cause = data.failure instanceof Refusal ? `The daemon says: ${data.failure.message}.`
    : "The daemon does not answer.";

  document.body.classList.toggle("lost", Boolean(data.failure));
  render("link", data.failure ? "Reconnecting…" : "Live");
  render("lost", data.failure && cause + since);
  if (data.failure) document.title = "No contact · Syncron";
}

function drawPager({ jobs, first, last, total }) {
  const range = `${number(first + 1)}–${number(first + jobs.length)} of ${number(total)}`;

  render("range", total > 0 && range);
  for (const [id, end] of [["previous", 0], ["next", last]]) {
    element(id).hidden = last === 0;
    // A button that turned `disabled` would drop the keyboard's focus.
    element(id).ariaDisabled = view.page === end;
  }
}

function drawPanel() {
  const name = chosenJob();
  const panel = element("panel");

  if (name) render("job", jobPanel(name, data.status.jobs, data.details.get(name)));
  if (name && !panel.open) panel.showModal();
  if (!name) panel.close();
}

function draw() {
  const { status } = data;

  if (status) {
    const page = currentPage();
    const troubled = status.jobs.filter(inTrouble).length;

    document.title = troubled ? `(${number(troubled)}) Syncron` : "Syncron";
    document.querySelector("main").hidden = false;
    render("summary", summary(status));
    render("attention", attention(status, view.expanded));
    render("timeline", timeline(page.jobs, data.runs, data.fires, choice("span") * MINUTE));
    render("chains", chains(page.jobs, status.jobs));
    render("accounts", accounts(status));
    drawPager(page);
    drawPanel();
  }
  drawLink();
}

/** @param {Job} job */
async function loadRuns({ name, unfinished, last_run }) {
  const runs = new Map();

  data.runs.set(name, runs);
  const reply = await get("runs", { job: name, since: isoTime(now() - DAY), limit: MOST_RUNS });
  // An event that came meanwhile is newer. A long run may have been due before the day began.
  for (const run of [...reply.runs, ...(unfinished ?? []), last_run])
    if (run && !runs.has(run.id)) runs.set(run.id, run);
}

/** @param {Job[]} jobs */
async function loadFires(jobs) {
  const names = jobs.filter((job) => job.schedule).map((job) => ["job", job.name]);
  const query = [...names, ["until", isoTime(now() + AHEAD * DAY)], ["limit", MOST_FIRES]];

  if (names.length > 0)
    data.fires = new Map((await get("upcoming", query)).jobs.map((job) => [job.name, job.times]));
}

async function loadDetails(name) {
  try {
    const [why, { runs }] = await Promise.all([
      get(`jobs/${encodeURIComponent(name)}/why`),
      get("runs", { job: name, limit: RUNS_SHOWN }),
    ]);
    data.details = new Map([[name, { why, runs }]]);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    data.details = new Map([[name, { error: error.message }]]);
  }
}

async function loadView() {
  const { jobs } = currentPage();
  const names = new Set(jobs.map((job) => job.name));

  for (const [name, runs] of data.runs) {
    if (!names.has(name)) data.runs.delete(name);
    for (const run of runs.values())
      if (Date.parse(run.ended_at) < now() - DAY) runs.delete(run.id);
  }
  await Promise.all([
    chosenJob() && loadDetails(chosenJob()),
    loadFires(jobs),
    ...jobs.filter((job) => !data.runs.has(job.name)).map(loadRuns),
  ]);
  draw();
}

async function loadStatus() {
  const began = performance.now();

  data.status = await get("status");
  data.failure = null;
  const took = performance.now() - began;
  setClock(data.status.now);
  draw();
  refreshView();
  await sleep(Math.max(REST_FACTOR * took, SHORTEST_REST));
}

function giveUpOn(error) {
  data.failure = error;
  stream.abort(error);
  draw();
}

/** Calls that come while the task runs merge into one more run. */
function coalesced(task) {
  let running = false;
  let wanted = false;

  return async () => {
    wanted = true;
    if (running) return;
    for (running = true; wanted; ) {
      wanted = false;
      await task().catch(giveUpOn);
    }
    running = false;
  };
}

const refreshStatus = coalesced(loadStatus);
const refreshView = coalesced(loadView);

/** Nothing is replayed, so each new stream starts from fresh data. */
async function listen() {
  stream = new AbortController();
  const unanswered = setTimeout(() => giveUpOn(new Error("no greeting")), QUIET_REFRESH / 2);

  try {
    for await (const event of events(stream.signal)) {
      clearTimeout(unanswered);
      if (event.event === "hello") data.runs.clear();
      if (event.event === "run") data.runs.get(event.run.job)?.set(event.run.id, event.run);
      refreshStatus();
    }
    giveUpOn(new Error("the stream ended"));
  } catch (error) {
    if (!document.hidden) giveUpOn(error);
  }
  clearTimeout(unanswered);
}

function changeView(change) {
  Object.assign(view, change);
  draw();
  if (data.status) refreshView();
}

for (const id of ["filter", "show"])
  element(id).addEventListener("input", () => changeView({ page: 0 }));
element("span").addEventListener("input", draw);
element("previous").addEventListener("click", () => changeView({ page: view.page - 1 }));
element("next").addEventListener("click", () => changeView({ page: view.page + 1 }));
element("attention").addEventListener("click", ({ target }) => {
  if (target.matches("button")) changeView({ expanded: !view.expanded });
});
// Following the link itself would move the focus, which closing the panel must restore.
document.addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  history.pushState(null, "", link.getAttribute("href"));
  changeView();
});
element("panel").addEventListener("close", ({ target }) => {
  if (!target.open && location.hash) history.pushState(null, "", location.href.split("#")[0]);
});
window.addEventListener("hashchange", () => changeView());
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === element("filter") || element("panel").open) return;
  event.preventDefault();
  element("filter").select();
  element("filter").focus();
});
// A browser opens only six connections to a host, so tabs in the background give theirs up.
document.addEventListener("visibilitychange", () => document.hidden && stream.abort());

// These keep the clock hands moving, and find a daemon that hangs without closing the stream.
const whileWatched = (action) => () => !document.hidden && !data.failure && data.status && action();
setInterval(whileWatched(draw), 2 * SECOND);
setInterval(whileWatched(refreshStatus), QUIET_REFRESH);

for (;;) {
  if (document.hidden)
    await new Promise((resolve) =>
      document.addEventListener("visibilitychange", resolve, { once: true }));
  await listen();
  if (!document.hidden) await sleep(RECONNECT_DELAY);
}
