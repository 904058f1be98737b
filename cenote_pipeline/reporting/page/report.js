// Draws the view that the address names, at the place where it was left.

// This entry of the history: its id, how far it is scrolled, and how many pieces it shows.
let place = null;

async function parts(view, name) {
  if (!name) return allOrganizations(await loadStates());
  const o = await loadOrganization(name);
  if (!o) return [empty("This report does not have that organization.")];
  if ("document" in view) return viewer(o, view);
  return view.view === "documents" ? documentList(o) : overview(o);
}

async function draw() {
  const [view, drawn] = [asked(), place];
  const all = await loadNames().catch(() => []); // The view's own request then shows the error.
  const isAboutAll = view.view === "organizations" || (REPORT.served && (all.length !== 1 || all[0].is_misnamed));
  const name = view.organization ?? (isAboutAll ? null : all[0].organization);
  byId("view").ariaBusy = "true";
  const content = await parts(view, name).catch((error) => [el("p.notice.bad", {}, error.message)]);
  if (drawn !== place) return; // The reader has gone on meanwhile.
  const focused = document.activeElement.id;
  byId("view").replaceChildren(...content.filter(Boolean));
  byId("view").ariaBusy = null;
  drawCharts();
  drawHeader(name, "document" in view || view.view === "documents");
  const wanted = document.querySelector(".wanted");
  if (place.scroll == null && wanted) wanted.scrollIntoView({ block: "center" });
  else scrollTo(0, place.scroll ?? 0);
  byId(focused)?.focus({ preventScroll: true });
  place.isDrawn = true;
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
    Object.assign(byId(id), { href: address(o, view), ariaCurrent: isCurrent ? "page" : null, hidden: !name });
  link("overview-link", {}, !inDocuments);
  link("documents-link", { view: "documents" }, inDocuments);
  document.title = `${name ?? "All organizations"} · Chunk report`;
}

function leavePlace() {
  if (!place?.isDrawn) return;
  place.scroll = scrollY;
  remember("sessionStorage", place.id, { scroll: place.scroll, shown: place.shown });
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
byId("footer").textContent = REPORT.served
  ? "Served by cenote-pipeline ui from the live version. It shows documents whatever their access lists."
  : `Written by cenote-pipeline on ${moment(REPORT.made_at)} UTC. ` +
    "It shows documents whatever their access lists, so share it with care.";
