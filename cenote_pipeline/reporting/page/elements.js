// Building the page. Strings only ever become text nodes, so a document cannot become markup.

function el(tag, properties = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const node = Object.assign(document.createElement(name), properties);
  node.classList.add(...classes);
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

const byId = (id) => document.getElementById(id);
const REPORT = JSON.parse(byId("report").textContent);

const WHOLE = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const number = (value) => (value == null ? "–" : WHOLE.format(value));
const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
const words = (code) => code.replaceAll("_", " ");
const moment = (iso) => `${iso.slice(0, 10)} ${iso.slice(11, 16)}`;

function percent(share) {
  return share > 0 && share < 0.001 ? "<0.1%" : `${(100 * share).toFixed(1)}%`;
}

function duration(ms) {
  if (ms == null) return "–";
  if (ms < 1000) return `${Math.max(1, Math.round(ms))} ms`;
  return ms < 120e3 ? `${(ms / 1000).toFixed(1)} s` : `${Math.round(ms / 60e3)} min`;
}

const badge = (state) => el(`span.badge.${state}`, {}, words(state));
const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}.`;
const empty = (text) => el("p.empty", {}, text);

function card(title, note, ...content) {
  const head = el("div.card-head", {}, el("h2", {}, title), note && el("span.muted", {}, note));
  return el("section.card", {}, head, ...content);
}

// A column is {name, cell, numeric, minor}. A name may be an element. A phone omits minor columns.
function table(columns, rows) {
  const cell = (tag, column, content) =>
    el(`${tag}${column.numeric ? ".numeric" : ""}${column.minor ? ".minor" : ""}`, {}, content);
  const head = el("tr", {}, columns.map((column) => cell("th", column, column.name)));
  const body = rows.map((row) => el("tr", {}, columns.map((c) => cell("td", c, c.cell(row)))));
  const whole = el("table", {}, el("thead", {}, head), el("tbody", {}, body));
  return el("div.scrolls", {}, whole);
}

const figureColumn = (name, key, format = number) => ({
  name,
  key,
  numeric: true,
  cell: (row) => format(row[key]),
});
