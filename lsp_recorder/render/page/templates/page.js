const back = document.getElementById("back");
const form = document.getElementById("filters");

// A link's target can be inside folds. Focus follows, so that Tab goes on from there.
function reveal() {
  const target = document.getElementById(location.hash.slice(1));
  if (!target) return;
  for (let fold = target.closest("details"); fold; fold = fold.parentElement.closest("details")) {
    fold.open = true;
  }
  target.scrollIntoView();
  target.tabIndex = -1;
  target.focus({ preventScroll: true });
}

// Each entry of the history knows how many jumps led to it, and the filter as it was left.
let jumps = 0;

function remember() {
  const fields = form ? [...form.querySelectorAll("input")] : [];
  const filter = fields.map((field) => (field.type === "search" ? field.value : field.checked));
  history.replaceState({ jumps, filter }, "");
  back.hidden = jumps === 0;
}

window.addEventListener("hashchange", () => {
  const isNew = !history.state;
  jumps = isNew ? jumps + 1 : history.state.jumps;
  remember();
  if (isNew) reveal();
});

window.addEventListener("pageshow", () => {
  const known = history.state;
  jumps = known?.jumps ?? 0;
  form?.querySelectorAll("input").forEach((field, index) => {
    if (known) field[field.type === "search" ? "value" : "checked"] = known.filter[index];
  });
  remember();
  if (form) filter();
  if (!known) reveal();
});

back.addEventListener("click", () => history.back());

const steps = [...document.querySelectorAll("#steps > li")].map((row) => [row, row.textContent.toLowerCase()]);
const search = form?.querySelector("[type=search]");

function filter() {
  const kinds = new Set([...form.querySelectorAll(":checked")].map((box) => box.value));
  const words = search.value.toLowerCase().split(/\s+/);
  let shown = 0;
  for (const [row, text] of steps) {
    row.hidden = !(kinds.has(row.dataset.kind) && words.every((word) => text.includes(word)));
    shown += !row.hidden;
  }
  form.querySelector("output").textContent = `${shown} of ${steps.length} steps`;
}

form?.addEventListener("input", () => {
  filter();
  remember();
});
form?.addEventListener("submit", (event) => event.preventDefault());
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && search && document.activeElement !== search) {
    event.preventDefault();
    search.focus();
  }
});
