// What the reader does: the mouse, the keys, and signing in.
import { ask } from "./actions.js";
import { Refusal, UNAUTHORIZED, hasKey, isRefusal, signIn, signOut } from "./api.js";
import { element, find, hit, render } from "./dom.js";
import { keepFresh, refreshView, startAfresh } from "./live.js";
import {
  chosenJob, data, draw, filter, matchingJobs, panel, turnToChosenJob, view,
} from "./view.js";
import { jobAddress } from "./words.js";

const token = find("token", HTMLInputElement);

/** @param {Partial<typeof view>} [change] */
async function changeView(change) {
  Object.assign(view, change);
  draw();
  if (data.status) await refreshView();
}

/**
 * Following a link would move the focus, which closing the panel must restore. The address is
 * relative since the whole one may hold a token, which `location` hides.
 * @param {string} address
 * @param {?number} logged
 */
function go(address, logged = null) {
  if (address !== location.hash) history.pushState(null, "", address || location.pathname);
  return changeView({ logged });
}

/** @param {Element} button */
async function press(button) {
  const [name, value] = [button.getAttribute("name") ?? "", button.getAttribute("value") ?? ""];
  const job = data.status?.jobs.find((each) => each.name === value);

  if (name === "unfold") {
    const list = button.parentElement?.id ?? "";
    if (!view.expanded.delete(list)) view.expanded.add(list);
    changeView();
  } else if (name === "log") {
    await go(jobAddress(value.slice(value.indexOf(" ") + 1)), parseInt(value, 10));
    element("log").scrollIntoView({ block: "nearest" });
  } else if (name === "sign-in") {
    changeView({ signingIn: !view.signingIn });
  } else if (name === "sign-out") {
    await signOut();
    startAfresh();
  } else if (job) {
    ask(name, job);
  }
}

// The second half of a double click would land on whatever the first has put there. So would the
// repeats of a key that is kept down.
document.addEventListener("click", (event) => {
  if (event.detail < 2 || hit(event, ".foot, input, label")) return;
  event.preventDefault();
  event.stopPropagation();
}, { capture: true });
document.addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter") event.preventDefault();
});

document.addEventListener("click", (event) => {
  const address = hit(event, "a[href^='#']")?.getAttribute("href");
  const button = hit(event, "button[name]");

  if (button) press(button);
  if (!address || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(address);
});

// The panel

panel.addEventListener("mousedown", (event) => {
  if (event.detail === 1 && event.clientX < panel.getBoundingClientRect().left) go("");
});
// The address changes at once: "close" comes later, and a redraw before it would reopen the panel.
panel.addEventListener("cancel", () => go(""));
panel.addEventListener("close", () => data.status && !panel.open && chosenJob() && go(""));
element("close").addEventListener("click", () => go(""));
window.addEventListener("hashchange", () => {
  turnToChosenJob();
  changeView({ logged: null });
});

// Finding a job

for (const id of ["filter", "show"])
  element(id).addEventListener("input", () => changeView({ page: 0 }));
element("span").addEventListener("input", draw);
window.addEventListener("resize", draw);
element("previous").addEventListener("click", () => changeView({ page: view.page - 1 }));
element("next").addEventListener("click", () => changeView({ page: view.page + 1 }));

filter.addEventListener("keydown", (event) => {
  if (event.isComposing) return;
  if (event.key === "Escape") {
    filter.value = "";
    changeView({ page: 0 });
  } else if (event.key === "Enter") {
    const jobs = matchingJobs();
    const job = jobs.length === 1 ? jobs[0] : jobs.find(({ name }) => name === filter.value.trim());

    event.preventDefault();
    if (job) go(jobAddress(job.name));
  }
});

document.addEventListener("keydown", (event) => {
  const stops = [filter, ...element("timeline").querySelectorAll("a")];
  const at = stops.findIndex((stop) => stop === event.target);
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];

  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (step && at >= 0) {
    event.preventDefault();
    stops[at + step]?.focus();
  } else if (event.key === "/" && !hit(event, "input:not([type=radio])")
      && !document.querySelector("dialog[open]")) {
    event.preventDefault();
    filter.select();
    filter.focus();
  }
});

// Signing in

/** @param {string} text */
async function signInWith(text) {
  try {
    await signIn(text.trim());
    render("sign-in-trouble");
    view.signingIn = false;
    token.value = "";
    startAfresh();
  } catch (error) {
    const cause = error instanceof Refusal ? `The daemon says: ${error.message}.`
      : "The daemon does not answer.";

    render("sign-in-trouble", isRefusal(error, UNAUTHORIZED) ? "That token is wrong." : cause);
    token.select();
  }
}

element("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  signInWith(token.value);
});
// Another tab has signed in or out.
window.addEventListener("storage", startAfresh);

// A screen on the wall may have its token in its address, as a password. Chromium shows that in
// the first of these, and Firefox in the second.
const password = new URL(document.URL).password || new URL(import.meta.url).password;
if (password && !hasKey()) await signInWith(decodeURIComponent(password));
keepFresh();
