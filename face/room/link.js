/** The room's requests to the relay. */

import { address, reconnect } from "../ui/relay.js";
import { room } from "./state.js";

const PATIENCE_MS = 4000;
const RETRY_MS = 500;
const SESSION_OVER = 409;

/** Says whether the relay took it. @param {string} route @param {BodyInit} body */
export async function send(route, body, fields = {}) {
  const { session } = room;
  if (!session) return false;
  try {
    const answer = await fetch(address(`room/${route}`, { session, ...fields }), {
      method: "POST",
      headers: { "Content-Type": typeof body === "string" ? "application/json" : "application/octet-stream" },
      body,
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    // Read even when empty, so that the browser can let go of the request.
    const said = await answer.text();
    if (answer.status === SESSION_OVER && session === room.session) reconnect();
    else if (!answer.ok) console.warn(`The relay refused room/${route}:`, said);
    return answer.ok;
  } catch (error) {
    console.debug("The relay did not answer:", error);
    return false;
  }
}

/** Gives a function that brings the relay up to date: one request at a time, until the newest value has arrived.
 * @param {string} route @param {() => object | null} current */
export function reporter(route, current) {
  let told = "";
  let isBusy = false;
  return async () => {
    if (!room.session) told = "";
    if (isBusy) return;
    isBusy = true;
    for (let value = current(); value && room.session; value = current()) {
      const body = JSON.stringify(value);
      const news = room.session + body;
      if (news === told) break;
      told = (await send(route, body)) ? news : "";
      if (!told) await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
    isBusy = false;
  };
}
