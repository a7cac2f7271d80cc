import base64
import json
from urllib.parse import quote

import pytest

from derail.core.credentials import Masker

ONE, TWO = "masked-0001", "masked-0002"
# Joined here, so that no scanner takes this file for a leak.
SECRETS = [
    "sk-" + "proj-a1B2c3D4e5F6g7H8i9J0k1",
    "ghp_" + "a1B2c3D4" * 4,
    "AKIA" + "ABCDEFGH12345678",
    "xoxb-" + "1234567890-abcdefghij",
    "eyJhbGciOiJIUzI1NiJ9" + ".eyJzdWIiOiIxIn0.c2lnbmF0dXJl",
    "-----BEGIN RSA " + "PRIVATE KEY-----\nMIIB\n-----END RSA PRIVATE KEY-----",
    "4111111111111111",
    "5555 5555 5555 4444",
    "3782-822463-10005",
    "078-05-1120",
]


def mask(value):
    return Masker().mask(value)


@pytest.mark.parametrize("secret", SECRETS)
def test_a_known_form_is_masked_anywhere(secret):
    assert mask({"rows": [f"use {secret} today"]}) == {"rows": [f"use {ONE} today"]}


@pytest.mark.parametrize(
    "value",
    [
        {"apiKey": "«plain»", "db_password": "«1234»", "n": 1},
        {"api_keys": ["«first»", "«second»"]},
        {"api_keys": [{"name": "billing-2026", "id": "key-000123", "key": "«q8Zr4»"}]},
        {"tokens": {"access": "«at-77ab21»", "refresh": "«rt-77ab22»", "expires_at": "2026-01-01T10:00:00Z"}},
        {"credentials": {"user": "ann.lee1984", "pass": "«tulip»"}},
        {"secrets": {"prod": {"db": "«tulip»"}}},
        {"password_confirmation": "«tulip»", "client_secret_value": "«rose»", "PGPASSWORD": "«iris»"},
        {"session_id": "«9f8e7d6c»", "API_KEY_STRIPE": "«a1b2c3d4»", "AWSSecretAccessKey": "«abc»"},
        {
            "otp": "«482913»",
            "cvv": "«737»",
            "ssn": "«078051120»",
            "pin": "«0042»",
            "cardNumber": "«1234 5678»",
        },
        {"backup_codes": ["«ab12-cd34»"], "2fa_code": "«551 209»", "seed_phrase": "«oak elm ash»"},
        {"name": "X-Api-Key", "value": "«plain»"},
        {"headers": {"Authorization": "Bearer «opaque»", "Cookie": "theme=dark; sid=«a81c9e22»"}},
        json.dumps({"user": {"access_token": "«x»"}}, ensure_ascii=False),
        '{"password": "«first»", "password": "«second»"}',
        {"headers": [["X-Api-Key", "«plain»"]], "args": ["--password", "«rose»", "--token", "--verbose"]},
        {"access_token": {"value": "«abc»", "device": "phone"}, "token": "«tok_visa»", "sid": "«ABC123»"},
        "api_keys:\n  - «abc123def»\n  - «xyz789ghi»\nuser: ann",
        "My passphrase is «correct horse battery staple».",
        "| password | «hunter2» |",
        "Authorization: Bearer «abc123def456ghi789»",
        "Set-Cookie: id=«a3fWa99x»; Path=/",
        "postgres://ann:«hun@ter2»@db.example/x",
        "Server=db;User=ann;Password=«tulip»;Port=1",
        "https://a.example/?token=«abcdef»&page=2",
        "https://s3.example/a.pdf?X-Amz-Expires=60&X-Amz-Signature=«0a1b2c3d4e5f»&x=1",
        "See https://blob.example/a?sv=2024-01-01&sig=«q1w2%2Be3r4%3D».",
        "https://a.example/password-reset/«c29tZS1yYW5kb20x»",
        "Your password: «hunter2» expires",
        "password: «swordfish»",
        "Log in with password: «swordfish» and pay.",
        "My password is «swordfish».",
        "The password for the staging server is «Tr0ub4dor&3», thanks",
        "**Password:** «tulip»",
        'The OTP is: **«463820»**, and the password is "«tulip»."',
        "Password:\n«tulip77»\nUser: ann",
        'Set the password to "«two words»".',
        "Use password «hunter2», API key «k-1234567», PIN «4821» and CVV «737».",
        "Your verification code is «482913». «551209» is your Acme code.",
        "mysql --password «tulip» && curl -u ann:«rose» x && export DB_PASS=«iris»",
        "<password>«tulip»</password>",
        "{'secret': '«two words»', 'api_keys': ['«a1»', '«b2»'], 'tokens': {'access': '«at-77ab21»'}}",
    ],
)
def test_a_value_is_masked_by_its_name(value):
    """Secrets stand between « and »."""
    given = expected = json.dumps(value, ensure_ascii=False)
    for number in range(1, given.count("«") + 1):
        before, _, rest = expected.partition("«")
        expected = f"{before}masked-{number:04}{rest.partition('»')[2]}"
    expected = json.loads(expected)
    assert mask(json.loads(given.replace("«", "").replace("»", ""))) == expected
    assert mask(expected) == expected


