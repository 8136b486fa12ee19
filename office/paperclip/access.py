"""Who we are on a server, its companies, and its own settings."""

from office.base.errors import OfficeError
from office.paperclip.client import Paperclip, part
from office.paperclip.models import Company, Me

# A campaign's throwaway companies start with this. They are nobody's choice for a project.
TRIAL_PREFIX = "Trial of office "
_SETTINGS = "/instance/settings/experimental"


def me(api: Paperclip) -> Me:
    return api.get("/cli-auth/me", into=Me)


def version(api: Paperclip) -> str | None:
    found: str | None = api.get("/health").get("version")
    return found


def list_companies(api: Paperclip) -> list[Company]:
    found = api.get("/companies", into=list[Company])
    return [each for each in found if each.status != "archived" and not each.name.startswith(TRIAL_PREFIX)]


def create_company(api: Paperclip, name: str) -> Company:
    return api.post("/companies", {"name": name}, into=Company)


def isolation_switch(api: Paperclip) -> bool:
    """While this is off, Paperclip ignores every project's policy and runs agents in the main checkout."""
    return bool(api.get(_SETTINGS).get("enableIsolatedWorkspaces"))


def turn_isolation_on(api: Paperclip) -> None:
    api.patch(_SETTINGS, {"enableIsolatedWorkspaces": True})


def sees_folder(api: Paperclip, company_id: str, path: str) -> bool | None:
    """Whether the server's own process finds this folder. None: this user may not ask. Nothing is run."""
    route = f"/companies/{part(company_id)}/adapters/process/test-environment"
    try:
        checks = api.post(route, {"adapterConfig": {"cwd": path}})["checks"]
    except OfficeError as error:
        if error.code == "unreachable":
            raise
        return None
    return any(check["code"] == "process_cwd_valid" for check in checks)
