"""Configuration: the schema, its defaults, and loading."""
