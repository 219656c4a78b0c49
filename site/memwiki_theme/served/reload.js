// The server adds this to each page. Asking keeps no connection open, so any number of tabs work.
(() => {
  const POLL_MILLISECONDS = 400;
  const shown = document.currentScript.dataset.version;

  async function isOutdated() {
    try {
      const answer = await fetch(location.pathname, { method: "HEAD", cache: "no-store" });
      return answer.headers.get("ETag") !== shown;
    } catch {
      return false; // the server has stopped, and may come back
    }
  }

  async function watch() {
    const isBusy = document.hidden || document.querySelector("dialog[open]");
    if (!isBusy && (await isOutdated())) location.reload();
    else setTimeout(watch, POLL_MILLISECONDS);
  }

  setTimeout(watch, POLL_MILLISECONDS);
})();
