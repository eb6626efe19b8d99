lines:
  agent_unknown: "{name} 에이전트를 찾을 수 없어요."
  agent_takes_none: "{name} 에이전트는 요청을 받지 않아요."
  agent_too_old: "{detail} 에이전트를 업데이트해야 {name}에게 물어볼 수 있어요."
  agents_able: "{names}에게 물어볼 수 있어요."
  agents_none: "지금은 요청을 받는 에이전트가 없어요."
  agents_or: "{names} 또는 {last}"
