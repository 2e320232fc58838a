// @ts-check
// Comforts for the console and the portal. Every page also works without them.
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

let hasAgreed = false;

/**
 * Puts a form's or a button's question, and sends the form only if the user agrees.
 * @param {SubmitEvent} event
 */
function askFirst(event) {
  const { target: form, submitter } = event;
  const dialog = elementAt("#confirm", HTMLDialogElement);
  const question = elementAt("#confirm-question", HTMLElement);
  const agree = elementAt("#confirm-agree", HTMLButtonElement);
  if (!(form instanceof HTMLFormElement) || !dialog || !question || !agree) return;
  const text = submitter?.dataset.confirm ?? form.dataset.confirm;
  if (!text || hasAgreed) return;
  event.preventDefault();
  question.textContent = text;
  agree.textContent = submitter?.textContent ?? "";
  agree.onclick = () => {
    hasAgreed = true;
    form.requestSubmit(submitter);
    hasAgreed = false;
  };
  dialog.showModal();
}

/**
 * A bulk action's count and button go as soon as its filter is changed.
 * @param {Event} event
 */
function forgetCount({ target }) {
  const counted = elementAt("#counted", HTMLElement);
  if (!(target instanceof Element) || !counted || target.closest("form") !== counted.closest("form")) return;
  counted.remove();
  elementAt("#count", HTMLElement)?.classList.add("primary");
}

/** On a small screen, what the server has just said may be far down the page. */
function showAnswer() {
  for (const error of document.querySelectorAll("details .error")) error.closest("details")?.setAttribute("open", "");
  elementAt("[aria-invalid=true]:enabled", HTMLElement)?.focus({ preventScroll: true });
  const error = elementAt("main .error, main [role=alert]", HTMLElement);
  if (error) return error.scrollIntoView({ block: "center" });
  elementAt("#counted", HTMLElement)?.scrollIntoView({ block: "nearest" });

  const results = elementAt("#results", HTMLElement);
  const isOutOfSight = results && results.getBoundingClientRect().top > innerHeight * 0.75;
  if (isOutOfSight && location.search && !document.getElementById("notice")) results.scrollIntoView();
}

/**
 * A page that the Back button brings back whole may send its forms anew, so they need other ids.
 * @param {PageTransitionEvent} event
 */
function renewFormIds(event) {
  if (!event.persisted) return;
  const bytes = [...crypto.getRandomValues(new Uint8Array(16))];
  const id = bytes.map((byte) => byte.toString(16).padStart(2, "0")).join("");
  for (const field of document.querySelectorAll("input[name=form_id]")) field.setAttribute("value", id);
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

/**
 * A button that gives a name ticks only the boxes of that name. So a cancelled delivery is replayed only on purpose.
 * @param {HTMLButtonElement} button
 */
function tickAll(button) {
  const boxes = [...(button.closest("fieldset")?.querySelectorAll("input") ?? [])];
  const taken = boxes.filter((box) => !button.dataset.tickAll || box.name === button.dataset.tickAll);
  const isAnyClear = taken.some((box) => !box.checked);
  for (const box of isAnyClear ? taken : boxes) box.checked = isAnyClear;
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
document.addEventListener("input", forgetCount);
document.addEventListener("change", showDialect);
window.addEventListener("pageshow", renewFormIds);
for (const button of document.querySelectorAll("[data-copy], [data-tick-all]")) button.removeAttribute("hidden");
tellZone();
showDialect();
guardSecret();
showAnswer();
