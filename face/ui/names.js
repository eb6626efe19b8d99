/** A name or a tool's label may have 64 characters. A long one is marked, and set smaller. */

import { element } from "./page.js";

const SHORT = 22;

for (const place of ["wordmark", "panel-name", "conversation-name"].map(element)) {
  const mark = () => place.toggleAttribute("data-long", (place.textContent ?? "").length > SHORT);
  new MutationObserver(mark).observe(place, { childList: true });
}
