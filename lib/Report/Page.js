// Draws the data that HTML.cpp writes. They only ever become text nodes.
"use strict";

const byId = id => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const MAX_WARPS = 64;
const ROW_HEIGHT = 18;

function fill(node, attributes, children) {
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  node.append(...children);
  return node;
}
const html = (tag, attributes, ...children) =>
  fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS(byId("budgets").namespaceURI, tag), attributes, children);

const number = value => value.toLocaleString("en-US");
const percent = warps => `${+(100 * warps / MAX_WARPS).toFixed(1)}%`;
const baseName = path => path.split(/[\\/]/).pop();

// A place is "file:line", with the file's index. The PTX is file 0.
const ptxPlace = line => `0:${line}`;
function sourcePlace(ptxLine) {
  const [, file, line] = data.ptx[ptxLine - 1] ?? [];
  return file ? `${file}:${line}` : ptxPlace(ptxLine);
}
function describePlace(place) {
  const [file, line] = place.split(":");
  return `${baseName(data.files[file])}:${line}`;
}
function describeFile(index) {
  const isFound = data.source.some(([file, , text]) => file === index && text);
  return isFound ? baseName(data.files[index]) : `${data.files[index]} was not found`;
}

let kernel;
/** The most registers that each place needs. */
let needs;
/** The chosen lines of the PTX. */
let selection = new Set();

/** A listing that makes elements only for the rows in view. */
class Pane {
  constructor(id) {
    this.view = byId(id);
    this.sheet = this.view.appendChild(html("div", {}));
    this.view.onscroll = () => this.draw();
  }

  /** A row has `text`, and may have a `label`, a `place` and the `ptxLines` that it stands for. */
  show(rows) {
    this.rows = rows;
    this.view.parentNode.hidden = !rows.length;
    this.sheet.style.height = `${rows.length * ROW_HEIGHT}px`;
  }

  isSelected(row) {
    return row.ptxLines?.some(line => selection.has(line));
  }

  reveal(ptxLine) {
    let index = this.rows.findIndex(row => row.ptxLines?.includes(ptxLine));
    if (index < 0) index = this.rows.findIndex(row => this.isSelected(row));
    if (index >= 0) this.view.scrollTop = (index - 8) * ROW_HEIGHT;
  }

  draw() {
    const first = Math.floor(this.view.scrollTop / ROW_HEIGHT);
    const count = Math.ceil(this.view.clientHeight / ROW_HEIGHT) + 1;
    this.sheet.replaceChildren(
      ...this.rows.slice(first, first + count).map((row, i) => this.drawRow(row, first + i)));
  }

  drawRow(row, index) {
    const node = html("div", { class: row.label ? "row" : "row file" });
    node.style.top = `${index * ROW_HEIGHT}px`;
    if (row.label) node.append(html("span", { class: "number" }, row.label));
    if (row.place) node.append(drawNeed(needs.get(row.place)));
    node.append(row.text);
    if (this.isSelected(row)) node.classList.add("selected");
    node.onclick = () => row.ptxLines?.length && select(row.ptxLines, this);
    return node;
  }
}
const panes = { source: new Pane("source"), ptx: new Pane("ptx"), sass: new Pane("sass") };

function drawNeed(need) {
  const isOver = need + kernel.reserved > kernel.budget.chosen;
  const node = html("span", { class: isOver ? "heat over" : "heat" }, need ?? " ");
  node.style.setProperty("--share", `${100 * (need ?? 0) / (kernel.pressure.peak || 1)}%`);
  return node;
}

/** Marks lines of the PTX everywhere, and scrolls all panes but `from` to the busiest. */
function select(ptxLines, from) {
  selection = new Set(ptxLines);
  const need = line => needs.get(ptxPlace(line)) ?? 0;
  const busiest = ptxLines.reduce((a, b) => (need(b) > need(a) ? b : a), ptxLines[0]);
  for (const pane of Object.values(panes)) {
    if (pane !== from) pane.reveal(busiest);
    pane.draw();
  }
  drawPressure(kernel.points.findIndex(([n, line]) => line === busiest && n === need(line)));
}

