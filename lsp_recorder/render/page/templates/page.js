const byId = (id) => document.getElementById(id);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const topOf = (element) => element.getBoundingClientRect().top;
const [bar, back, form, index] = ["bar", "back", "filters", "index"].map(byId);
const folds = all("details");
const fields = form ? all("input", form) : [];

// The way back
//
// Each entry of the history has the open folds, the filter, and one element with its height on the
// screen. A scroll offset would not do, since folds and lazily drawn steps change the page's length.

history.scrollRestoration = "manual";
let jumps = 0;
let saving;

function pathOf(element) {
  const path = [];
  for (; element !== document.body; element = element.parentElement) {
    path.unshift([...element.parentElement.children].indexOf(element));
  }
  return path;
}

const elementAt = (path) => path.reduce((parent, child) => parent?.children[child], document.body);

function inView() {
  const column = document.querySelector("main").getBoundingClientRect();
  const found = document.elementsFromPoint(column.left + 30, innerHeight / 2);
  return found.find((element) => element.closest("main")) ?? document.body;
}

function save(element = inView(), focused = document.activeElement) {
  clearTimeout(saving);
  const state = {
    jumps,
    open: folds.flatMap((fold, number) => (fold.open ? [number] : [])),
    filter: fields.map((field) => (field.type === "search" ? field.value : field.checked)),
    place: pathOf(element),
    top: topOf(element),
    focus: pathOf(focused),
  };
  history.replaceState(state, "");
}

function saveSoon() {
  clearTimeout(saving);
  saving = setTimeout(save, 200);
}

function keepAt(element, top) {
  scrollBy(0, topOf(element) - top);
}

// Steps get their true height only once they are near the screen, so one try is not enough.
function settle(move, tries = 3) {
  move();
  if (tries) requestAnimationFrame(() => settle(move, tries - 1));
}

function restore(state) {
  const open = new Set(state.open);
  folds.forEach((fold, number) => (fold.open = open.has(number)));
  setFilter(state.filter);
  const element = elementAt(state.place) ?? document.body;
  settle(() => {
    keepAt(element, state.top);
    elementAt(state.focus)?.focus({ preventScroll: true });
  });
}

function reveal() {
  const target = byId(location.hash.slice(1));
  if (!target) return;
  for (let fold = target.closest("details"); fold; fold = fold.parentElement.closest("details")) {
    fold.open = true;
  }
  if (target.hidden) setFilter(fields.map((field) => (field.type === "search" ? "" : true)));
  target.tabIndex = -1;
  settle(() => {
    target.scrollIntoView();
    target.focus({ preventScroll: true });
  });
}

function arrive(jumpsIfNew) {
  clearTimeout(saving);
  const state = history.state;
  jumps = state?.jumps ?? jumpsIfNew;
  back.disabled = jumps === 0;
  if (state) restore(state);
  else reveal();
  if (!state) save();
  showPosition();
}

// A browser makes no new entry for the place that the address already names.
function go(hash) {
  if (hash !== location.hash) return location.assign(hash);
  history.pushState(null, "");
  arrive(jumps + 1);
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  showIndex(false);
  save(link.closest("main") ? link : inView(), link);
  go(link.hash);
});
addEventListener("popstate", () => arrive(jumps + 1));
addEventListener("pageshow", () => arrive(0));
addEventListener("beforeunload", () => save());
addEventListener("scroll", saveSoon);
document.addEventListener("toggle", saveSoon, true);
back.addEventListener("click", () => history.back());

// Files

for (const header of all(".file > summary")) {
  header.addEventListener("click", (event) => {
    event.preventDefault();
    const top = topOf(header);
    header.parentElement.open = !header.parentElement.open;
    keepAt(header.parentElement, top - 1);
  });
}

function showIndex(isShown) {
  index?.classList.toggle("open", isShown);
  byId("show-files")?.setAttribute("aria-expanded", isShown);
}
byId("show-files")?.addEventListener("click", () => showIndex(!index.classList.contains("open")));

const nearTheTop = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) {
      const link = index?.querySelector(`[href="#${target.id}"]`);
      if (link) link.ariaCurrent = isIntersecting ? "true" : null;
    }
  },
  { rootMargin: "-20% 0px -55% 0px" },
);
all(".file").forEach((file) => nearTheTop.observe(file));

// Findings: each marked line, and each card that leads to no such line

const MARKED = ".line.broken, .line.doubted";
const leadsToALine = (card) => all("a", card).some((link) => byId(link.hash.slice(1))?.matches(MARKED));
const cards = all("#verdict .entry:is(.is-bad, .is-warn)").filter((card) => !leadsToALine(card));
const isBroken = (stop) => stop.matches(".is-bad, .broken");
const stops = [...cards, ...all(MARKED)].sort((a, b) => isBroken(b) - isBroken(a));
let stop = -1;

function showPosition() {
  const named = stops.findIndex((each) => `#${each.id}` === location.hash);
  if (named >= 0 || !location.hash) stop = named;
  const count = `${stops.length} ${stops.length === 1 ? "finding" : "findings"}`;
  byId("position").textContent = stop < 0 ? count : `${stop + 1} of ${stops.length}`;
  byId("stepper").hidden = !stops.length;
}

function step(by) {
  const next = stops.at(stop < 0 ? Math.min(by, 0) : (stop + by) % stops.length);
  if (!next) return;
  save();
  go(`#${next.id}`);
}
byId("next").addEventListener("click", () => step(1));
byId("previous").addEventListener("click", () => step(-1));

// The timeline's filter

const steps = all("#steps > li").map((row) => [row, row.textContent.toLowerCase()]);
const [search] = fields;

function filter() {
  const kinds = new Set(all(":checked", form).map((box) => box.value));
  const words = search.value.toLowerCase().split(/\s+/);
  let shown = 0;
  for (const [row, text] of steps) {
    row.hidden = !(kinds.has(row.dataset.kind) && words.every((word) => text.includes(word)));
    shown += !row.hidden;
  }
  form.querySelector("output").textContent = `${shown} of ${steps.length} steps`;
}

function setFilter(values) {
  fields.forEach((field, number) => (field[field === search ? "value" : "checked"] = values[number]));
  if (form) filter();
}

form?.addEventListener("input", () => {
  const bottom = form.getBoundingClientRect().bottom;
  filter();
  keepAt(byId("steps"), bottom);
  save(byId("steps"));
});
form?.addEventListener("submit", (event) => event.preventDefault());
if (form) filter();

// Keys, and the heights that the style sheet needs

const KEYS = { n: () => step(1), j: () => step(1), p: () => step(-1), k: () => step(-1), "/": () => search?.focus() };
document.addEventListener("keydown", (event) => {
  const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
  if (event.key === "Escape") showIndex(false);
  if (!Object.hasOwn(KEYS, event.key) || hasModifier || event.target === search) return;
  event.preventDefault();
  KEYS[event.key]();
});

const heights = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    document.documentElement.style.setProperty(`--${target.id}`, `${target.getBoundingClientRect().height}px`);
  }
});
[bar, form].filter(Boolean).forEach((each) => heights.observe(each));
