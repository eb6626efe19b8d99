"""Every default model and voice."""

_MODELS: dict[tuple[str, str], str] = {
    ("chat", "groq"): "openai/gpt-oss-20b",
    ("chat", "gemini-api"): "gemini-flash-latest",
    ("chat", "ollama"): "llama3.2",
}


def default_model(kind: str, service: str) -> str | None:
    """None where no lasting default exists, so that the user has to name a model."""
    return _MODELS.get((kind, service))
