"""Lays a command's options over the configuration."""

from embody_mqtt.config import Config


def with_options(config: Config, **options: object) -> Config:
    """`face__port=1` sets `face.port`. None leaves a key as it is."""
    for name, value in options.items():
        if value is not None:
            section, key = name.split("__")
            config = config.model_copy(
                update={section: getattr(config, section).model_copy(update={key: value})}
            )
    return config


def with_brain(config: Config, name: str | None) -> Config:
    """The model, address and key in the file belong to the file's brain, and stay behind."""
    if name and config.brain.name not in (None, name.lower()):
        unset = config.brain.model_copy(update=dict.fromkeys(("model", "base_url", "api_key")))
        config = config.model_copy(update={"brain": unset})
    return with_options(config, brain__name=name and name.lower())


def with_stt(config: Config, engine: str | None) -> Config:
    if not engine:
        return config
    from embody_mqtt.engines.stt import with_engine

    return with_engine(config, engine)
