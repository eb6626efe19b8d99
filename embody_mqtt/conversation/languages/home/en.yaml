lines:
  home_unconfirmed: "Home Assistant did not confirm that. It may still happen."
  home_failed: "Home Assistant could not do that."
