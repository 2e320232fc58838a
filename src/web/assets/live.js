// @ts-check
// Keeps a page with `data-live` up to date. It changes the page in place, so the focus and what is open stay.

const REFRESH_TIMEOUT_MS = 10_000;
const NOTICE_STAYS_MS = 8_000;

/**
 * Nodes with the same key play the same part. A form's address is in it, so a button never turns into another.
 * @param {Node} node
 */
function keyOf(node) {
  if (!(node instanceof Element)) return node.nodeName;
  return [node.nodeName, ...["id", "class", "action", "name"].map((name) => node.getAttribute(name))].join();
}

/**
 * Makes a node equal to its fresh copy.
 * @param {Node} old
 * @param {Node} fresh
 */
function update(old, fresh) {
  if (!(old instanceof Element && fresh instanceof Element)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  // A form must keep its id between the two clicks of a double click.
  if (old.matches("[name=form_id], [data-copy]")) return;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  updateChildren(old, fresh);
}

/**
 * @param {Element} old
 * @param {Element} fresh
 */
function updateChildren(old, fresh) {
  const unused = [...old.childNodes];
  for (const child of [...fresh.childNodes]) {
    // Text matches only in its own place, or white space would pass over elements that should stay.
    const candidates = child instanceof Element ? unused : unused.slice(0, 1);
    const place = candidates.findIndex((node) => keyOf(node) === keyOf(child));
    if (place < 0) {
      old.insertBefore(child, unused[0] ?? null);
      continue;
    }
    for (const gone of unused.splice(0, place)) gone.remove();
    const [match] = unused.splice(0, 1);
    update(match, child);
  }
  for (const gone of unused) gone.remove();
}

/** @param {HTMLElement} main */
async function refresh(main) {
  const reply = await fetch(location.href, { signal: AbortSignal.timeout(REFRESH_TIMEOUT_MS) });
  // The sign-in has ended, or what the page shows has been deleted.
  if (reply.redirected || reply.status === 404) return location.reload();
  const fresh = new DOMParser().parseFromString(await reply.text(), "text/html").getElementById("main");
  if (!reply.ok || !fresh) throw new Error(`the page answered ${reply.status}`);

  const notice = document.getElementById("notice");
  if (notice && performance.now() < NOTICE_STAYS_MS) fresh.prepend(notice.cloneNode(true));
  update(main, fresh);
}

/**
 * Waits for the time to pass, or for the tab to come to the front or leave it.
 * @param {number} seconds
 * @returns {Promise<void>}
 */
function pause(seconds) {
  return new Promise((resolve) => {
    setTimeout(resolve, seconds * 1000);
    document.onvisibilitychange = () => resolve();
  });
}

async function keepLive() {
  const main = document.getElementById("main");
  while (main?.dataset.live) {
    await pause(Number(main.dataset.live));
    if (document.hidden) continue;
    await refresh(main).catch(() => document.getElementById("stale")?.removeAttribute("hidden"));
  }
}

void keepLive();
