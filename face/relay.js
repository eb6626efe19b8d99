/** The page's link to the relay. */

/** The relay sends something every 2 s, so this much silence means that it is frozen or gone. */
const SILENCE_MS = 5000;
const RETRY_MS = 1000;

const token = new URLSearchParams(location.search).get("token");
const query = token ? `?${new URLSearchParams({ token })}` : "";

/**
 * Follow the relay for ever. Each new connection reads the settings again: a restart may change them.
 * @param {{settings: (settings: object) => void, frame: (frame: object) => void, lost: (locked: boolean) => void}} on
 */
export async function follow(on) {
  for (;;) {
    let locked = false;
    try {
      const answer = await fetch(`config${query}`, { signal: AbortSignal.timeout(SILENCE_MS) });
      locked = answer.status === 401;
      if (answer.ok) {
        on.settings(await answer.json());
        await stream(on.frame);
      }
    } catch (error) {
      console.debug("The relay did not answer:", error);
    }
    on.lost(locked);
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

/**
 * Resolves when the stream breaks or falls silent. EventSource's own retry would miss the silence,
 * and gives up for good on a 503.
 * @param {(frame: object) => void} onFrame
 */
function stream(onFrame) {
  return new Promise((resolve) => {
    const source = new EventSource(`events${query}`);
    let watchdog;
    const end = () => {
      clearTimeout(watchdog);
      source.close();
      resolve();
    };
    const heard = () => {
      clearTimeout(watchdog);
      watchdog = setTimeout(end, SILENCE_MS);
    };
    source.addEventListener("error", end);
    source.addEventListener("pulse", heard);
    source.addEventListener("message", (event) => {
      heard();
      onFrame(JSON.parse(event.data));
    });
    heard();
  });
}
