"""The Assist pipeline, which Home Assistant's settings call a voice assistant."""

from functools import partial
from typing import Any

from embody_mqtt.config import Config
from embody_mqtt.install.home_assistant_admin import Admin
from embody_mqtt.install.home_assistant_record import Job, Pipeline
from embody_mqtt.install.home_assistant_service import WyomingEntry, engines_of
from embody_mqtt.install.steps import InstallError

Fields = dict[str, Any]

_API = "assist_pipeline/pipeline"
_ANY_LANGUAGE = "*"
# A language or a voice makes sense only with its engine, so each group changes as one.
_GROUPS = (
    ("name",),
    ("language",),
    ("conversation_engine", "conversation_language"),
    ("stt_engine", "stt_language"),
    ("tts_engine", "tts_language", "tts_voice"),
)


def plan_pipeline(job: Job, config: Config, entry: WyomingEntry) -> None:
    name = config.persona.name
    if entry.will_change:
        # Its engines are known only after the service's step.
        verb = "Update" if _made(job) else "Add"
    else:
        wanted = _wanted(job.admin, config, entry)
        if not wanted["conversation_engine"]:
            job.leave(
                "The persona's conversation agent is disabled in Home Assistant, so Assist cannot use it."
            )
            return
        found = _made(job)
        if _updated(job, found, wanted) == found if found else _is_in_use(job.admin, wanted):
            return
        verb = "Update" if found else "Add"
    job.step(f"{verb} the Assist pipeline {name}", partial(_save, job, config, entry))
    if verb == "Add":
        job.leave(f"Pick {name} as the assistant of each satellite, or under Settings > Voice assistants.")


def plan_no_pipeline(job: Job) -> None:
    """Raises InstallError, before anything is removed, if a pipeline that stays would lose an engine."""
    removed = _plan_removal(job)
    service, made = job.record.service, job.record.pipeline
    ours = set(engines_of(job.admin, service.entry_id).values()) if service else set()
    engines = ours or (_engines(made.fields) if made else set())
    for each in _pipelines(job.admin):
        if each["id"] == removed or not engines & _engines(each):
            continue
        if ours:
            raise InstallError(
                f"the Assist pipeline {each['name']} uses the persona, and would stop working. Under"
                " Settings > Voice assistants, delete it or give it only other engines, then repeat this"
            )
        # The user's own service stays, but the setting that opens its port may be one that we restore.
        job.note(f"The Assist pipeline {each['name']} works only while wyoming.enabled is on.")


def _engines(fields: Fields) -> set[str]:
    return {value for key, value in fields.items() if key.endswith("_engine") and value}


def _plan_removal(job: Job) -> str | None:
    """Returns the id of the pipeline that goes."""
    if not (made := job.record.pipeline) or not (found := _made(job)):
        return None
    if any(found.get(key) != value for key, value in made.fields.items() if key.endswith("_engine")):
        job.note(f"The Assist pipeline {found['name']} stays, since you gave it other engines.")
        return None
    listed = job.admin.ask(f"{_API}/list")
    if listed["preferred_pipeline"] == made.id:
        # Home Assistant does not remove the preferred one.
        other = next((each for each in listed["pipelines"] if each["id"] != made.id), None)
        if not other:
            job.note(f"The Assist pipeline {found['name']} stays, since Home Assistant has no other.")
            return None
        prefer = partial(job.admin.ask, f"{_API}/set_preferred", pipeline_id=other["id"])
        job.step(f"Prefer the Assist pipeline {other['name']}", prefer)
    remove = partial(job.admin.ask, f"{_API}/delete", pipeline_id=made.id)
    job.step(f"Remove the Assist pipeline {found['name']}", remove)
    return made.id


def _save(job: Job, config: Config, entry: WyomingEntry) -> None:
    wanted = _wanted(job.admin, config, entry)
    if not wanted["conversation_engine"]:
        raise InstallError("Home Assistant has not loaded the Wyoming service; its log says why")
    if found := _made(job):
        fields = _updated(job, found, wanted)
        job.admin.ask(f"{_API}/update", pipeline_id=fields.pop("id"), **fields)
        job.record.pipeline = Pipeline(id=found["id"], fields=wanted)
    elif not _is_in_use(job.admin, wanted):
        # Home Assistant answers its own sentences first, as it does for every other agent.
        rest = {"wake_word_entity": None, "wake_word_id": None, "prefer_local_intents": True}
        job.record.pipeline = Pipeline(
            id=job.admin.ask(f"{_API}/create", **wanted, **rest)["id"], fields=wanted
        )


def _wanted(admin: Admin, config: Config, entry: WyomingEntry) -> Fields:
    assert entry.id
    engines, language = engines_of(admin, entry.id), config.voice.language
    # Assist lists languages without a region, and each engine has its own spelling of ours.
    fields: Fields = {"name": config.persona.name, "language": language.replace("_", "-").split("-")[0]}
    for platform in ("conversation", "stt", "tts"):
        engine = engines.get(platform)
        fields[f"{platform}_engine"] = engine
        fields[f"{platform}_language"] = engine and _language_of(admin, platform, engine, language)
    return fields | {"tts_voice": None}


def _language_of(admin: Admin, platform: str, engine: str, language: str) -> str:
    if platform == "conversation":
        listed = {
            each["id"]: each for each in admin.ask("conversation/agent/list", language=language)["agents"]
        }
    else:
        providers = admin.ask(f"{platform}/engine/list", language=language)["providers"]
        listed = {each["engine_id"]: each for each in providers}
    # An engine is not listed while its service is away.
    matches = listed.get(engine, {}).get("supported_languages") or [language]
    return _ANY_LANGUAGE if matches == _ANY_LANGUAGE else str(matches[0])


def _updated(job: Job, found: Fields, wanted: Fields) -> Fields:
    """Takes from `wanted` only what the user has left as we made it."""
    assert job.record.pipeline
    made = job.record.pipeline.fields
    ours = [key for group in _GROUPS if all(found[key] == made.get(key) for key in group) for key in group]
    return {
        key: value for key, value in found.items() if value is not None or key != "acknowledge_media_id"
    } | {key: wanted[key] for key in ours}


def _pipelines(admin: Admin) -> list[Fields]:
    # Home Assistant loads Assist along with its first Wyoming service.
    return list(admin.ask(f"{_API}/list")["pipelines"]) if admin.has("assist_pipeline") else []


def _made(job: Job) -> Fields | None:
    made = job.record.pipeline
    return next((each for each in _pipelines(job.admin) if each["id"] == made.id), None) if made else None


def _is_in_use(admin: Admin, wanted: Fields) -> bool:
    """Whether the user already has a pipeline with this agent."""
    return any(each["conversation_engine"] == wanted["conversation_engine"] for each in _pipelines(admin))
