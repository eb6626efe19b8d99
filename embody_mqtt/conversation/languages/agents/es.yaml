lines:
  agent_unknown: "No hay ningún agente que se llame {name}."
  agent_takes_none: "{name} no acepta peticiones."
  agent_too_old: "No puedo preguntar a {name} hasta que se actualice {detail}."
  agents_able: "Puedes preguntar a {names}."
  agents_none: "Ahora mismo ningún agente acepta peticiones."
  agents_or: "{names} o a {last}"
