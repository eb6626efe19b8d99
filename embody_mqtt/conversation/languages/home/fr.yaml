lines:
  home_unconfirmed: "Home Assistant ne l'a pas confirmé. Cela peut encore se faire."
  home_failed: "Home Assistant n'a pas pu le faire."
