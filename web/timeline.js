// A row for each job, with its past runs and coming fires.
import { html, svg } from "./dom.js";
import {
  HOUR, MINUTE, badge, jobLink, moment, now, relative, runSummary, standing, timeOfDay, tone,
} from "./words.js";

/** @import { Job, Run } from "./api.js" */

/** How far the timeline looks ahead, as a share of how far it looks back. */
export const AHEAD = 1 / 4;

const TICK_STEPS = [2 * MINUTE, 15 * MINUTE, 3 * HOUR];
const MOST_TICKS = 12;
// In percent of the track: the narrowest mark that can be seen and pointed at.
const NARROWEST = 0.4;
const PAINTING_ORDER = ["quiet", "good", "busy", "warning", "bad"];

class Scale {
  /** @param {number} span how far back it reaches */
  constructor(span) {
    this.length = span * (1 + AHEAD);
    this.now = now();
    this.start = this.now - span;
  }

  /** In percent, rounded so that most updates change nothing. */
  at(time) {
    return Math.round((2000 * (time - this.start)) / this.length) / 20;
  }

  /** Round times in the reader's zone. */
  ticks() {
    const step = TICK_STEPS.find((each) => this.length / each <= MOST_TICKS);
    const offset = new Date(this.now).getTimezoneOffset() * MINUTE;
    const first = Math.ceil((this.start - offset) / step) * step + offset;
    return Array.from({ length: MOST_TICKS }, (_, i) => first + i * step)
      .filter((time) => this.at(time) < 100);
  }
}

function rule(scale, time, kind) {
  const x = `${scale.at(time)}%`;
  return svg("line", { class: kind, x1: x, x2: x, y2: "100%" });
}

function mark(kind, from, to, title) {
  const x = Math.max(from, 0);
  const thin = kind === "quiet";
  return svg("rect", {
    class: kind, x: `${x}%`, width: `${Math.max(to - x, NARROWEST).toFixed(2)}%`,
    y: thin ? 14 : 8, height: thin ? 3 : 15, rx: 1.5,
  }, svg("title", {}, title));
}

/**
 * Of the runs that would cover each other, only the worst is drawn, and it is drawn last.
 * @param {Iterable<Run>} runs
 */
function runMarks(runs, scale) {
  const slots = new Map();

  for (const run of runs) {
    const begun = run.started_at ?? run.ended_at ?? run.due_at;
    const from = scale.at(Date.parse(begun));
    const to = scale.at(run.ended_at ? Date.parse(run.ended_at) : scale.now);
    const rank = PAINTING_ORDER.indexOf(tone(run.state));
    const slot = `${Math.floor(from / NARROWEST)} ${Math.floor(to / NARROWEST)}`;

    if (to >= 0 && !(slots.get(slot)?.rank >= rank)) slots.set(slot, { run, from, to, rank });
  }
  return [...slots.values()]
    .sort((a, b) => a.rank - b.rank || a.run.id - b.run.id)
    .map(({ run, from, to }) =>
      mark(tone(run.state), Math.min(from, to - NARROWEST), to, runSummary(run)));
}

/** @param {string[]} times */
function fireMarks(times, job, scale) {
  const marks = [];
  let free = scale.at(scale.now);

  for (const time of times.map(Date.parse)) {
    const from = scale.at(time);
    const to = scale.at(time + 1000 * (job.usual_duration ?? 0));

    if (time <= scale.now || from < free || from > 100) continue;
    marks.push(mark("coming", from, to, `${moment(time)}: due`));
    free = from + NARROWEST;
  }
  return marks;
}

function axis(scale) {
  const middle = scale.at(scale.now);
  const label = (x, text, kind) => svg("text", { x: `${x}%`, y: 20, class: kind }, text);
  const clear = (x) => Math.abs(x - middle) > 4 && x > 2 && x < 98;

  return svg("svg", { role: "img", "aria-label": "Runs over time" },
    scale.ticks().filter((time) => clear(scale.at(time)))
      .map((time) => label(scale.at(time), timeOfDay(time), "tick")),
    label(middle, "now", "now"));
}

/** @param {Job} job */
function nextText(job) {
  if (job.next_at) return relative(job.next_at);
  if (job.after?.length > 1) return `after ${job.after.length} jobs`;
  if (job.after?.length > 0) return `after ${job.after[0]}`;
  return job.action === "watch" ? "watching" : "on request";
}

/**
 * @param {Job[]} jobs
 * @param {Map<string, Map<number, Run>>} runs of each job, by id
 * @param {Map<string, string[]>} fires of each job
 * @param {number} span
 */
export function timeline(jobs, runs, fires, span) {
  const scale = new Scale(span);
  const heading = (content) => html("th", { scope: "col" }, content);
  const row = (job) => html("tr", {},
    html("th", { scope: "row" }, jobLink(job.name)),
    html("td", {}, badge(standing(job))),
    html("td", { class: "track" }, svg("svg", { "aria-hidden": true },
      scale.ticks().map((time) => rule(scale, time, "tick")),
      rule(scale, scale.now, "now"),
      fireMarks(fires.get(job.name) ?? [], job, scale),
      runMarks(runs.get(job.name)?.values() ?? [], scale))),
    html("td", { class: "faint", title: job.next_at ? moment(job.next_at) : job.after?.join(", ") },
      nextText(job)));

  if (jobs.length === 0) return html("p", { class: "empty faint" }, "No job matches.");
  return html("table", {},
    html("thead", {}, html("tr", {}, ["Job", "State", axis(scale), "Next"].map(heading))),
    html("tbody", {}, jobs.map(row)));
}
