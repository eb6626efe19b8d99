lines:
  agent_unknown: "There is no agent named {name}."
  agent_takes_none: "{name} takes no requests."
  agent_too_old: "I cannot ask {name} until {detail} is updated."
  agents_able: "You can ask {names}."
  agents_none: "No agent takes requests right now."
  agents_or: "{names} or {last}"
