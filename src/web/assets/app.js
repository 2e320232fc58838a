// @ts-check
// Comforts for the console and the portal. Every page also works without this file.
"use strict";

/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @returns {T | null}
 */
function elementAt(selector, type) {
  const element = document.querySelector(selector);
  return element instanceof type ? element : null;
}

/** The server writes times in the zone that this cookie names. */
function tellZone() {
  document.cookie = `pixhook_zone=${-new Date().getTimezoneOffset()}; Path=/; Max-Age=31536000; SameSite=Lax`;
}

/** Fetches the page again for as long as its live part asks, leaving alone a part that is in use. */
function keepLive() {
  const live = elementAt("[data-live]", HTMLElement);
  if (!live) return;
  setTimeout(async () => {
    const isInUse = () => live.contains(document.activeElement) || live.querySelector("details[open]") || getSelection()?.toString();
    if (!document.hidden && !isInUse()) {
      const reply = await fetch(location.href).catch(() => null);
      if (reply?.redirected) return location.reload();
      const page = new DOMParser().parseFromString(reply?.ok ? await reply.text() : "", "text/html");
      const fresh = page.getElementById(live.id);
      if (fresh && !isInUse() && !fresh.isEqualNode(live)) live.replaceWith(fresh);
    }
    keepLive();
  }, Number(live.dataset.live) * 1000);
}

/** Holds the dialog of a secret open until the user says that they have copied it. */
function guardSecret() {
  const dialog = elementAt("#secret", HTMLDialogElement);
  const form = elementAt("#secret form", HTMLFormElement);
  if (!dialog || !form) return;
  // A reload must not post the form again, which would make another secret.
  history.replaceState(null, "", form.action);
  dialog.removeAttribute("open");
  dialog.showModal();
  dialog.addEventListener("close", () => dialog.showModal());
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    location.replace(form.action);
  });
}

/** Shows only the parts of the webhook form that belong to the chosen dialect. */
function showDialect() {
  const chosen = elementAt("input[name=dialect]:checked", HTMLInputElement);
  if (!chosen) return;
  for (const part of document.querySelectorAll("fieldset[data-dialect]")) {
    if (part instanceof HTMLFieldSetElement) part.hidden = part.disabled = part.dataset.dialect !== chosen.value;
  }
}

/** @param {SubmitEvent} event */
function askFirst(event) {
  const form = event.target;
  const dialog = elementAt("#confirm", HTMLDialogElement);
  const question = elementAt("#confirm-question", HTMLElement);
  const agree = elementAt("#confirm-agree", HTMLButtonElement);
  if (!(form instanceof HTMLFormElement) || !form.dataset.confirm || !dialog || !question || !agree) return;
  event.preventDefault();
  question.textContent = form.dataset.confirm;
  agree.textContent = event.submitter?.textContent ?? "";
  agree.onclick = () => form.submit();
  dialog.showModal();
}

/** @param {HTMLButtonElement} button */
async function copy(button) {
  const source = document.getElementById(button.dataset.copy ?? "");
  if (!source) return;
  // Over plain HTTP a page has no clipboard, so the text is left selected for the user to copy.
  getSelection()?.selectAllChildren(source);
  if (!isSecureContext) return;
  await navigator.clipboard.writeText(source.textContent ?? "");
  button.textContent = button.dataset.copied ?? "";
}

/** @param {HTMLButtonElement} button */
function tickAll(button) {
  const boxes = [...(button.closest("fieldset")?.querySelectorAll("input") ?? [])];
  const isAnyClear = boxes.some((box) => !box.checked);
  for (const box of boxes) box.checked = isAnyClear;
}

document.addEventListener("click", ({ target }) => {
  if (!(target instanceof Element)) return;
  const button = target.closest("button");
  if (button?.matches("[data-copy]")) void copy(button);
  if (button?.matches("[data-tick-all]")) tickAll(button);
  if (!target.closest(".menu")) elementAt(".menu", HTMLDetailsElement)?.removeAttribute("open");
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") elementAt(".menu", HTMLDetailsElement)?.removeAttribute("open");
  if (event.key === "/" && !document.activeElement?.matches("input, textarea, select")) {
    event.preventDefault();
    elementAt("#search", HTMLInputElement)?.select();
  }
});

document.addEventListener("submit", askFirst);
document.addEventListener("change", showDialect);
for (const button of document.querySelectorAll("[data-copy], [data-tick-all]")) button.removeAttribute("hidden");
tellZone();
showDialect();
guardSecret();
keepLive();
elementAt("[aria-invalid=true]", HTMLElement)?.focus();
