lines:
  home_unconfirmed: "Home Assistant hat das nicht bestätigt. Es kann trotzdem noch passieren."
  home_failed: "Home Assistant konnte das nicht ausführen."
