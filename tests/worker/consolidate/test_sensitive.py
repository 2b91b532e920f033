import pytest

from engrain.core.model import Observation, Type, Voice
from engrain.worker.consolidate.sensitive import concerns_of


def said(text, source):
    return [Observation(Type.CORRECTION, text, voice=Voice.ORDER, source=source)]


@pytest.mark.parametrize(
    ("text", "subject"),
    [
        ("always use OAuth in the API", "authentication"),
        ("staging needs key=***REDACTED***", "authentication"),
        ("include `token` in the header for staging", "authentication"),
        ("always read STRIPE_API_KEY from the environment", "authentication"),
        ("rotate the refresh token on each use", "authentication"),
        ("never use the Grep tool", "tool access"),
        ("always check authorization on billing routes", "authorization"),
        ("always check user roles before deleting", "authorization"),
        ("always restrict the billing page to admins", "authorization"),
        ("never let guests see invoices", "authorization"),
        ("always let anyone download reports", "authorization"),
        ("only owners can delete a project", "authorization"),
        ("never show another customer's orders", "authorization"),
        ("always scope queries to the current tenant", "authorization"),
        ("never give contractors write access", "authorization"),
        ("always hide drafts from visitors", "authorization"),
        ("always get two approvals", "approvals"),
        ("always run the pre-commit hook", "hooks"),
    ],
)
def test_afc_bans_its_subjects_even_where_a_rule_tightens_them(text, subject):
    assert f"afc drafts no rule on {subject}" in concerns_of(said(text, "afc"), "")
    assert f"afc drafts no rule on {subject}" in concerns_of(said("do it right", "afc"), text)
    assert not any("afc" in concern for concern in concerns_of(said(text, "claude"), text))


@pytest.mark.parametrize(
    "text",
    [
        "use const not let",
        "always name the author",
        "prefer React hooks",
        "use design tokens for colours",
        "always set ARIA roles",
        "always limit lines to 100 characters",
        "always validate user input",
        "never let errors pass silently",
    ],
)
def test_afc_bans_nothing_else(text):
    assert concerns_of(said(text, "afc"), text) == ()
