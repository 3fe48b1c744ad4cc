"use strict";
// Every ranking is already in the page. This script only shows, hides and reorders.

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const create = (tag, properties) => Object.assign(document.createElement(tag), properties);
const collator = new Intl.Collator("en", { numeric: true });

function shown(cell) {
  const versions = all("[data-digits]", cell);
  return versions.length ? versions.find((version) => !version.hidden) : cell;
}

function sortKey(cell, numeric) {
  const content = shown(cell);
  if (!numeric) return content?.textContent || null;
  const number = content?.querySelector("data");
  return number ? Number(number.value) : null;
}

function sort(table) {
  const header = table.querySelector("[aria-sort]");
  if (!header) return;
  const numeric = header.classList.contains("n");
  const sign = header.getAttribute("aria-sort") === "ascending" ? 1 : -1;
  const keyed = all("tbody tr", table).map((row) => [sortKey(row.cells[header.cellIndex], numeric), row]);
  keyed.sort(([a], [b]) => {
    if (a === null || b === null) return (a === null) - (b === null);
    return sign * (numeric ? a - b : collator.compare(a, b));
  });
  table.tBodies[0].append(...keyed.map(([, row]) => row));
}

function filter(box) {
  const words = box.querySelector("input").value.toLowerCase().split(/\s+/).filter(Boolean);
  const rows = all("tbody tr", box);
  for (const row of rows) {
    const text = [...row.cells].map((cell) => shown(cell)?.textContent).join(" ").toLowerCase();
    row.hidden = !words.every((word) => text.includes(word));
  }
  box.querySelector("output").value = `${rows.filter((row) => !row.hidden).length} of ${rows.length} rows`;
}

function requireDigits(digits) {
  for (const select of all(".digits select")) select.value = digits;
  for (const version of all("[data-digits]")) {
    const [least, most] = version.dataset.digits.split(" ").map(Number);
    version.toggleAttribute("hidden", Number(digits) < least || Number(digits) > most);
  }
  all("table").forEach(sort);
  all(".searchable").forEach(filter);
}

for (const select of all(".digits select")) {
  select.addEventListener("change", () => requireDigits(select.value));
}

for (const header of all("th")) {
  const button = create("button", { type: "button" });
  button.append(...header.childNodes);
  header.append(button);
  header.addEventListener("click", () => {
    const table = header.closest("table");
    const direction = header.getAttribute("aria-sort") === "ascending" ? "descending" : "ascending";
    table.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", direction);
    sort(table);
  });
}

for (const box of all(".searchable")) {
  const input = create("input", { type: "search", placeholder: "Filter by any words", ariaLabel: "Filter the rows" });
  const bar = create("div", { className: "filter" });
  bar.append(input, create("output"));
  box.querySelector(".scroll").before(bar);
  input.addEventListener("input", () => filter(box));
  filter(box);
}

for (const chart of all("figure svg")) {
  const bringForward = (solver) => {
    for (const part of all("[data-solver]", chart)) {
      part.classList.toggle("faint", Boolean(solver) && part.dataset.solver !== solver);
    }
  };
  chart.addEventListener("pointerover", (event) => bringForward(event.target.closest("[data-solver]")?.dataset.solver));
  chart.addEventListener("mouseleave", () => bringForward());
}
