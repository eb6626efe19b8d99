"""One room's listening and speaking. It knows no device and no engine by name."""
