// The first view: did the last run go well, and what are the chunks like?

function overview(o) {
  const hasTrend = o.runs.length > 1;
  return [
    ...headline(o),
    el("div.tiles", {}, tiles(o)),
    el("div.grid", {}, sizeCard(o), qualityCard(o), lookCard(o), droppedCard(o)),
    hasTrend && el("h2.part", {}, "Trends by run"),
    hasTrend && el("div.grid", {}, trends(o)),
    o.runs.length > 0 && runsCard(o),
  ];
}

function headline(o) {
  const last = o.runs.at(-1);
  const { chunk_size, chunk_overlap, tokenizer } = o.settings ?? {};
  const facts = o.version
    ? `Version ${o.version}, published ${moment(o.published_at)} UTC · ` +
      `${chunk_size} tokens, overlap ${chunk_overlap}, ${tokenizer}`
    : "Nothing has been published yet.";
  const state = last && el("p.last-run", {}, `Last run ${moment(last.started_at)} UTC`, badge(last.outcome));
  return [
    el("div.title", {}, el("div", {}, el("h1", {}, o.organization), el("p.muted", {}, facts)), state),
    last?.message && el("p.notice.bad", {}, `The last run published nothing. ${last.message}`),
    o.paused && el("p.notice", {}, `The schedule skips this organization. ${o.paused}`),
  ];
}

function tiles(o) {
  const tile = (label, value, note, tone = "") =>
    el("div.card.tile", {}, el("span.muted", {}, label), el("strong", { className: tone }, value), el("span.muted", {}, note));
  return [
    tile("Documents ready", number(o.documents_ready), o.pages ? count(o.pages, "page") : "none has pages"),
    tile("Failed", number(o.documents_failed), `${number(o.documents_skipped)} skipped`, o.documents_failed ? "bad" : ""),
    tile("Chunks", number(o.chunks), count(o.tokens, "token")),
    tile("Duplicates removed", number(o.duplicates), `${number(o.rejected)} rejected otherwise`),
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
  return card("Quality", "shares of the chunks", el("div.meters", {}, meters));
}

function lookCard(o) {
  const columns = [
    { name: "Document", cell: (row) => documentLink(o, row.source_path) },
    { name: "Why", cell: (row) => row.why },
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
  return card("Runs", note, table(columns, o.runs.toReversed()));
}