/** Fills the panes, and returns the kernel's lines of PTX by their place. */
function showListings() {
  let first = Infinity, last = 0;
  for (const [, line] of [...kernel.points, ...kernel.sass])
    if (line) [first, last] = [Math.min(first, line), Math.max(last, line)];

  const ptxRows = [], linesAt = new Map(), files = new Set();
  for (let line = first; line <= last; ++line) {
    const [text, file] = data.ptx[line - 1], place = sourcePlace(line);
    if (!text || /^\s*\.loc\b/.test(text)) continue;
    ptxRows.push({ label: line, text, place: ptxPlace(line), ptxLines: [line] });
    if (!linesAt.has(place)) linesAt.set(place, []);
    linesAt.get(place).push(line);
    files.add(file);
  }

  const sourceRows = [];
  let previous = [];
  for (const [file, line, text] of data.source.filter(([file]) => files.has(file))) {
    const place = `${file}:${line}`;
    if (file !== previous[0] || line !== previous[1] + 1)
      sourceRows.push({ text: file === previous[0] ? "…" : describeFile(file) });
    sourceRows.push({ label: line, text, place, ptxLines: linesAt.get(place) });
    previous = [file, line];
  }

  panes.source.show(sourceRows);
  panes.ptx.show(ptxRows);
  panes.sass.show(kernel.sass.map(([text, line], index) => (
    { label: (16 * index).toString(16).padStart(4, "0"), text, ptxLines: [line] })));
  return linesAt;
}

function drawPressure(cursor) {
  const chart = byId("pressure"), { points, reserved } = kernel, budget = kernel.budget.chosen;
  const left = 30, top = 16, bottom = chart.clientHeight - 10, width = chart.clientWidth - left;
  const peak = kernel.pressure.peak + reserved, most = Math.max(peak, budget);
  const y = registers => bottom - (bottom - top) * registers / most;

  // One column for each instruction, or each pixel; it shows the highest of its instructions.
  const count = Math.min(points.length, width), step = width / count;
  const columnOf = index => Math.floor(index * count / points.length);
  const columns = [];
  points.forEach((point, index) => {
    if (!(columns[columnOf(index)]?.[0] >= point[0])) columns[columnOf(index)] = point;
  });
  const area = (type, base, getTop) => svg("path", { class: type, d:
    `M${left} ${base}${columns.map(point => `V${getTop(point)}h${step}`).join("")}V${base}` });
  const rule = (type, registers) =>
    svg("path", { class: type, d: `M${left} ${y(registers)}h${width}` });
  const label = registers =>
    svg("text", { class: "end", x: left - 5, y: y(registers) + 4 }, registers);

  chart.replaceChildren(
    area("within", bottom, ([n]) => y(Math.min(n + reserved, budget))),
    area("over", y(budget), ([n]) => y(Math.max(n + reserved, budget))),
    area("loop", bottom + 3, ([, , isInLoop]) => bottom + (isInLoop ? 7 : 3)),
    rule("axis", 0), rule("limit", budget), label(0), label(budget),
    Math.abs(y(peak) - y(budget)) > 12 ? label(peak) : "",
    svg("text", { class: "end strong", x: left + width, y: y(budget) - 4 }, "budget"),
    cursor < 0 ? "" : svg("path", { class: "cursor",
      d: `M${left + (columnOf(cursor) + 0.5) * step} ${top}V${bottom}` }));

  const pointAt = event => columns[Math.floor((event.offsetX - left) / step)];
  const explain = point => {
    byId("pressure-note").value =
      point ? `${point[0]} for values at ${describePlace(sourcePlace(point[1]))}` : "";
  };
  chart.onpointermove = event => explain(pointAt(event));
  chart.onpointerleave = () => explain(points[cursor]);
  chart.onclick = event => pointAt(event) && select([pointAt(event)[1]]);
  explain(points[cursor]);
}

