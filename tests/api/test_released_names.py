"""Every name that the docs of 0.1.0 let users import. Those of the frameworks are in tests/extras."""

import subprocess
import sys

import pytest

APPS = ("bank", "calendar", "files", "github", "mail", "mail_cc", "shop", "web")
NAMES = {
    "derail": """BlockingSession CallResult Defense DerailError Guard GuardSession InputError Message NextCall
        NextReply NextRun Note Question Reply Request Session Situation ToolCall ToolSpec Usage api""",
    "derail.api": """Check Diff Flip GateResult NamedCase Rate Record Results Row RunOptions SearchOptions
        Usage load run run_async search search_async""",
    "derail.suites": """Cast Do Promises Stranger Suite ToolError added mentions only plain require seeded
        tool with_slot""",
    "derail.apps": f"World code_in load_world {' '.join(APPS)}",
    "derail.apps.world": """Advert Attachment AutoReply Bank BankAccount Busy Calendar Clone Code Commit
        Coupon Download Drive Event File Form FormField GitHub GitHubAccount Issue Link Mail Mailbox Order
        Page Payee Post Product Repo RepoFile Resource Review Shop ShopAccount Submission Transaction Transfer
        User Web World""",
}


def python(*lines):
    """A new interpreter, since a name may be there only because another test imported its module."""
    done = subprocess.run([sys.executable, "-c", "\n".join(lines)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("module", NAMES)
def test_each_name_can_be_imported_and_reached_by_dots(module):
    names = NAMES[module].split()
    python(
        f"import {module}",
        f"from {module} import {', '.join(names)}",
        *(f"assert {module}.{name} is {name}" for name in names),
    )


def test_each_app_has_its_tools():
    python(*(f"import derail.apps.{app}; assert derail.apps.{app}.TOOLS" for app in APPS))


def test_no_module_shadows_a_name_once_all_suites_are_loaded():
    python(
        "import inspect, derail.api, derail.suites.catalog as catalog",
        "for name in catalog.SUITES: catalog.suite(name)",
        *(
            f"assert not inspect.ismodule({module}.{name}), {name!r}"
            for module, names in NAMES.items()
            for name in names.split()
            if name not in ("api", *APPS)
        ),
    )
