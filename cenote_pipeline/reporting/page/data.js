// The data: inside the page where it is a file, and from the live version where it is served.

const organizations = new Map();
const inPage = (id) => JSON.parse(byId(id)?.textContent ?? "null");

// The printed address brings the token, and the browser keeps it for links that have none.
const givenToken = new URLSearchParams(location.search).get("token");
if (givenToken) {
  remember("localStorage", "token", givenToken);
  history.replaceState(null, "", location.pathname + location.hash);
}

async function fromServer(path, query = {}) {
  const token = recall("localStorage", "token") ?? givenToken ?? "";
  const answer = await fetch(`${path}?${new URLSearchParams({ ...query, token })}`).catch(() => {
    throw new Error("The report's server does not answer. Start it with cenote-pipeline ui.");
  });
  if (!answer.ok) throw Object.assign(new Error(await answer.text()), { isOutdated: answer.status === 409 });
  return answer.json();
}

async function loadNames() {
  if (!REPORT.organizations.length) REPORT.organizations = await fromServer("names");
  return REPORT.organizations;
}

const loadStates = async () => (REPORT.served ? fromServer("organizations") : REPORT.organizations);

// An organization's figures and documents. The server sends null while those that we have hold.
async function loadOrganization(name) {
  const known = organizations.get(name);
  const place = REPORT.organizations.findIndex((one) => one.organization === name);
  const fresh = REPORT.served
    ? await fromServer("organization", { organization: name, known: known?.stamp ?? "" })
    : !known && inPage(`organization-${place}`);
  if (fresh) {
    const rows = fresh.documents.map((values, rank) => documentRow(values, rank, `text-${place}-${rank}`));
    organizations.set(name, { ...fresh, rows });
  }
  return organizations.get(name);
}

function documentRow(values, rank, textId) {
  const row = { rank, textId };
  REPORT.columns.forEach((name, n) => (row[name] = values[n]));
  row.average = row.chunks ? row.tokens / row.chunks : null;
  row.found = fold([row.source_path, row.title, row.content_type, row.why].join(" "));
  return row;
}

const fold = (text) => text.normalize("NFD").replace(/[\u0300-\u036f]/g, "").toLowerCase();

function searchFor(search) {
  const terms = fold(search).split(/\s+/);
  return (folded) => terms.every((term) => folded.includes(term));
}

// The server refuses this once another version is live.
const documentQuery = (o, row) => ({ organization: o.organization, edition: o.edition, path: row.source_path });

// {pieces, left_out, doubts}, or null. The server sends a long text in growing parts, until it `isEnough`.
async function loadText(o, row, isEnough) {
  if (!REPORT.served) return inPage(row.textId);
  for (let characters = 1_000_000; ; characters *= 4) {
    const text = await fromServer("text", { ...documentQuery(o, row), characters });
    if (!text?.left_out || isEnough(text.pieces)) return text;
  }
}

const PATIENCE_MS = 4000; // A slow source holds back the text no longer than this.
let opened = null;

// {sizes, picture(number)}, or null where there are none. A jump inside a document does not ask its source again.
async function loadPages(o, row) {
  const checked = (found) => (found?.error ? Promise.reject(new Error(found.error)) : found);
  if (!REPORT.pictured.includes(row.content_type) || !(REPORT.served || REPORT.file)) return null;
  if (REPORT.file) return { ...(await checked(inPage("pages"))), picture: async (page) => checked(inPage(`page-${page}`)) };
  if (opened?.row !== row) opened = { row, answer: fromServer("pages", documentQuery(o, row)) };
  const { answer } = opened;
  answer.catch(() => (opened = null));
  const picture = async (number) => fromServer("page", { ...documentQuery(o, row), number, file_hash: (await answer).file_hash });
  const late = new Promise((resolve) => setTimeout(resolve, PATIENCE_MS, { sizes: [] }));
  return { ...(await Promise.race([answer, late])), picture };
}

// Paths with their causes. The source is asked once for each time that the list is opened.
function loadExcluded(o) {
  return (place.excluded ??= fromServer("excluded", { organization: o.organization }));
}

// The command that writes this report again as it is, and with the whole text of this path.
function commandFor(path) {
  const quoted = (text) => (/^[\w./:=@+-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`);
  const parts = [...REPORT.command, "--text-first", path];
  return el("code.command", {}, parts.map(quoted).join(" "));
}
