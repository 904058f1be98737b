// Why a file, or a part of it, is not among the chunks.

const DUPLICATES_REMEDY =
  "To keep this document's copy, name its path under prefer in cenote.yaml. To keep every copy, set dedup_scope: document.";

const causeOf = (row) =>
  row.cause ?? (row.duplicates > 0 && !row.chunks && `Its chunks are all duplicates of other documents'. ${DUPLICATES_REMEDY}`);

function members(o, container) {
  const start = `${container.source_path}!/`;
  const rows = o.rows.filter((row) => row.source_path.startsWith(start));
  if (!rows.length) return null;
  const name = ({ source_path: path }) => {
    const own = path.slice(start.length);
    return REPORT.file ? el("span.path", {}, own) : documentLink(o, path, listView(), own);
  };
  const columns = [
    { name: "Member", cell: name },
    { name: "Status", cell: (row) => row.status && badge(row.status) },
    !REPORT.file && figureColumn("Chunks", "chunks"),
    { name: "Cause", cell: causeOf },
  ];
  const shown = REPORT.file ? rows : rows.slice(0, PAGE_ROWS);
  const all = el("a", { href: address(o, { view: "documents", search: start }) }, `All ${count(rows.length, "member")}`);
  const note = REPORT.file ? `To see one, explain '${start}NAME'.` : count(rows.length, "member");
  return card("Members", note, table(columns.filter(Boolean), shown), shown.length < rows.length && all, patternNotes(o));
}

function patternNotes(o) {
  const { include = [], exclude = [] } = o.patterns ?? {};
  const lines = (patterns) => patterns.flatMap((line, n) => [n > 0 && ", ", el("code", {}, line)]);
  const note = (before, patterns, after) => patterns.length > 0 && el("p.cause", {}, before, lines(patterns), after);
  return [
    note("What matches a line of exclude in cenote.yaml is in no table: ", exclude, ". Remove the line to have it read."),
    note("What matches no line of include in cenote.yaml is in no table: ", include, ". Add a line to have it read."),
  ].filter(Boolean);
}

// The lake has no name of an excluded file. The server asks the source; a written report has the patterns alone.
function exclusions(o, search) {
  const named = el("div");
  if (REPORT.served) {
    named.append(empty("Looking through the source…"));
    loadExcluded(o).then(
      (rows) => named.replaceChildren(...excludedRows(rows, search)),
      (error) => named.replaceChildren(el("p.notice.bad", {}, error.message)),
    );
  }
  const others =
    "Folders of version control, of dependencies and of the drive's own, such as .git, node_modules and recycle bins, " +
    "are never entered: move the documents out. A file that came after the last run needs another run.";
  return card("Excluded files", "in no table", named, patternNotes(o), el("p.cause", {}, others));
}

// Where no name matches, the file may be in one of the folders, which are not entered.
function excludedRows(rows, search) {
  const isFolder = ([path]) => path.endsWith("/");
  const hasAll = searchFor(search);
  const matches = rows.filter((row) => hasAll(fold(row[0])) || (isFolder(row) && fold(search).includes(fold(row[0]))));
  const found = matches.length ? matches : rows.filter(isFolder);
  const columns = [
    { name: matches.length ? "File or folder" : "It may be in", cell: ([path]) => el("span.path", {}, path) },
    { name: "Cause", cell: ([, cause]) => cause },
  ];
  if (!found.length) return [empty("No excluded file matches.")];
  const more = found.length > PAGE_ROWS && `And ${number(found.length - PAGE_ROWS)} more. Search to find one.`;
  return [table(columns, found.slice(0, PAGE_ROWS)), el("p.cause", {}, more)];
}
