// Charts, by Chart.js. Their colours come from the style sheet, so they follow the theme.

const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();

// A chart takes its size from its place on the page, so it is drawn once its canvas is there.
function drawCharts() {
  for (const chart of Object.values(Chart.instances)) chart.destroy();
  Chart.defaults.color = colour("muted");
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  for (const canvas of document.querySelectorAll("canvas")) new Chart(canvas, canvas.plan);
}

// A series is {label, data, colour}, with type "line" or else as bars. Bars are stacked.
function chart(description, labels, series, { unit = "", titles = labels, whole = true } = {}) {
  const canvas = el("canvas", { role: "img", ariaLabel: description });
  const stacked = series.every((one) => one.type !== "line");
  const axis = { stacked, border: { display: false } };
  const options = {
    animation: false,
    maintainAspectRatio: false,
    locale: "en-US",
    interaction: { mode: "index", intersect: false },
    scales: {
      x: { ...axis, grid: { display: false }, ticks: { maxRotation: 0, autoSkipPadding: 14 } },
      y: {
        ...axis,
        beginAtZero: true,
        grid: { color: colour("line") },
        ticks: {
          maxTicksLimit: 5,
          precision: whole ? 0 : undefined,
          callback: (value) => value.toLocaleString("en-US", { notation: "compact" }) + unit,
        },
      },
    },
    plugins: {
      legend: {
        display: series.length > 1,
        position: "bottom",
        labels: { usePointStyle: true, boxWidth: 7, boxHeight: 7 },
      },
      tooltip: {
        callbacks: {
          title: ([point]) => titles[point.dataIndex],
          label: (point) => ` ${point.dataset.label}: ${point.formattedValue}${unit}`,
        },
      },
    },
  };
  const datasets = series.map((one) => ({
    ...one,
    backgroundColor: colour(one.colour),
    borderColor: colour(one.colour),
    borderWidth: one.type === "line" ? 2 : 0,
    pointRadius: labels.length > 30 ? 1 : 3,
    borderRadius: 2,
    maxBarThickness: 44,
  }));
  canvas.plan = { type: "bar", data: { labels, datasets }, options };
  return el("div.chart", {}, canvas);
}

function histogram(bars) {
  const series = [{ label: "Chunks", data: bars.map((bar) => bar.chunks), colour: "accent" }];
  const titles = bars.map((bar) => `${bar.from} to ${bar.to} tokens`);
  return chart("Chunks by size in tokens", bars.map((bar) => bar.to), series, { titles });
}

function trends({ runs }) {
  const oneDay = runs[0].started_at.slice(0, 10) === runs.at(-1).started_at.slice(0, 10);
  const labels = runs.map((run) => run.started_at.slice(...(oneDay ? [11, 16] : [5, 10])));
  const titles = runs.map((run) => `${moment(run.started_at)} UTC, ${run.outcome}`);
  const bars = (label, colour, value) => ({ label, colour, data: runs.map(value) });
  const line = (...given) => ({ ...bars(...given), type: "line" });
  const trend = (title, series, options) =>
    card(title, "", chart(`${title}, by run`, labels, series, { titles, ...options }));
  const rest = (r) => Math.max(0, r.duration_ms - r.extraction_ms - r.chunking_ms);
  const hues = ["accent", "second", "warn", "bad"];
  const shares = Object.entries(REPORT.shares).map(([key, label], n) =>
    line(label, hues[n], (run) => (run.chunks ? (100 * run[key]) / run.chunks : null)),
  );
  return [
    trend("Documents", [
      bars("Ready", "accent", (run) => run.documents_ready),
      bars("Failed", "bad", (run) => run.documents_failed),
      bars("Skipped", "faint", (run) => run.documents_skipped),
    ]),
    trend("Chunks", [
      bars("Live", "accent", (run) => run.chunks),
      bars("Duplicates", "faint", (run) => run.duplicates),
      bars("Rejected", "bad", (run) => run.rejected),
    ]),
    trend("Tokens to embed", [bars("Tokens", "second", (run) => run.tokens_to_embed)]),
    trend("Tokens in a chunk", [
      line("Average", "accent", (run) => run.average_tokens),
      line("Median", "second", (run) => run.median_tokens),
      line("Largest", "faint", (run) => run.largest_tokens),
    ]),
    trend("Quality", shares, { unit: "%", whole: false }),
    trend(
      "Duration",
      [
        bars("Reading", "accent", (run) => run.extraction_ms / 1000),
        bars("Chunking", "second", (run) => run.chunking_ms / 1000),
        bars("Checks and the rest", "faint", (run) => rest(run) / 1000),
      ],
      { unit: " s", whole: false },
    ),
  ];
}
