/** Loads again any script, style or font that did not arrive. It is no module, so it runs when those fail. */

{
  const FIRST_RETRY_MS = 1000;
  const LAST_RETRY_MS = 30000;
  const font = new URL("ui/fonts/nunito.woff2", location.href);

  /** @param {number} failures */
  const pause = (failures) =>
    new Promise((resolve) => setTimeout(resolve, Math.min(FIRST_RETRY_MS * 2 ** failures, LAST_RETRY_MS)));

  /** @param {() => Promise<unknown>} attempt */
  const persist = async (attempt, failures = 0) => {
    do await pause(failures++);
    while (!(await attempt().catch(() => false)));
  };

  /** A browser never asks twice for a module that failed, so the page starts again. @param {string} url */
  const reload = (url) => {
    const failures = history.state?.failures ?? 0;
    persist(async () => {
      // A reload while the relay is away would end on the browser's error page, for good.
      if (!(await fetch(url, { cache: "no-store", signal: AbortSignal.timeout(LAST_RETRY_MS) })).ok) return false;
      history.replaceState({ failures: failures + 1 }, "");
      location.reload();
      return true;
    }, failures);
  };

  /** @param {HTMLLinkElement} link */
  const restyle = async (link) => {
    const failures = Number(link.dataset.failures ?? 0);
    link.dataset.failures = String(failures + 1);
    await pause(failures);
    link.replaceWith(link.cloneNode());
  };

  addEventListener(
    "error",
    ({ target }) => {
      if (target instanceof HTMLScriptElement) reload(target.src);
      else if (target instanceof HTMLLinkElement) restyle(target);
    },
    true,
  );

  const refont = async () => {
    document.fonts.add(await new FontFace("Nunito", `url("${font}")`, { weight: "200 1000" }).load());
    return true;
  };
  document.fonts.addEventListener("loadingerror", () => persist(refont), { once: true });
}
