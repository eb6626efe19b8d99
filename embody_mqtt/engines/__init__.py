"""The speech models and services. A process loads each once, for all its rooms."""
