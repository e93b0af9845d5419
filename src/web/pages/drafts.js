// drafts.js - what has been typed into a form and not yet sent. It lasts as long as the tab, so it
// outlives a change of page, a reload and an expired token.

const PREFIX = 'draft ';

const keys = () => Object.keys(sessionStorage).filter((key) => key.startsWith(PREFIX));

export const hasDrafts = () => keys().length > 0;
export const hasDraftAt = (hash) => sessionStorage.getItem(PREFIX + hash) !== null;
export const forgetDrafts = () => keys().forEach((key) => sessionStorage.removeItem(key));

/** A control's data-before is what it had when the form was first shown. */
export const editedIn = (form) =>
  [...form.elements].filter(({name, value, dataset}) => name && value !== (dataset.before ?? ''));

/** Puts the page's draft back into the form, and keeps it from now on. Returns what forgets it. */
export function keepDraft(form) {
  const key = PREFIX + location.hash;
  const forget = () => sessionStorage.removeItem(key);

  for (const [name, value, before] of JSON.parse(sessionStorage.getItem(key)) ?? []) {
    const control = form.elements.namedItem(name);

    if (control) {
      control.value = value;
      control.dataset.before = before;
    }
  }
  form.addEventListener('input', () => {
    const edits = editedIn(form).map(({name, value, dataset}) => [name, value, dataset.before ?? '']);

    if (edits.length > 0)
      sessionStorage.setItem(key, JSON.stringify(edits));
    else
      forget();
  });
  return forget;
}
