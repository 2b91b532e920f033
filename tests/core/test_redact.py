import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engrain.core.redact import REDACTED, is_redacted, redact
from engrain.core.scrub import redact_diff
from support.samples import labelled
from support.secrets import planted_secrets

HARMLESS = [
    "git show 9fceb02d0ae598e95dc970b74767f19372d61af8",
    "session 3f2504e0-4f89-11d3-9a0c-0305e82c3301 ended",
    "/home/dev/code/shop/src/components/CheckoutSummaryPanel2.test.tsx",
    "src/main/java/com/example/OAuth2AuthorizationServerConfiguration.java",
    "/var/folders/zz/zyxvpxvq6csfxvn_n0000000000000/T/tmpAb3dE9xQ",
    "db/migrate/20260315120000_AddIndexToOrdersV2.rb",
    "git push -u origin feature/SHOP-2291-fix-IE11-rounding",
    "export API_TOKEN=$API_TOKEN DB_PASSWORD=${DB_PASSWORD}",
    'curl -H "Authorization: Bearer $TOKEN" -u "$USER:$PASS" localhost',
    "token: ${{ secrets.DEPLOY_TOKEN }}",
    'password = os.environ["DB_PASSWORD"]',
    "def login(password: str, token: str | None)",
    "TOKEN_FILE=/run/secrets/token max_tokens=4096",
    "The token is expired, so refresh the key first.",
    "The password is stored as a hash. The password is required.",
    "SyntaxError: Unexpected token: punc",
    "Use the --password flag, or --token <token>.",
    "primary_key=True, sort key: created_at",
    "mkdir -p build && docker run -p 8080:80 -u 1000:1000 shop",
    "mysql -u root -p shop",
    "ssh://git@example.com:22/shop.git http://localhost:3000/@me",
    "npm install scikit-learn task-runner-with-a-long-name",
    "PWD=/home/dev/shop",
    "--- PASS: TestParse2 (0.00s)",
    "token=***REDACTED***",
    "The token is base64-encoded. Use the design token gray-500-alpha for borders.",
    "Build with --secret id=npm,src=.npmrc and set password_encryption = scram-sha-256",
    "Always call fetch with credentials: 'include'.",
    "Set `id-token: write` in the release workflow, and secrets: inherit.",
    'Pass credentials: "same-origin" and token_type="bearer".',
    "Give the token: read:packages",
    "Declare password: SecretStr, and apiKey: string;",
    "Hash each password: argon2id.",
    "Sign with key: RS256, and keep the secret in 1Password.",
    "password = form.password",
    "Use `password: ${DB_PASSWORD}` or api_key=OPENAI_API_KEY.",
    "OPENAI_API_KEY=sk-... GITHUB_TOKEN=ghp_xxxx DB_PASSWORD=<your password>",
    "UPDATE users SET password = :password WHERE token = ?",
    "The password is mandatory. Password: required.",
    "| Token | Meaning |\n|---|---|\n| `--color-primary` | 200k |",
    "| API_KEY | The key for the service |",
    "Set DB_PASSWORD before the tests run.",
    'redact(["password", "email"])',
    "- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef:\n      name: db",
    'echo "$TOKEN" | docker login --password-stdin',
    "Mark the password `autocomplete` attribute.",
    'gh secret set FOO --body "$FOO" && gh pr create --body Ready',
    "openssl req -key server.pem && curl -k localhost",
]


@pytest.mark.parametrize("kind", planted_secrets())
def test_a_secret_is_removed_once(kind):
    for seed in range(10):
        text, secret = planted_secrets(seed)[kind]
        cleaned = redact(f"first {text}")
        assert secret not in cleaned
        assert cleaned.startswith("first ")
        assert is_redacted(cleaned)
        assert redact(cleaned) == cleaned


def test_what_surrounds_a_secret_stays():
    text, _ = planted_secrets()["url credentials"]
    assert redact(text) == f"git clone https://dev:{REDACTED}@git.example.com/shop.git"
    text, _ = planted_secrets()["json field"]
    assert redact(text) == f'{{"client_secret": "{REDACTED}"}}'


def test_a_name_may_follow_its_value():
    assert redact("- value: plum42tree\n  name: DB_PASSWORD") == f"- value: {REDACTED}\n  name: DB_PASSWORD"


@pytest.mark.parametrize("kind", planted_secrets())
def test_both_sides_of_a_diff_lose_their_secret(kind):
    (old, was), (new, now) = planted_secrets(0)[kind], planted_secrets(1)[kind]
    pairs = zip(old.split("\n"), new.split("\n"), strict=True)
    diff = "\n".join(f" {a}" if a == b else f"-{a}\n\\ No newline at end of file\n+{b}" for a, b in pairs)
    cleaned = redact_diff(diff)
    assert (was in cleaned, now in cleaned) == (False, False)
    assert [line[0] for line in cleaned.split("\n")] == [line[0] for line in diff.split("\n")]


@pytest.mark.parametrize("text", HARMLESS)
def test_text_without_a_secret_is_untouched(text):
    assert redact(text) == text


def test_ordinary_observations_are_untouched():
    texts = [text for row in labelled("grouping") for text in row.values() if text]
    assert [text for text in texts if redact(text) != text] == []


PIECES = [text for text, _ in planted_secrets().values()] + HARMLESS + [" ", "\n", '"', "=", ": ", "é"]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=4).map(" ".join))
def test_redacting_again_changes_nothing(text):
    assert redact(redact(text)) == redact(text)
