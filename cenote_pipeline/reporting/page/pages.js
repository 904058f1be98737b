// A PDF or a scan as its pages, each beside the pieces that start on it, with their boxes drawn in.

const SETTLE_MS = 120; // A page that is only scrolled past is not asked for.
const USUAL_SIZE = [210, 297];

const areaOf = ({ left, top, right, bottom }) => (right - left) * (bottom - top);

// A small box lies above a large one, so that it stays within reach.
function positioned(box, spot) {
  const shares = { left: spot.left, top: spot.top, width: spot.right - spot.left, height: spot.bottom - spot.top };
  for (const [side, share] of Object.entries(shares)) box.style[side] = `${100 * share}%`;
  box.style.zIndex = Math.round(1000 * (1 - areaOf(spot)));
  return box;
}

function pagedSheet(o, row, { sizes, picture }) {
  const node = el("div.pages");
  const near = new Set();
  const observer = new IntersectionObserver(
    (changes) => {
      for (const { target, isIntersecting } of changes) {
        near[isIntersecting ? "add" : "delete"](target);
        if (isIntersecting) setTimeout(() => near.has(target) && paint(target), SETTLE_MS);
      }
    },
    { rootMargin: "50% 0px" },
  );

  async function paint(sheet) {
    observer.unobserve(sheet);
    near.delete(sheet);
    const frame = sheet.querySelector(".frame");
    frame.querySelector(".notice")?.remove();
    try {
      const image = el("img", { src: await picture(sheet.number), alt: `Page ${sheet.number}` });
      await image.decode();
      frame.style.setProperty("--ratio", image.naturalWidth / image.naturalHeight);
      frame.prepend(image);
    } catch (error) {
      const again = REPORT.served && el("button", { onclick: () => paint(sheet) }, "Try again");
      frame.append(el("p.notice.bad", {}, error.message, again));
    }
  }

  // With all pages before it, so that those without text are shown too.
  function sheetOf(number) {
    for (let next = node.children.length + 1; next <= number; next++) {
      const [width, height] = sizes[next - 1] ?? USUAL_SIZE;
      const frame = el("div.frame");
      frame.style.setProperty("--ratio", width / height);
      const figure = el("figure", {}, el("figcaption", {}, `Page ${next}`), frame);
      observer.observe(node.appendChild(el("section.sheet", { number: next }, figure, el("div.pieces"))));
    }
    return node.children[number - 1];
  }

  function add(one) {
    const text = piece(o, one);
    const tone = one.reason ? "removed" : `tone-${one.chunk_number % 3}`;
    const choose = (toShow) => {
      node.querySelectorAll(".wanted, .chosen").forEach((other) => other.classList.remove("wanted", "chosen"));
      text.mark();
      toShow?.scrollIntoView({ block: "nearest" });
    };
    // The largest on each page bears the number, since the box of a table's header is shared.
    const spots = (one.boxes ?? []).toSorted((a, b) => a.page - b.page || areaOf(b) - areaOf(a));
    const boxes = spots.map((spot, n) => {
      const box = el(`button.box.${tone}`, { ariaLabel: nameOf(one), title: nameOf(one), onclick: () => choose(text) });
      if (one.chunk_number != null && spot.page !== spots[n - 1]?.page) box.append(el("span", {}, one.chunk_number));
      return sheetOf(spot.page).querySelector(".frame").appendChild(positioned(box, spot));
    });
    const own = boxes.find((_, n) => spots[n].page >= one.page_start); // The header may be on an earlier page.
    if (!boxes.length) text.firstChild.append(el("span", {}, "No box"));
    text.classList.add(tone);
    text.tabIndex = 0;
    text.mark = () => (text.classList.add("wanted"), boxes.forEach((box) => box.classList.add("chosen")));
    text.addEventListener("click", () => getSelection().isCollapsed && choose(own));
    text.addEventListener("keydown", (event) => event.key === "Enter" && choose(own));
    return sheetOf(one.page_start ?? (node.children.length || 1)).lastChild.appendChild(text);
  }

  return { node, add, sheetOf, end: () => sheetOf(sizes.length || row.pages) };
}

function pageTools(o, row, view, hasPages) {
  const field = el("input", { id: "page-number", type: "number", min: 1, max: row.pages, required: true, value: view.at ?? "" });
  const onsubmit = (event) => {
    event.preventDefault();
    go(address(o, { document: row.source_path, ...listView(), at: field.valueAsNumber }));
  };
  const form = el("form", { onsubmit }, el("label", {}, "Go to page ", field), ` of ${number(row.pages)} `, el("button", {}, "Go"));
  const isLarge = () => document.body.classList.contains("large");
  const size = el("button", {
    ariaPressed: `${isLarge()}`,
    onclick() {
      const seen = [...document.querySelectorAll(".sheet")].find((one) => one.getBoundingClientRect().bottom > innerHeight / 2);
      size.ariaPressed = `${document.body.classList.toggle("large")}`;
      if (scrollY > 0) seen?.scrollIntoView();
    },
  });
  size.append("Larger pages");
  const hint = el("span.muted", {}, "Click a box or a text to find the other.");
  return (row.pages > 1 || hasPages) && el("div.tools", {}, row.pages > 1 && form, hasPages && [hint, size]);
}
