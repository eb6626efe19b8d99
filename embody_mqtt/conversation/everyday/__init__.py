"""The sentences that are answered at once, with no agent."""
