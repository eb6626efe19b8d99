"""The wire contract: topics, messages and limits. No I/O."""
