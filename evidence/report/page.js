"use strict";
const root = document.documentElement;
const all = (selector) => [...document.querySelectorAll(selector)];

function switchTheme() {
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = dark ? "light" : "dark";
}
document.getElementById("theme").hidden = false;
document.getElementById("theme").addEventListener("click", switchTheme);

function move(by) {
  const stops = all("summary, a.row").filter((stop) => !stop.parentElement.parentElement.closest("details:not([open])"));
  const side = by > 0 ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
  stops.filter((stop) => document.activeElement.compareDocumentPosition(stop) & side).at(by > 0 ? 0 : -1)?.focus();
}

function toggleAll() {
  const open = all("details").some((part) => !part.open);
  for (const part of all("details")) part.open = open;
}

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  ({ j: () => move(1), k: () => move(-1), e: toggleAll, t: switchTheme })[event.key]?.();
});

function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  if (target instanceof HTMLDetailsElement) target.open = true;
}
addEventListener("click", (event) => reveal(event.target.closest('a[href^="#"]')?.hash ?? ""));
reveal(location.hash);

function showLocalTimes() {
  for (const time of all("time")) {
    time.textContent = new Date(time.dateTime).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  }
}
showLocalTimes();

// The server draws the page again; what the reader had opened, scrolled and focused is carried over.
async function redraw() {
  const response = await fetch(location.href);
  if (!response.ok) return;
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  const folds = all("details[id]").map((part) => [part.id, part.open, part.querySelector(":scope > pre")?.scrollTop]);
  const focused = document.activeElement.closest("main details[id], main a[id]")?.id;
  const scrolled = scrollY;
  document.title = fresh.title;
  document.querySelector("main").replaceWith(fresh.querySelector("main"));
  for (const [id, open, top] of folds) {
    const part = document.getElementById(id);
    if (part) part.open = open;
    if (top) part?.querySelector(":scope > pre")?.scrollTo(0, top);
  }
  const again = focused && document.getElementById(focused);
  (again?.querySelector("summary") ?? again)?.focus({ preventScroll: true });
  scrollTo(0, scrolled);
  showLocalTimes();
}

function follow(address) {
  const status = document.getElementById("connection");
  const source = new EventSource(address);
  let stale = false;
  let drawing = false;
  source.onopen = () => (status.textContent = "live");
  source.onerror = () => (status.textContent = source.readyState === EventSource.CLOSED ? "disconnected" : "reconnecting…");
  source.onmessage = async () => {
    stale = true;
    if (drawing) return;
    for (drawing = true; stale; await new Promise((resolve) => setTimeout(resolve, 300))) {
      stale = false;
      await redraw().catch(() => (stale = source.readyState !== EventSource.CLOSED));
      if (!document.querySelector("main").dataset.stream) {
        source.close();
        status.textContent = "";
      }
    }
    drawing = false;
  };
}
const stream = document.querySelector("main").dataset.stream;
if (stream) follow(stream);
