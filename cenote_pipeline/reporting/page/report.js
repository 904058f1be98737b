// Draws the view that the address names.

function draw() {
  const asked = new URLSearchParams(location.hash.slice(1));
  const all = REPORT.organizations;
  const o = all.find((one) => one.organization === asked.get("organization")) ?? all[0];
  const inDocuments = asked.has("document") || asked.get("view") === "documents";
  const parts = () => {
    if (asked.has("document")) return viewer(o, asked.get("document"), asked.get("chunk"));
    return inDocuments ? documentList(o) : overview(o);
  };
  clearCharts();
  byId("view").replaceChildren(...parts().filter(Boolean));
  document.title = `${o.organization} · Chunk report`;

  const picker = byId("organization");
  picker.replaceChildren(...all.map((one) => el("option", { selected: one === o }, one.organization)));
  picker.hidden = all.length === 1;
  picker.onchange = () => {
    location.hash = address(all[picker.selectedIndex], inDocuments ? { view: "documents" } : {});
  };
  const link = (id, view, isCurrent) =>
    Object.assign(byId(id), { href: address(o, view), ariaCurrent: isCurrent ? "page" : null });
  link("overview-link", {}, !inDocuments);
  link("documents-link", { view: "documents" }, inDocuments);
}

function setTheme(isDark) {
  document.documentElement.classList.toggle("dark", isDark);
  byId("theme").textContent = isDark ? "Light" : "Dark";
  byId("theme").onclick = () => switchTheme(!isDark);
}

function switchTheme(isDark) {
  setTheme(isDark);
  if (Object.keys(Chart.instances).length) draw();
}

function navigate() {
  draw();
  scrollTo(0, 0);
  document.querySelector(".wanted")?.scrollIntoView({ block: "center" });
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
prefersDark.addEventListener("change", () => switchTheme(prefersDark.matches));
addEventListener("hashchange", navigate);
setTheme(prefersDark.matches);
navigate();
byId("footer").textContent =
  `Written by cenote-pipeline on ${moment(REPORT.made_at)} UTC. ` +
  "It shows documents whatever their access lists, so share it with care.";
