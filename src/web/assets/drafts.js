// @ts-check
// Gives back what was typed into a form that met an ended sign-in. It is kept in this tab, for its author, and holds no secret.

const DRAFT = "pixhook_draft";

/** @typedef {{ place: string, metSignIn?: boolean, fields: [string, string | null, boolean][] }} Draft */

/** Names who is signed in, and where. */
function present() {
  return `${document.getElementById("main")?.dataset.user} ${location.pathname}${location.search}`;
}

/**
 * A URL may hold a password, or a key in its query.
 * @param {HTMLInputElement} field
 */
function holdsSecret({ dataset, name, value }) {
  return "secret" in dataset ? value !== "" : name.endsWith("url") && /[?@#]/.test(value);
}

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
  /** @type {Draft["fields"]} */
  const fields = typedFields(form).map((field) => [field.name, holdsSecret(field) ? null : field.value, field.checked]);
  const draft = { place: present(), fields };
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
    else field.value = value ?? "";
    // Saved without it, the form would quietly keep the old secret, or make a random one.
    if (value === null) {
      field.required = true;
      field.setAttribute("aria-invalid", "true");
      document.getElementById("draft-lacks")?.removeAttribute("hidden");
    }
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
  if (draft.metSignIn && draft.place === present() && form instanceof HTMLFormElement) fillIn(form, draft);
}

document.addEventListener("submit", saveDraft);
restoreDraft();
