// One job in full: why it stands as it does, how it is set up, and its recent runs.
import { html, svg } from "./dom.js";
import {
  badge, duration, inTrouble, jobLinks, moment, relative, runLength, runNews, runSummary, sentence,
  spaced, standing, tone,
} from "./words.js";

/** @import { Job, Run } from "./api.js" */

export const RUNS_SHOWN = 30;

const CHART_HEIGHT = 72;
const LOWEST_BAR = 3;

const when = (time) => time && `${moment(time)} (${relative(time)})`;

function explanation(job, why) {
  if (!inTrouble(job) && job.state === "idle") return null;
  return html("div", { class: `card notice ${tone(standing(job))}` },
    why.steps.map((step) => html("p", {}, sentence(step.text))),
    why.commands.map((command) => html("pre", {}, command)));
}

/**
 * @param {Job} job
 * @param {Job[]} all
 */
function facts(job, all) {
  const followers = all.filter((other) => other.after?.includes(job.name)).map(({ name }) => name);
  const connector = job.kind === "connector";
  const rows = {
    Kind: job.kind ? spaced(job.kind) : "no longer in the configuration",
    Target: job.kind !== "command" && job.target,
    Action: connector && job.action,
    Account: job.kind !== "command" && job.account,
    Schedule: job.schedule && [html("code", {}, job.schedule), ` ${job.timezone}`],
    After: job.after?.length > 0 && jobLinks(job.after),
    "Followed by": followers.length > 0 && jobLinks(followers),
    Pool: job.pool,
    "Usually takes": job.usual_duration > 0 && duration(1000 * job.usual_duration),
    "Last success": when(job.last_success),
    "Next fire": when(job.next_at),
    [job.stale ? "Stale since" : "Turns stale"]: when(job.stale_at),
  };

  return html("dl", {}, Object.entries(rows).map(([label, value]) =>
    value && [html("dt", {}, label), html("dd", {}, value)]));
}

/** @param {Run[]} runs newest first */
function chart(runs) {
  const longest = Math.max(1, ...runs.map(runLength));
  const slot = 100 / RUNS_SHOWN;
  const bar = (run, i) => {
    const height = Math.max(Math.round((CHART_HEIGHT * runLength(run)) / longest), LOWEST_BAR);
    return svg("rect", {
      class: tone(run.state), x: `${(runs.length - 1 - i) * slot}%`, width: `${0.8 * slot}%`,
      y: CHART_HEIGHT - height, height, rx: 2,
    }, svg("title", {}, runSummary(run)));
  };

  return html("figure", {},
    html("figcaption", { class: "faint" },
      `Durations, oldest first; the longest is ${duration(longest)}`),
    svg("svg", { class: "chart", height: CHART_HEIGHT, "aria-hidden": true }, runs.map(bar)));
}

/** @param {Run} run */
function runRows(run) {
  const requested = run.requested_by && run.cause === "request";
  const cause = requested ? `by ${run.requested_by}` : spaced(run.cause);
  return html("tbody", {},
    html("tr", {},
      html("td", {}, moment(run.due_at)),
      html("td", {}, badge(run.state)),
      html("td", {}, run.started_at ? duration(runLength(run)) : "–"),
      html("td", { class: "faint" }, cause, run.attempt > 1 && `, attempt ${run.attempt}`)),
    runNews(run) && html("tr", {}, html("td", { colspan: 4, class: "faint" }, runNews(run))));
}

function history(runs) {
  const heading = (text) => html("th", { scope: "col" }, text);

  if (runs.length === 0) return html("p", { class: "faint" }, "It has not run yet.");
  return [
    chart(runs),
    html("table", {},
      html("thead", {}, html("tr", {}, ["Due", "State", "Took", "Cause"].map(heading))),
      runs.map(runRows)),
  ];
}

/**
 * @param {string} name
 * @param {Job[]} all
 * @param {{why: object, runs: Run[]}|{error: string}|undefined} details
 */
export function jobPanel(name, all, details) {
  const job = all.find((each) => each.name === name);
  const title = html("div", { class: "title" },
    html("h2", { id: "job-title" }, name), job && badge(standing(job)));

  if (!job || !details?.runs)
    return [title, html("p", { class: "faint" }, details?.error ?? "Loading…")];
  return [
    title,
    explanation(job, details.why),
    facts(job, all),
    html("h3", {}, "Recent runs"),
    history(details.runs),
  ];
}
