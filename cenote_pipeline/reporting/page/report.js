// Draws the view that the address names, at the place where it was left.

// This entry of the history: its id, how far it is scrolled, how many pieces it shows, and their `source`.
let place = null;

async function parts(view, name, here) {
  if (!name) return allOrganizations((here.source = { states: await loadStates() }).states);
  const o = await loadOrganization(name);
  if (!o) return [empty("This report does not have that organization.")];
  here.source = { o };
  if (view.document !== opened?.row.source_path) opened = null;
  if ("document" in view) return viewer(o, view);
  return view.view === "documents" ? documentList(o) : overview(o);
}

const failedView = (error) => [el("p.notice.bad", {}, error.message, el("button", { onclick: navigate }, "Try again"))];

async function draw() {
  const [view, drawn] = [REPORT.file ? { ...asked(), document: REPORT.file } : asked(), place];
  const all = await loadNames().catch(() => []); // The view's own request then shows the error.
  const isAboutAll = view.view === "organizations" || (REPORT.served && (all.length !== 1 || all[0].is_misnamed));
  const name = view.organization ?? (isAboutAll ? null : all[0].organization);
  byId("view").ariaBusy = "true";
  const content = await parts(view, name, drawn).catch(failedView);
  if (drawn !== place) return; // The reader has gone on meanwhile.
  const focused = document.activeElement.id;
  byId("view").replaceChildren(...content.filter(Boolean));
  byId("view").ariaBusy = null;
  drawCharts();
  drawHeader(name, "document" in view || view.view === "documents");
  announce("news");
  announce("failure");
  scrollToPlace(view);
  byId(focused)?.focus({ preventScroll: true });
  place.isDrawn = true;
}

// A list that is reached by "All documents" is as it was left, but shows the document that was open last.
function scrollToPlace(view) {
  const wanted = place.scroll == null ? (document.querySelector(".piece.wanted") ?? document.querySelector(".wanted")) : null;
  place.list = view.view === "documents" ? view.organization : null;
  if ("from" in view && place.scroll == null) {
    const left = recall("sessionStorage", `list-${place.list}`);
    scrollTo(0, left?.view === JSON.stringify(listView()) ? left.scroll : 0);
    const { top, bottom } = wanted?.getBoundingClientRect() ?? {};
    if (bottom < document.querySelector("header").offsetHeight || top > innerHeight) wanted.scrollIntoView({ block: "center" });
  } else if (wanted) {
    const isTall = wanted.matches(".sheet") || wanted.offsetHeight > innerHeight / 2;
    wanted.scrollIntoView({ block: isTall ? "start" : "center" });
    (document.querySelector(".wanted .chosen") ?? document.querySelector(".chosen"))?.scrollIntoView({ block: "nearest" });
  } else scrollTo(0, place.scroll ?? 0);
}

function drawHeader(name, inDocuments) {
  const [o, picker] = [{ organization: name }, byId("organization")];
  const names = REPORT.organizations.filter((one) => !one.is_misnamed).map((one) => one.organization);
  const option = (value, label) => el("option", { value, selected: value === (name ?? "") }, label);
  picker.replaceChildren(option("", "All organizations"), ...names.map((one) => option(one, one)));
  picker.hidden = REPORT.organizations.length < 2;
  picker.onchange = () => {
    const view = inDocuments ? { view: "documents" } : {};
    location.hash = picker.value ? address({ organization: picker.value }, view) : "view=organizations";
  };
  const link = (id, view, isCurrent) =>
    Object.assign(byId(id), { href: address(o, view), ariaCurrent: isCurrent ? "page" : null, hidden: !name || REPORT.file });
  link("overview-link", {}, !inDocuments);
  link("documents-link", { view: "documents" }, inDocuments);
  document.title = `${name ?? "All organizations"} · Chunk report`;
}

function leavePlace() {
  if (!place?.isDrawn) return;
  place.scroll = scrollY;
  remember("sessionStorage", place.id, { scroll: place.scroll, shown: place.shown });
  if (place.list) remember("sessionStorage", `list-${place.list}`, { view: place.listView, scroll: scrollY });
}

// As a link does, even to the address that is open.
function go(href) {
  history.pushState(null, "", href);
  navigate();
}

function navigate() {
  leavePlace();
  if (!history.state) history.replaceState({ id: `${Math.random()}` }, "");
  place = { ...recall("sessionStorage", history.state.id), id: history.state.id };
  draw();
}

function setTheme() {
  const isDark = recall("localStorage", "dark") ?? chosenDark ?? prefersDark.matches;
  document.documentElement.classList.toggle("dark", isDark);
  byId("theme").textContent = isDark ? "Light" : "Dark";
  byId("theme").onclick = () => {
    remember("localStorage", "dark", (chosenDark = !isDark));
    setTheme();
  };
  if (Object.keys(Chart.instances).length) navigate();
}

let chosenDark = null;
const prefersDark = matchMedia("(prefers-color-scheme: dark)");
prefersDark.addEventListener("change", setTheme);
addEventListener("hashchange", navigate);
addEventListener("pagehide", leavePlace);
history.scrollRestoration = "manual";
setTheme();
navigate();
if (REPORT.served) setTimeout(watch, POLL_MS);
byId("footer").textContent = REPORT.served
  ? "Served by cenote-pipeline ui from the live version. It shows documents whatever their access lists."
  : `Written by cenote-pipeline on ${moment(REPORT.made_at)} UTC. ` +
    `It shows ${REPORT.file ? "the whole file" : "documents whatever their access lists"}, so share it with care.`;
