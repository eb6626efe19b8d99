"""`embody chat`: a conversation in the terminal, over the same contract as any body."""
