"use strict";

const PRINTED_WHOLE = 200;
const MORE = 200;

function element(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

// The first rows are in the page already. The rest are read when somebody asks for them.
function enliven(grid) {
  const find = (selector) => grid.querySelector(selector);
  const headers = [...grid.querySelectorAll("th")];
  const [body, more, search] = ["tbody", ".more", "[type=search]"].map(find);
  const onlyMarked = find("[name=marked]");
  const first = body.rows.length;
  let table, order, marked;
  let limit = first;

  function load() {
    if (table) return;
    table = JSON.parse(find("script").textContent);
    order = Uint32Array.from({ length: table.rows }, (_, row) => row);
    marked = new Set(table.marked);
  }

  function sort(position) {
    load();
    const rising = headers[position].getAttribute("aria-sort") !== "ascending";
    headers.forEach((header) => header.removeAttribute("aria-sort"));
    headers[position].setAttribute("aria-sort", rising ? "ascending" : "descending");
    const { places, texts } = table.columns[position];
    const keys = places.map((place) => (place < 0 ? texts.length : rising ? place : -place));
    order.sort((a, b) => keys[a] - keys[b] || a - b);
    draw();
  }

  function matching() {
    let rows = onlyMarked?.checked ? order.filter((row) => marked.has(row)) : order;
    const named = table.columns.filter((_, k) => headers[k].classList.contains("words"));
    for (const word of search?.value.toLowerCase().match(/\S+/g) ?? []) {
      const hits = named.map(({ texts }) => texts.map((text) => text.toLowerCase().includes(word)));
      rows = rows.filter((row) => named.some(({ places }, k) => hits[k][places[row]]));
    }
    return rows;
  }

  function line(row) {
    const cells = table.columns.map(({ texts, places }, k) =>
      element("td", texts[places[row]], headers[k].className),
    );
    const tr = element("tr", "", marked.has(row) ? "marked" : "");
    tr.append(...cells);
    return tr;
  }

  function draw(printing = false) {
    load();
    const rows = matching();
    const shown = printing && rows.length <= PRINTED_WHOLE ? rows : rows.slice(0, limit);
    body.replaceChildren(...Array.from(shown, line));
    const [few, some, all] = [shown.length, rows.length, table.rows].map((n) => n.toLocaleString("en"));
    const count = some === all ? `${few} of ${all} rows` : `${few} of ${some} matching rows, of ${all}`;
    find("[role=status]").textContent = few === all ? "" : count;
    more.hidden = few === some;
  }

  function filter() {
    limit = first;
    draw();
  }

  headers.forEach((header, k) => header.addEventListener("click", () => sort(k)));
  search?.addEventListener("input", filter);
  onlyMarked?.addEventListener("change", filter);
  find("[name=further]")?.addEventListener("change", (event) =>
    grid.classList.toggle("wide", event.target.checked),
  );
  more.addEventListener("click", () => {
    limit += MORE;
    draw();
  });
  addEventListener("beforeprint", () => draw(true));
  addEventListener("afterprint", () => draw());
  find(".controls").hidden = false;
  more.hidden = !find("[role=status]").textContent;
}

function explainEdges() {
  const tip = document.getElementById("tip");
  const { headings, edges } = JSON.parse(document.getElementById("tips").textContent);
  let lit = [];
  let pointer;

  function show(edge) {
    const [name, ...values] = edges[edge.dataset.edge];
    const facts = element("dl");
    values.forEach((value, k) => value && facts.append(element("dt", headings[k]), element("dd", value)));
    tip.replaceChildren(element("b", name), facts);
    lit = edge.closest("svg").querySelectorAll(`[data-edge="${edge.dataset.edge}"]`);
    lit.forEach((same) => same.classList.add("lit"));
  }

  function point(event) {
    pointer = event;
    const edge = document.elementFromPoint(event.clientX, event.clientY)?.closest("[data-edge]");
    lit.forEach((same) => same.classList.remove("lit"));
    tip.hidden = !edge;
    if (!edge) return;
    show(edge);
    const room = document.documentElement;
    const above = event.clientY + tip.offsetHeight + 20 > room.clientHeight;
    tip.style.left = `${Math.max(0, Math.min(event.clientX + 14, room.clientWidth - tip.offsetWidth - 6))}px`;
    tip.style.top = `${Math.max(0, event.clientY + (above ? -14 - tip.offsetHeight : 14))}px`;
  }

  // A thin or dashed line is hard to hit, so each gets a wide unseen twin, under all visible lines.
  for (const svg of document.querySelectorAll("figure svg")) {
    const drawn = svg.querySelectorAll("[data-edge]");
    const firsts = new Map();
    for (const edge of drawn) {
      if (!firsts.has(edge.parentNode)) firsts.set(edge.parentNode, edge);
      const twin = edge.cloneNode(true);
      twin.removeAttribute("id");
      twin.classList.add("twin");
      firsts.get(edge.parentNode).before(twin);
    }
  }
  document.addEventListener("pointermove", point);
  document.addEventListener("pointerdown", point);
  addEventListener("scroll", () => pointer && point(pointer));
  document.querySelectorAll(".hint").forEach((hint) => (hint.hidden = false));
}

document.querySelectorAll(".grid").forEach(enliven);
explainEdges();
