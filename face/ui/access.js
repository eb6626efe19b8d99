/** Whether this screen may send commands just now. Its listeners run before those of any part that asks. */

import { params } from "./page.js";
import { on } from "./relay.js";

export const access = { viewOnly: true, mayApprove: false, mayControl: false };

on("settings", (settings) => {
  access.viewOnly = settings.view_only || params.get("view") === "1";
  access.mayApprove = settings.may_approve;
});

on("moment", ({ state }) => {
  access.mayControl = !access.viewOnly && state !== "lost";
});