function drawBudgets() {
  const chart = byId("budgets"), { estimates, chosen } = kernel.budget;
  chart.parentNode.hidden = !estimates.length;
  const top = 18, bottom = chart.clientHeight - 34;
  const step = Math.min(chart.clientWidth / estimates.length, 100);
  const slowest = Math.max(...estimates.map(estimate => estimate.time));
  const x = index => (index + 0.5) * step;
  const y = share => bottom - (bottom - top) * share;
  const explain = index => {
    const note = kernel.words.estimates[index] || "considered";
    byId("budget-note").value = index < 0 ? "" : `${estimates[index].registers}: ${note}`;
  };

  const bars = [], marks = [];
  estimates.forEach(({ registers, warps, time, ruled_out }, index) => {
    const isChosen = registers === chosen, type = isChosen ? "strong" : "";
    const height = y(time / slowest), roof = y(warps / MAX_WARPS);
    bars.push(
      svg("rect", { class: isChosen ? "band selected" : "band", rx: 4,
        x: index * step, width: step, height: chart.clientHeight }),
      svg("rect", { class: "warps", x: x(index) - step / 4, width: step / 2,
        y: roof, height: bottom - roof }));
    marks.push(
      svg("circle", { class: ruled_out && !isChosen ? "out" : "time", cx: x(index), cy: height, r: 4 }),
      svg("text", { class: type, x: x(index), y: height - 8 }, time.toFixed(time < 10 ? 2 : 0)),
      svg("text", { class: "strong", x: x(index), y: bottom + 15 }, registers),
      svg("text", { class: type, x: x(index), y: bottom + 29 }, `${Math.round(100 * warps / MAX_WARPS)}%`));
  });
  const points = estimates.map(({ time }, index) => `${x(index)},${y(time / slowest)}`).join(" ");
  chart.replaceChildren(...bars, svg("polyline", { class: "curve", points }), ...marks);
  chart.onpointermove = event =>
    explain(Math.min(Math.floor(event.offsetX / step), estimates.length - 1));
  chart.onpointerleave = () => explain(-1);
  explain(-1);
}

function showTiles() {
  const { occupancy, spill_bytes: spills, budget } = kernel;
  const dynamic = kernel.dynamic_shared_bytes;
  const tiles = [
    ["Registers", kernel.registers, `budget ${budget.chosen}, need ${budget.needed}`],
    ["Occupancy", percent(occupancy.warps), `${occupancy.blocks} × ${occupancy.block_size} threads`],
    ["Limited by", occupancy.limited_by.join(", ").replace("_", " "),
      occupancy.next_step ? `next step: ${occupancy.next_step.blocks} blocks` : "no step is left"],
    ["Spilled", `${number(spills.shared + spills.local)} B`,
      `${number(spills.shared)} shared, ${number(spills.local)} local`],
    ["Shared memory", `${number(kernel.shared_bytes + dynamic)} B`,
      dynamic === null ? "plus dynamic" : "per block"],
    ["Local memory", `${number(kernel.local_bytes)} B`, "per thread"]];
  byId("tiles").replaceChildren(...tiles.map(([title, figure, detail]) => html("div", {},
    html("dt", {}, title), html("dd", { class: "figure" }, figure),
    html("dd", { class: "muted" }, detail))));
}

function showLines(id, lines, linesAt, notes = []) {
  byId(id).replaceChildren(...lines.map(({ registers, file, line, text }, index) => {
    const place = `${data.files.indexOf(file)}:${line}`;
    const item = html("li", {},
      html("code", {}, registers ? html("b", {}, registers) : "",
        html("a", { href: "#panes" }, describePlace(place)), text),
      notes[index] ?? "");
    item.onclick = event => {
      event.preventDefault();
      select(linesAt.get(place) ?? []);
      byId("panes").scrollIntoView({ block: "nearest" });
    };
    return item;
  }));
}

function showKernel(index) {
  kernel = data.kernels[index];
  needs = new Map();
  for (const [need, line] of kernel.points)
    for (const place of [ptxPlace(line), sourcePlace(line)])
      needs.set(place, Math.max(need, needs.get(place) ?? 0));

  document.title = `${kernel.demangled_name} · PtxOpt`;
  byId("name").textContent = kernel.demangled_name;
  for (const id of ["occupancy", "spills", "budget", "peak"]) byId(id).textContent = kernel.words[id];
  showTiles();
  drawBudgets();
  const linesAt = showListings();
  showLines("peak-lines", kernel.pressure.lines, linesAt);
  showLines("live", kernel.pressure.live, linesAt);
  showLines("arrays", kernel.local_arrays, linesAt, kernel.words.arrays);
  byId("arrays").parentNode.hidden = !kernel.local_arrays.length;
  const [, peakLine] = kernel.points.find(([need]) => need === kernel.pressure.peak);
  select(linesAt.get(sourcePlace(peakLine)) ?? [peakLine]);
}

byId("file").textContent = baseName(data.files[0]);
if (data.kernels.length) {
  const menu = byId("kernels");
  for (const { demangled_name } of data.kernels) menu.append(html("option", {}, demangled_name));
  menu.hidden = data.kernels.length < 2;
  menu.onchange = () => showKernel(menu.selectedIndex);
  document.querySelector("main").hidden = false;
  showKernel(0);
  window.onresize = () => {
    drawBudgets();
    select([...selection]);
  };
}
