// @ts-check
// Gives back what was typed into a form that met an ended sign-in. It is kept in this tab, and never holds a password.

const DRAFT = "pixhook_draft";

/** @typedef {{ path: string, metSignIn?: boolean, fields: [string, string, boolean][] }} Draft */

/**
 * The one hidden field among these is what an edit form showed, which must stay with what was typed over it.
 * @param {ParentNode} form
 */
function typedFields(form) {
  const fields = form.querySelectorAll("input:not([type=hidden], [type=password]), input[name=shown], select, textarea");
  return /** @type {HTMLInputElement[]} */ ([...fields]);
}

/** @param {SubmitEvent} event */
function saveDraft({ target: form }) {
  if (!(form instanceof HTMLFormElement) || !form.matches("#main form.stack[method=post]")) return;
  /** @type {Draft} */
  const draft = { path: location.pathname, fields: typedFields(form).map(({ name, value, checked }) => [name, value, checked]) };
  sessionStorage.setItem(DRAFT, JSON.stringify(draft));
}

/**
 * @param {HTMLFormElement} form
 * @param {Draft} draft
 */
function fillIn(form, { fields }) {
  for (const field of typedFields(form)) {
    const isBox = field.type === "checkbox" || field.type === "radio";
    const place = fields.findIndex(([name, value]) => name === field.name && (!isBox || value === field.value));
    if (place < 0) continue;
    const [[, value, checked]] = fields.splice(place, 1);
    if (isBox ? field.checked === checked : field.value === value) continue;
    if (isBox) field.checked = checked;
    else field.value = value;
    field.closest("details")?.setAttribute("open", "");
    for (const type of ["input", "change"]) field.dispatchEvent(new Event(type, { bubbles: true }));
  }
}

/** A draft lasts only if the page that follows its form is the sign-in, and only until the page after that. */
function restoreDraft() {
  /** @type {Draft | null} */
  const draft = JSON.parse(sessionStorage.getItem(DRAFT) ?? "null");
  if (!draft) return;
  if (document.getElementById("signing-in")) {
    return sessionStorage.setItem(DRAFT, JSON.stringify({ ...draft, metSignIn: true }));
  }
  sessionStorage.removeItem(DRAFT);
  const form = document.querySelector("#main form.stack[method=post]");
  if (draft.metSignIn && draft.path === location.pathname && form instanceof HTMLFormElement) fillIn(form, draft);
}

document.addEventListener("submit", saveDraft);
restoreDraft();
