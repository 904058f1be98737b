// Building the page. Strings only ever become text nodes, so a document cannot become markup.

function el(tag, properties = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const node = Object.assign(document.createElement(name), properties);
  node.classList.add(...classes);
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

const byId = (id) => document.getElementById(id);
const readData = (id) => JSON.parse(byId(id).textContent);
const REPORT = readData("report");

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
const empty = (text) => el("p.empty", {}, text);

function card(title, note, ...content) {
  const head = el("div.card-head", {}, el("h2", {}, title), note && el("span.muted", {}, note));
  return el("section.card", {}, head, ...content);
}

// A column is {name, cell, numeric}. A name may be an element.
function table(columns, rows) {
  const cell = (tag, column, content) => el(column.numeric ? `${tag}.numeric` : tag, {}, content);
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

// The address after "#" holds the view, so that Back works and a view can be bookmarked.
function address(organization, view = {}) {
  return `#${new URLSearchParams({ organization: organization.organization, ...view })}`;
}

function documentLink(organization, path, chunk) {
  const view = chunk == null ? { document: path } : { document: path, chunk };
  return el("a.path", { href: address(organization, view) }, path);
}
