lines:
  not_taken: "Désolé, je ne peux pas faire ça."
  step_failed: "Désolé, quelque chose n'a pas fonctionné."
