// The address after "#" holds the view, so that a reload, Back and a bookmark all find it again.

const LIST_DEFAULTS = { search: "", show: "all", sort: "rank", order: "1", page: "1" };
const asked = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

function address(o, view = {}) {
  const given = Object.entries(view).filter(([key, value]) => value != null && `${value}` !== LIST_DEFAULTS[key]);
  return `#${new URLSearchParams([["organization", o.organization], ...given])}`;
}

// How the list is searched, filtered, sorted and paged. A document's address has it too.
function listView() {
  const view = asked();
  return Object.fromEntries(Object.entries(LIST_DEFAULTS).map(([key, usual]) => [key, view[key] ?? usual]));
}

const documentLink = (o, path, view = {}, label = path) => el("a.path", { href: address(o, { document: path, ...view }) }, label);

// A browser may deny storage to a file. The page then only forgets its theme and its places.
function recall(storage, key) {
  try {
    return JSON.parse(window[storage].getItem(`cenote-${key}`));
  } catch {
    return null;
  }
}

function remember(storage, key, value) {
  try {
    window[storage].setItem(`cenote-${key}`, JSON.stringify(value));
  } catch {}
}
