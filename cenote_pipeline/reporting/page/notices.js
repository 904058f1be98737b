// What the page says unasked: that a request has failed, and that the lake has moved on.

const POLL_MS = 3000;
const IDLE_SHARE = 10; // A slow answer is asked for less often, so that the server mostly rests.

// There is one notice of each kind, at the window's foot. Without content, it goes.
function announce(kind, ...content) {
  const notice = el(kind === "news" ? "p.notice" : "p.notice.bad", { id: kind }, content);
  if (byId(kind)?.textContent === notice.textContent) return;
  byId(kind)?.remove();
  if (content.length) byId("notices").append(notice);
}

function showFailure(error) {
  if (error.isOutdated) return announceNews(error.message);
  announce("failure", error.message, el("button", { onclick: () => announce("failure") }, "Close"));
}

const announceNews = (text) => announce("news", text, el("button", { onclick: navigate }, "Show it"));

// What has happened since this organization, or else these states of all, were drawn.
async function newsSince({ o, states }) {
  if (!o) return JSON.stringify(await loadStates()) !== JSON.stringify(states) && "The list has changed.";
  const { edition, last_run } = await fromServer("news", { organization: o.organization });
  if (edition !== o.edition) return `There is a new version.${o.version ? ` This is still version ${o.version}.` : ""}`;
  const hasRun = last_run?.run_id !== o.last_run?.run_id;
  return hasRun && last_run?.message.length > 0 && "A run has failed since this page was drawn.";
}

async function watch() {
  const [here, started] = [place, performance.now()];
  if (!document.hidden && here.source) {
    try {
      const news = await newsSince(here.source);
      if (news && here === place) announceNews(news);
      announce("silence");
    } catch (error) {
      announce("silence", `This page may be out of date. ${error.message}`);
    }
  }
  setTimeout(watch, Math.max(POLL_MS, Math.min(60_000, IDLE_SHARE * (performance.now() - started))));
}

addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  showFailure(event.reason);
});