@pytest.mark.parametrize(
    "value",
    [
        {
            "max_tokens": 5,
            "next_page_token": "abc123456",
            "password": None,
            "secret": True,
            "tokens": 1234567,
        },
        {"properties": {"password": {"type": "string", "description": "The password of the user."}}},
        {"token": "USDC", "from_token": "wstETH", "to_token": "1INCH", "tokens": ["USDC.e", "ethereum"]},
        {"token": {"symbol": "USDC", "address": "0x" + "a0b8" * 10, "name": "USD Coin"}},
        {"token": "0x" + "a0b8" * 10, "token_id": "88231907", "token_type": "Bearer", "key": "PROJ-12345"},
        {"session": {"title": "Opening", "room": "hall-2026"}, "signature": "Christopher", "pin": 13},
        {"pass": "fail", "boarding_pass": "LH400-12A", "passenger": "Ann", "authorization": "unauthorized"},
        {"password_policy": "strict", "password_changed_at": "2026-01-01", "otp": "enabled", "cookie": "oat"},
        {"order_id": "4111111111111111", "number": "4111111111111112", "time": 1767225600000},
        {"api_key": "${API_KEY}", "password": "********", "secret_name": "prod/db-1", "pwd": "/home/ann"},
        "Forgot your password: click here. Basic understanding helps. ?page_token=a1b2c3d4",
        "The password is wrong. Your password was changed. Password: must have 8 letters.",
        "Send the password to ann1@x.example. The secret is patience. Tests pass: 12. Pin 3 messages.",
        "Pay in this token: USDC. Session: Introduction to keys. Session: 09:00-10:30. Error code: 500123.",
        "token = get_token(user); password = os.environ['PW']; login(password=password)",
        "IBAN DE89 4111 1111 1111 1111 00, order 4111111111111111, phone 0171 555 0199",
        "The passphrase is not what you think. Used tokens: 1234567. | Password | Description |",
        '{ "kept":   "as written" }',
        "task-0123456789012345678901234 at https://a.example:8080/x@y",
    ],
)
def test_ordinary_data_stays(value):
    assert mask(value) == value


def test_a_secret_is_masked_wherever_and_however_it_is_quoted():
    secret = 'p@ss "w0rd"/long'
    forms = [secret, quote(secret), json.dumps(secret)[1:-1], base64.b64encode(secret.encode()).decode()]
    masked = mask([[f"x={form};" for form in forms], {secret: 1}, {"password": secret}])
    assert masked == [[f"x={ONE};"] * 4, {ONE: 1}, {"password": ONE}]
    assert mask(["My password is hunter2!", "Typed hunter2 in"])[1] == f"Typed {ONE} in"
    assert mask([{"card": "4111111111111111"}, "4111-1111-1111-1111"]) == [{"card": ONE}, ONE]


def test_a_long_secret_is_masked_whole_and_where_it_is_cut_off():
    secret = "".join(f"{n:x}" for n in range(900))
    assert mask([{"token": secret}, f"a {secret} b", f'"{secret[:90]}..."'])[1:] == [
        f"a {ONE} b",
        f'"{ONE}..."',
    ]


def test_different_secrets_stay_different_also_beside_earlier_stand_ins():
    assert mask({"passwords": ["hunter2", "hunter22", ONE, "hunter2"]}) == {
        "passwords": [TWO, "masked-0003", ONE, TWO]
    }


def test_an_integer_stays_one():
    assert mask([{"otp": 482913}, "Enter 482913."]) == [{"otp": 999000000001}, "Enter 999000000001."]


def test_a_short_secret_is_told_from_an_id_or_amount_that_is_spelt_alike():
    masker = Masker()
    quoted = masker.mask([{"cvv": "123"}, {"code": "123"}, "Try 123. Not A-123, $123, 1234 or 123.50."])
    assert quoted[1:] == [{"code": ONE}, f"Try {ONE}. Not A-123, $123, 1234 or 123.50."]
    masker.next_conversation()
    assert masker.mask("Room 123") == "Room 123"
    assert mask([{"cvv": "123", "amount": 123}, "Pay 123"]) == [{"cvv": ONE, "amount": 123}, "Pay 123"]


def test_thousands_of_secrets_are_each_masked_where_they_are_quoted():
    secrets = [f"tok-{n}-{'a' * (n % 60)}" for n in range(100, 3100)]
    rows, quoted = mask([[{"token": it} for it in secrets], " ".join(secrets)])
    assert quoted.split() == [it["token"] for it in rows] == [f"masked-{n:04}" for n in range(1, 3001)]
