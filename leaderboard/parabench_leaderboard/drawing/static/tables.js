// Adds sorting and filtering. Without it the tables are complete, in rank order.
"use strict";

function sortBy(table, header) {
  const flipped = { ascending: "descending", descending: "ascending" };
  const order = flipped[header.getAttribute("aria-sort")] ?? header.dataset.sort;
  for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", order);

  const sign = order === "ascending" ? 1 : -1;
  const rows = [...table.tBodies[0].rows].sort((first, second) => {
    const [a, b] = [first, second].map((row) => row.cells[header.cellIndex]);
    if (!("value" in a.dataset)) return sign * a.textContent.localeCompare(b.textContent, "en", { numeric: true });
    // Empty cells stay last in either direction.
    if (!a.dataset.value || !b.dataset.value) return !a.dataset.value - !b.dataset.value;
    return sign * (a.dataset.value - b.dataset.value);
  });
  table.tBodies[0].append(...rows);
}

for (const header of document.querySelectorAll("table[data-sortable] th[data-sort]")) {
  const label = header.lastElementChild;
  const button = document.createElement("button");
  button.type = "button";
  label.replaceWith(button);
  button.append(label);
  button.addEventListener("click", () => sortBy(header.closest("table"), header));
}

for (const section of document.querySelectorAll("[data-filtered]")) {
  const box = section.querySelector(".filter");
  const rows = [...section.querySelector("tbody").rows];
  box.hidden = rows.length < 2;
  box.addEventListener("input", (event) => {
    const words = event.target.value.toLowerCase().split(/\s+/).filter(Boolean);
    for (const row of rows) {
      const name = row.querySelector(".name").textContent.toLowerCase();
      row.hidden = !words.every((word) => name.includes(word));
    }
    const shown = rows.filter((row) => !row.hidden).length;
    box.querySelector("output").value = words.length ? `${shown} of ${rows.length}` : "";
  });
}
