/** What every part of the page shares: its address, its elements and its memory. */

export const params = new URLSearchParams(location.search);

/** @param {string} id */
export const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {string} id */
export const input = (id) => /** @type {HTMLInputElement} */ (element(id));
/** @param {string} id */
export const dialog = (id) => /** @type {HTMLDialogElement} */ (element(id));

/** Several personas may share an origin behind one proxy. @param {string} name */
const key = (name) => `embody:${new URL(".", location.href).pathname}:${name}`;

/** Null too where storage is blocked, as it often is in a dashboard's frame. @param {string} name */
export function recall(name) {
  try {
    return localStorage.getItem(key(name));
  } catch {
    return null;
  }
}

/** Says whether the value was kept. @param {string} name @param {string} value */
export function remember(name, value) {
  try {
    localStorage.setItem(key(name), value);
    return true;
  } catch {
    return false;
  }
}

/** @param {string} id @param {() => void} action */
export function onSubmit(id, action) {
  element(id).addEventListener("submit", (event) => {
    event.preventDefault();
    action();
  });
}

/** @param {unknown} error */
export const reason = (error) => (error instanceof Error ? error.message : String(error));
