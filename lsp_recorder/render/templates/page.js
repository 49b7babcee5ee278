const form = document.getElementById("filters");
const search = form.querySelector("[type=search]");
const steps = [...document.getElementById("steps").children].map((row) => [row, row.textContent.toLowerCase()]);

function filter() {
  const kinds = new Set([...form.querySelectorAll(":checked")].map((box) => box.value));
  const words = search.value.toLowerCase();
  let shown = 0;
  for (const [row, text] of steps) {
    row.hidden = !(kinds.has(row.dataset.kind) && text.includes(words));
    shown += !row.hidden;
  }
  form.querySelector("output").textContent = `${shown} of ${steps.length} steps`;
}

form.addEventListener("input", filter);
form.addEventListener("submit", (event) => event.preventDefault());
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && document.activeElement !== search) {
    event.preventDefault();
    search.focus();
  }
});
filter();
