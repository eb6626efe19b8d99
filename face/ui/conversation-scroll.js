/** The transcript follows new text, until the reader scrolls back. It stays above an on-screen keyboard. */

import { element } from "./page.js";

const AT_END_PX = 4;

const transcript = element("transcript");
const latest = element("to-latest");
let lastTop = 0;

export const isFollowing = () => latest.hidden;

/** @param {boolean} wanted */
function follow(wanted) {
  latest.hidden = wanted;
  // The browser's own anchoring would pass for a reader who scrolls back.
  transcript.style.overflowAnchor = wanted ? "none" : "auto";
}

export function toLatest() {
  follow(true);
  transcript.scrollTop = transcript.scrollHeight;
  lastTop = transcript.scrollTop;
}

transcript.addEventListener("scroll", () => {
  const { scrollTop, scrollHeight, clientHeight } = transcript;
  if (scrollHeight - scrollTop - clientHeight <= AT_END_PX) follow(true);
  else if (scrollTop < lastTop) follow(false);
  lastTop = scrollTop;
});
latest.addEventListener("click", toLatest);

const sizes = new ResizeObserver(() => {
  if (isFollowing() || transcript.scrollHeight <= transcript.clientHeight) toLatest();
});
sizes.observe(transcript);
sizes.observe(element("transcript-content"));

/** Safari lays its keyboard over the page, where other browsers make the page shorter. */
function fitVisiblePart() {
  if (!visualViewport) return;
  const { height, offsetTop, scale } = visualViewport;
  const isCovered = scale === 1 && innerHeight - height > 1;
  Object.assign(
    document.body.style,
    isCovered ? { top: `${offsetTop}px`, height: `${height}px` } : { top: "", height: "" },
  );
}
for (const name of ["resize", "scroll"]) visualViewport?.addEventListener(name, fitVisiblePart);
