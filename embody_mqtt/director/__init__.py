"""The role that merges every member's report into the persona's retained topics."""
