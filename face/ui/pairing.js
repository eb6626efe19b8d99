/** The screen's token: from its link, from the form, or from last time. */

import { params, recall, remember } from "./page.js";

let token = params.get("token") ?? recall("token");

export const currentToken = () => token;

/** @param {string} text A token, or a whole pairing link. */
export function offerToken(text) {
  token = new URLSearchParams(text.match(/^https?:[^?]*(\?[^#]*)/i)?.[1]).get("token") || text;
}

/** For a token that the relay took, so that a mistyped link cannot unpair a screen. */
export function keepToken() {
  // With no storage, the address is the only place that outlasts a reload.
  if (!token || !remember("token", token)) return;
  const address = new URL(location.href);
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
}
