// The chains as graphs, upstream on the left.
import { html, svg } from "./dom.js";
import { jobAddress, spaced, standing, tone } from "./words.js";

/** @import { Job } from "./api.js" */

/**
 * A job's box, or a lane: the room in which an edge crosses a column on its way to a later one.
 * @typedef {{job?: Job, column: number, inputs: Place[], y: number}} Place
 */

const MOST_JOBS = 60;
const BOX = { width: 148, height: 42, letters: 19 };
const GAP = { x: 40, y: 10 };
const LANE_HEIGHT = 4;
const MARGIN = 4;

/** @returns {Map<string, Job[]>} the upstreams and downstreams of each job */
function neighbours(jobs) {
  const byName = new Map(jobs.map((job) => [job.name, job]));
  const near = new Map(jobs.map((job) => [job.name, []]));

  for (const job of jobs) {
    for (const name of job.after ?? []) {
      near.get(job.name).push(byName.get(name));
      near.get(name).push(job);
    }
  }
  return near;
}

/** Every job that is connected to the first, nearest first. */
function connected(first, near) {
  const found = new Set([first]);
  for (const job of found) for (const other of near.get(job.name)) found.add(other);
  return [...found];
}

/** @returns {Place[]} */
function assignColumns(jobs) {
  const byName = new Map(jobs.map((job) => [job.name, job]));
  const places = new Map();
  const once = (key, build) => places.get(key) ?? places.set(key, build()).get(key);
  // The edges from one job share their lanes.
  const reach = (box, column) => column === box.column ? box
    : once(`${column} ${box.job.name}`, () => ({ column, inputs: [reach(box, column - 1)] }));
  const place = (job) => once(job, () => {
    const upstreams = job.after.filter((name) => byName.has(name)).map((n) => place(byName.get(n)));
    const column = Math.max(0, ...upstreams.map((box) => box.column + 1));
    return { job, column, inputs: upstreams.map((box) => reach(box, column - 1)) };
  });

  // From the ends backwards, so that the upstreams of one job come to lie together.
  const feeding = new Set(jobs.flatMap((job) => job.after));
  jobs.filter((job) => !feeding.has(job.name)).forEach(place);
  return [...places.values()];
}

const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
const halfHeight = (place) => (place.job ? BOX.height : LANE_HEIGHT) / 2;
const left = (place) => MARGIN + place.column * (BOX.width + GAP.x);

/** Puts each place as level with its inputs as the others in its column allow. */
function assignRows(places) {
  const columns = Map.groupBy(places, (place) => place.column);

  for (let i = 0; i < columns.size; i++) {
    const wish = (place) => (i === 0 ? 0 : mean(place.inputs.map((input) => input.y)));
    const column = columns.get(i).sort((a, b) => wish(a) - wish(b));
    let free = -Infinity;

    for (const place of column) {
      place.y = Math.max(wish(place), free + halfHeight(place));
      free = place.y + halfHeight(place) + GAP.y;
    }
    const drift = mean(column.map((place) => place.y - wish(place)));
    for (const place of column) place.y -= drift;
  }
  const top = Math.min(...places.map((place) => place.y - halfHeight(place)));
  for (const place of places) place.y = Math.round(place.y - top + MARGIN);
}

function edge(from, to) {
  const start = left(from) + BOX.width;
  const bend = start + GAP.x / 2;
  const onward = to.job ? "m-5 -4l5 4l-5 4" : `h${BOX.width}`;
  const curve = `C${bend} ${from.y} ${bend - 6} ${to.y} ${left(to) - 6} ${to.y}h6`;
  return svg("path", { d: `M${start} ${from.y}${curve}${onward}` });
}

function box(place) {
  const { name } = place.job;
  const state = standing(place.job);
  const [x, y] = [left(place), place.y - BOX.height / 2];
  const half = (BOX.letters - 1) / 2;
  // Related names often differ only at their end.
  const label = name.length > BOX.letters ? `${name.slice(0, half)}…${name.slice(-half)}` : name;

  return svg("a", { href: jobAddress(name), class: tone(state) },
    svg("title", {}, `${name}: ${spaced(state)}`),
    svg("rect", { x, y, width: BOX.width, height: BOX.height, rx: 7 }),
    svg("text", { x: x + 11, y: y + 18, class: "name" }, label),
    svg("text", { x: x + 11, y: y + 33 }, spaced(state)));
}

/** @param {Job[]} jobs */
function graph(jobs, total) {
  const places = assignColumns(jobs);

  assignRows(places);
  const width = Math.max(...places.map(left)) + BOX.width + MARGIN;
  const height = Math.max(...places.map((place) => place.y + halfHeight(place))) + MARGIN;

  return html("figure", { class: "card" },
    svg("svg", { width, height },
      places.map((place) => place.inputs.map((input) => edge(input, place))),
      places.filter((place) => place.job).map(box)),
    total > jobs.length && html("figcaption", { class: "faint" },
      `${jobs.length} of this chain's ${total} jobs. Filter to see another part.`));
}

/**
 * The chains that the jobs in view belong to.
 * @param {Job[]} inView
 * @param {Job[]} all
 */
export function chains(inView, all) {
  const near = neighbours(all);
  const order = new Map(all.map((job, i) => [job, i]));
  const drawn = new Set();
  const figures = [];

  for (const job of inView) {
    if (drawn.has(job) || near.get(job.name).length === 0) continue;
    const chain = connected(job, near);
    const part = chain.slice(0, MOST_JOBS).sort((a, b) => order.get(a) - order.get(b));

    for (const member of chain) drawn.add(member);
    figures.push(graph(part, chain.length));
  }
  if (figures.length > 0) return figures;
  return html("p", { class: "faint" }, "None of the jobs above is part of a chain.");
}
