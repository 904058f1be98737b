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
  if (!answer.ok) throw new Error(await answer.text());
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

// {pieces, left_out}, or null. The server sends a long text in growing parts, until it `isEnough`.
async function loadText(o, row, isEnough) {
  if (!REPORT.served) return inPage(row.textId);
  for (let characters = 1_000_000; ; characters *= 4) {
    const text = await fromServer("text", { organization: o.organization, path: row.source_path, characters });
    if (!text?.left_out || isEnough(text.pieces)) return text;
  }
}

// The command that writes this report again, with the whole text of this path.
function commandFor(o, path) {
  const quoted = (text) => (/^[\w./:=@+-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`);
  const parts = [...REPORT.command, "--organization", o.organization, "--text-first", path];
  return el("code.command", {}, parts.map(quoted).join(" "));
}
