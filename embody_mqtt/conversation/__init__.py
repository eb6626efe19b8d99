"""What a room says and decides by itself, between the person and the agent."""
