lines:
  agent_unknown: "Es gibt keinen Agenten namens {name}."
  agent_takes_none: "{name} nimmt keine Anfragen an."
  agent_too_old: "Ich kann {name} erst fragen, wenn {detail} aktualisiert ist."
  agents_able: "Du kannst {names} fragen."
  agents_none: "Gerade nimmt kein Agent Anfragen an."
  agents_or: "{names} oder {last}"
