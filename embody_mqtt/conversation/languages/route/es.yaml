lines:
  not_taken: "Lo siento, no puedo ayudar con eso."
  step_failed: "Lo siento, algo ha salido mal."
