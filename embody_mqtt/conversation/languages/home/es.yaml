lines:
  home_unconfirmed: "Home Assistant no lo ha confirmado. Puede que aún se haga."
  home_failed: "Home Assistant no ha podido hacerlo."
