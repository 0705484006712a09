// Adds sorting and filtering. Without it the tables are complete, in rank order.
// Both are kept in the address, so they survive Back and a reload, and can be shared.
"use strict";

function recall(key) {
  return new URLSearchParams(location.search).get(key) ?? "";
}

function remember(key, value) {
  const address = new URL(location);
  if (value) address.searchParams.set(key, value);
  else address.searchParams.delete(key);
  history.replaceState(null, "", address);
}

function sortBy(header, order) {
  for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", order);

  const sign = order === "ascending" ? 1 : -1;
  const body = header.closest("table").tBodies[0];
  const compare = (first, second) => {
    const [a, b] = [first, second].map((row) => row.cells[header.cellIndex]);
    if (!("value" in a.dataset)) return sign * a.textContent.localeCompare(b.textContent, "en", { numeric: true });
    // Empty cells stay last in either direction.
    if (!a.dataset.value || !b.dataset.value) return !a.dataset.value - !b.dataset.value;
    return sign * (a.dataset.value - b.dataset.value);
  };
  // Equal rows keep the page's own order, so that one address always shows the same table.
  const rows = [...body.rows].sort((a, b) => compare(a, b) || a.dataset.place - b.dataset.place);
  body.append(...rows);
}

function addSorting(section) {
  const key = `${section.id}.sort`;
  const flipped = { ascending: "descending", descending: "ascending" };
  for (const row of section.querySelector("tbody").rows) row.dataset.place = row.sectionRowIndex;
  for (const header of section.querySelectorAll("th[data-sort]")) {
    const label = header.lastElementChild;
    const button = document.createElement("button");
    button.type = "button";
    label.replaceWith(button);
    button.append(label);

    const inAddress = { ascending: header.dataset.column, descending: `-${header.dataset.column}` };
    button.addEventListener("click", () => {
      const order = flipped[header.getAttribute("aria-sort")] ?? header.dataset.sort;
      sortBy(header, order);
      remember(key, inAddress[order]);
    });
    for (const order of Object.keys(inAddress)) {
      if (recall(key) === inAddress[order]) sortBy(header, order);
    }
  }
}

function addFilter(section) {
  const key = `${section.id}.filter`;
  const box = section.querySelector(".filter");
  const input = box.querySelector("input");
  const rows = [...section.querySelector("tbody").rows];
  if (rows.length < 2) return;

  function filter() {
    const words = input.value.toLowerCase().split(/\s+/).filter(Boolean);
    for (const row of rows) {
      const name = row.querySelector(".name").textContent.toLowerCase();
      row.hidden = !words.every((word) => name.includes(word));
    }
    const shown = rows.filter((row) => !row.hidden).length;
    box.querySelector("output").value = words.length ? `${shown} of ${rows.length}` : "";
  }

  box.hidden = false;
  input.value = recall(key);
  filter();
  input.addEventListener("input", () => {
    filter();
    remember(key, input.value);
  });
}

for (const section of document.querySelectorAll("section[data-table]")) {
  addSorting(section);
  addFilter(section);
}
