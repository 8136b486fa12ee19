"""Which reviewer reads a change, and on which model."""

from pathlib import Path
from typing import Any, NamedTuple

from office.agents.extras import granted
from office.agents.membership import membership, team
from office.agents.roles import REVIEWER, load_role
from office.agents.team import harness_of, model_of, thinking_of
from office.base.environment import picked, shell_environment
from office.base.errors import OfficeError
from office.config.settings import Price
from office.context import Office
from office.harnesses import registry, user_files
from office.harnesses.environment import is_login_variable
from office.harnesses.harness import Endpoint, Harness, Model
from office.harnesses.logins import user_environment
from office.runtime import programs

_OWN_VARIABLES = ("OCR_LLM_URL", "OCR_LLM_TOKEN", "OCR_LLM_MODEL")
# What ocr's settings say about its model. The rest, such as telemetry and MCP servers, stays behind.
_MODEL_SETTINGS = ("provider", "model", "providers", "custom_providers", "llm", "language")


class OcrModel(NamedTuple):
    name: str
    env: dict[str, str]
    config: dict[str, Any] | None = None
    provider: str = ""
    price: Price | None = None

    @property
    def reviewer(self) -> str:
        return f"ocr on {self.name}" if self.name else "ocr"


class RoleModel(NamedTuple):
    harness: Harness
    model: Model
    extensions: list[str]
    thinking: str

    @property
    def reviewer(self) -> str:
        return f"the reviewer role on {self.model.name} ({self.harness.title})"


def choose(office: Office) -> OcrModel | RoleModel:
    """Raises `no-model` when the user has none. A model that ocr cannot call is read by the role."""
    by_ocr = office.config.gate.reviewer == "ocr" and programs.installed("ocr")
    if by_ocr and (own := _own_ocr_model()):
        return own
    role = role_model(office)
    if by_ocr and (endpoint := role.harness.endpoint(model := role.model)):
        return OcrModel(model.name, _variables(endpoint, model), provider=model.provider, price=model.price)
    return role


def role_model(office: Office) -> RoleModel:
    harness, name, thinking = _agents_model(office)
    extensions = granted(harness, load_role(office.folder, REVIEWER)).extensions
    if not harness.installed() or not harness.models(extensions):
        raise OfficeError(
            "no-model", "There is no model to review with.", "Sign in with `office agent login`."
        )
    return RoleModel(harness, registry.require_model(harness, name, extensions), extensions, thinking)


def _agents_model(office: Office) -> tuple[Harness, str | None, str]:
    """That of an agent with the reviewer role, else the default agent's, else the user's usual one."""
    agents = team(office)
    reviewers = [agent for agent in agents if (member := membership(agent)) and member.role == REVIEWER]
    usual = [agent for agent in agents if agent.name.casefold() == office.config.default_agent.casefold()]
    for agent in (*reviewers, *usual):
        if membership(agent) and (harness := harness_of(agent)) and model_of(agent):
            return harness, model_of(agent), thinking_of(agent) if agent in reviewers else ""
    return registry.preferred_harness(), None, ""


def _own_ocr_model() -> OcrModel | None:
    """What the user has set up for ocr itself."""
    shell = shell_environment()
    if all(shell.get(name) for name in _OWN_VARIABLES):
        names = (name for name in shell if name.startswith(("OCR_LLM_", "OCR_USE_ANTHROPIC")))
        return OcrModel(shell["OCR_LLM_MODEL"], picked(names))
    settings = user_files.read_settings(Path.home() / ".opencodereview" / "config.json")
    llm = user_files.table_in(settings, "llm")
    if not settings.get("provider") and not llm.get("url"):
        return None
    keys = {name: value for name, value in user_environment().items() if is_login_variable(name)}
    config = {name: settings[name] for name in _MODEL_SETTINGS if name in settings}
    name = str(settings.get("model") or llm.get("model") or "")
    return OcrModel(name, keys, config, str(settings.get("provider") or ""))


def _variables(endpoint: Endpoint, model: Model) -> dict[str, str]:
    header = "authorization" if endpoint.bearer else "x-api-key"
    openai = "openai-responses" if model.api == "openai-responses" else "openai"
    return {
        "OCR_LLM_URL": endpoint.url,
        "OCR_LLM_TOKEN": endpoint.token,
        "OCR_LLM_MODEL": endpoint.model,
        "OCR_LLM_PROTOCOL": "anthropic" if endpoint.anthropic else openai,
        **({"OCR_LLM_AUTH_HEADER": header} if endpoint.anthropic else {}),
    }
