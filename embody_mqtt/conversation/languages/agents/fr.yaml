lines:
  agent_unknown: "Aucun agent ne s'appelle {name}."
  agent_takes_none: "{name} n'accepte pas de demandes."
  agent_too_old: "Je ne peux pas interroger {name} avant la mise à jour de {detail}."
  agents_able: "Vous pouvez demander à {names}."
  agents_none: "Aucun agent n'accepte de demandes pour le moment."
  agents_or: "{names} ou à {last}"
