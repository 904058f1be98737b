// The first views: which organizations need a look, and what are one's chunks like?

function allOrganizations(states) {
  const name = (o) => (o.is_misnamed ? o.organization : el("a.path", { href: address(o) }, o.organization));
  const columns = [
    { name: "Organization", cell: name },
    { name: "Needs a look", cell: (o) => (o.troubles.length ? o.troubles.map(trouble) : el("span.muted", {}, "No")) },
  ];
  const troubled = states.filter((o) => o.troubles.length);
  const note = `${number(troubled.length)} of ${number(states.length)} in need of a look`;
  return [
    el("div.title", {}, el("div", {}, el("h1", {}, "All organizations"), el("p.muted", {}, note))),
    el("section.card", {}, table(columns, [...troubled, ...states.filter((o) => !o.troubles.length)])),
  ];
}

const trouble = ({ text, is_grave }) => el(is_grave ? "p.notice.bad" : "p.notice", {}, text);

function overview(o) {
  const hasTrend = o.runs.length > 1;
  return [
    ...headline(o),
    el("div.tiles", {}, tiles(o)),
    el("div.grid", {}, sizeCard(o), qualityCard(o), lookCard(o), droppedCard(o)),
    hasTrend && el("h2.part", {}, "Trends by run"),
    hasTrend && el("div.grid", {}, trends(o)),
    o.history.length > 0 && runsCard(o),
  ];
}

function headline(o) {
  const last = o.last_run;
  const { chunk_size, chunk_overlap, tokenizer } = o.settings ?? {};
  const facts = o.version
    ? `Version ${o.version}, published ${moment(o.published_at)} UTC · ` +
      `${chunk_size} tokens, overlap ${chunk_overlap}, ${tokenizer}`
    : "Nothing has been published yet.";
  const state = last && el("p.last-run", {}, `Last run ${moment(last.started_at)} UTC`, badge(last.outcome));
  return [
    el("div.title", {}, el("div", {}, el("h1", {}, o.organization), el("p.muted", {}, facts)), state),
    ...o.troubles.map(trouble),
  ];
}

function tiles(o) {
  const tile = (label, value, note, view, tone = "") => {
    const parts = [el("span.muted", {}, label), el("strong", { className: tone }, value), el("span.muted", {}, note)];
    return view ? el("a.card.tile", { href: address(o, { view: "documents", ...view }) }, parts) : el("div.card.tile", {}, parts);
  };
  const duplicates = { show: "duplicates", sort: "duplicates", order: -1 };
  return [
    tile("Documents ready", number(o.documents_ready), o.pages ? count(o.pages, "page") : "none has pages", { show: "ready" }),
    tile("Failed", number(o.documents_failed), `${number(o.documents_skipped)} skipped`, { show: "failed" }, o.documents_failed ? "bad" : ""),
    tile("Chunks", number(o.chunks), count(o.tokens, "token")),
    tile("Duplicates removed", number(o.duplicates), `${number(o.rejected)} rejected otherwise`, duplicates),
    tile("Tokens to embed", number(o.tokens_to_embed), "from the last run"),
    tile("Runs", number(o.run_count), `${duration(o.average_duration_ms)} on average`),
  ];
}

function sizeCard(o) {
  const figure = (name) =>
    el(
      "div",
      {},
      el("div.muted", {}, name),
      el("b", {}, number(o[`${name.toLowerCase()}_tokens`])),
      el("span.muted", {}, ` tokens, ${number(o[`${name.toLowerCase()}_characters`])} characters`),
    );
  const sizes = el("div.sizes", {}, ["Average", "Median", "Largest"].map(figure));
  const content = o.chunks ? [histogram(o.histogram), sizes] : [empty("There are no chunks.")];
  return wide(card("Chunk sizes", "chunks by tokens", ...content));
}

function wide(node) {
  node.classList.add("wide");
  return node;
}

function meter(label, value, share, tone = "") {
  const fill = el("i", { className: tone });
  fill.style.width = share ? `max(3px, ${100 * share}%)` : "0";
  return el("div.meter", {}, el("span", {}, label), el("span", {}, value), el("div", {}, fill));
}

function qualityCard(o) {
  const meters = Object.entries(REPORT.shares).map(([key, label]) => {
    const value = [el("span.muted", {}, `${number(o[key])} · `), el("b", {}, percent(o.shares[key]))];
    return meter(label, value, o.shares[key], "warn");
  });
  const doubt = el("p.muted", {}, `Tables in doubt, left without labels: ${number(o.tables_in_doubt)}`);
  return card("Quality", "shares of the chunks", el("div.meters", {}, meters), doubt);
}

function lookCard(o) {
  const columns = [
    { name: "Document", cell: (row) => documentLink(o, row.source_path) },
    { name: "Why", cell: (row) => [row.why, row.cause && el("div.muted", {}, row.cause)] },
  ];
  const rows = o.needs_a_look;
  const content = rows.length ? table(columns, rows) : empty("No document stands out.");
  return wide(card("Most in need of a look", "", content));
}

function droppedCard(o) {
  const group = (rows, key, noun, tone) => {
    const most = Math.max(...rows.map((row) => row.count));
    return rows.map((row) => meter(words(row[key]), count(row.count, noun), row.count / most, tone));
  };
  const meters = [
    ...group(o.failures_by_code, "error_code", "file", "bad"),
    ...group(o.rejections_by_reason, "reason", "text", "faint"),
  ];
  const content = meters.length ? el("div.meters", {}, meters) : empty("Nothing was left out.");
  return card("Failed and left out", "by reason", content);
}

function runsCard(o) {
  const outcome = (run) => [badge(run.outcome), run.message && el("div.muted", {}, run.message)];
  const columns = [
    { name: "Started (UTC)", cell: (run) => el("span.unbroken", {}, moment(run.started_at)) },
    { name: "Outcome", cell: outcome },
    figureColumn("Version", "version"),
    figureColumn("Files read", "documents_extracted"),
    figureColumn("Failed", "documents_failed"),
    figureColumn("Chunks", "chunks"),
    figureColumn("Added", "chunks_added"),
    figureColumn("Deleted", "chunks_deleted"),
    figureColumn("Tokens to embed", "tokens_to_embed"),
    figureColumn("Duration", "duration_ms", duration),
  ];
  const shown = o.runs.length < o.run_count ? `the last ${o.runs.length} of ` : "";
  const note = `${shown}${count(o.run_count, "run")}, ${duration(o.average_duration_ms)} on average`;
  return card("Runs", note, table(columns, o.history));
}
