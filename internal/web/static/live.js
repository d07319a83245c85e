// Keeps a page current: when the feed tells of something that it shows, it is fetched again and swapped in.
"use strict";

const { follows, feed } = document.body.dataset;
const light = document.getElementById("live");
const leastGap = 2000;
let source, timer, stale = false, loadedAt = 0, shown = document.querySelector("main").innerHTML;

function signal(state, words) {
  light.className = state;
  if (light.textContent !== words) light.textContent = words;
}

// A form in use is never replaced: it names the commit that its user has seen.
function inUse() {
  const fields = [...document.querySelectorAll("main input:not([type=hidden]), main textarea")];
  return document.querySelector("main .action[open]") || !getSelection().isCollapsed ||
    fields.some((f) => f === document.activeElement || (f.type !== "checkbox" && f.value !== f.defaultValue));
}

function swap(fresh) {
  const main = document.querySelector("main");
  const focusable = (root) => [...root.querySelectorAll("a, button, summary, [tabindex]")];
  const name = (el) => `${el.closest("[id]").id} ${el.getAttribute("href") ?? el.textContent}`;
  const focused = main.contains(document.activeElement) && name(document.activeElement);
  for (const old of main.querySelectorAll("details[id]")) fresh.querySelector("#" + CSS.escape(old.id))?.toggleAttribute("open", old.open);
  main.replaceWith(fresh);
  if (focused) focusable(fresh).find((el) => name(el) === focused)?.focus({ preventScroll: true });
}

async function refresh() {
  stale = false;
  try {
    const answer = await fetch(location.href);
    if ((answer.redirected || answer.status === 404) && !inUse()) return location.reload();
    if (answer.redirected || !answer.ok) throw new Error(answer.statusText);
    const fresh = new DOMParser().parseFromString(await answer.text(), "text/html").querySelector("main");
    if (fresh.innerHTML !== shown) {
      if (inUse()) {
        stale = true;
        return signal("held", "Update waiting");
      }
      shown = fresh.innerHTML;
      swap(fresh);
    }
    if (source.readyState === EventSource.OPEN) signal("on", "Live");
  } catch {
    stale = true;
    signal("", "Offline");
  } finally {
    loadedAt = Date.now();
    timer = null;
    if (stale) schedule();
  }
}

function schedule() {
  stale = true;
  if (!document.hidden) timer ??= setTimeout(refresh, Math.max(100, loadedAt + leastGap - Date.now()));
}

function concerns(notice) {
  return follows === "all" || follows === notice.thread || (follows === "threads" && notice.thread) || (follows === "hunts" && notice.hunt);
}

// A hidden tab lets go of its stream, since a browser allows only six connections to a server.
function connect() {
  source?.close();
  if (document.hidden) return;
  source = new EventSource(feed);
  source.onopen = () => { signal("on", "Live"); schedule(); }; // something may have happened before it was open
  source.onmessage = (event) => concerns(JSON.parse(event.data)) && schedule();
  source.addEventListener("reset", schedule);
  source.onerror = () => {
    signal("", "Offline");
    if (source.readyState === EventSource.CLOSED) { schedule(); setTimeout(connect, 5000); }
  };
}

function unfold() { document.querySelector(`details[id="${CSS.escape(location.hash.slice(1))}"]`)?.setAttribute("open", ""); }

function closeActions(except) {
  for (const action of document.querySelectorAll(".action[open]")) if (!action.contains(except)) action.open = false;
}

document.addEventListener("visibilitychange", connect);
document.addEventListener("click", (event) => closeActions(event.target));
document.addEventListener("focusin", (event) => closeActions(event.target)); // or it would cover what has the focus
document.addEventListener("keydown", (event) => {
  if (event.key !== "Escape") return;
  document.querySelector(".action[open] summary")?.focus();
  closeActions(null);
});
addEventListener("hashchange", unfold);
setInterval(schedule, 30000); // ages, presence and the scoreboard change without an event
unfold();
connect();
