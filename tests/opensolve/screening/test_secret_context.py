"""Credentials that only their surroundings or their randomness give away. Random ones are made at run time."""

import random
import string

import pytest

from opensolve.text.screening.masking import mask
from opensolve.text.screening.secrets import KINDS, find_secret
from opensolve.text.screening.together import SharedMask

HEX = "0123456789abcdef"


def noise(length, alphabet=string.ascii_letters + string.digits, seed=1):
    return "".join(random.Random(seed).choices(alphabet, k=length))


def assert_hidden(context, value):
    text, masked = context.replace("§", value), context.replace("§", "[secret]")
    assert mask(text) == masked
    assert find_secret(text) in KINDS
    shown = {SharedMask([]).so_far(text[:length]) for length in range(len(text) + 1)}
    assert [each for each in shown if not masked.startswith(each)] == []


SETTINGS = [
    "DB_PASSWORD=§\nDEBUG=1",
    'export SMTP_PASS="§"',
    "db:\n  password: §\n  port: 5432",
    '{"user": "bo", "password": "§"}',
    r"{\"dbPassword\":\"§\"}",
    "<Password>§</Password>",
    '<property name="db.password" value="§"/>',
    "- name: DB_PASSWORD\n  value: §\n",
    "connect(host=h, passwd='§', db=d)",
    "$config['password'] = '§';",
    "'password' => '§',",
    'password: str = "§"',
    "Host=db;Password=§;Port=1",
    "https://acme.io/in?password=§&next=1",
    "postgres://app:§@localhost/app",
    "app:§@tcp(db:3306)/app",
    "tool --password § --verbose",
    "tool --db-password=§ run",
    "mysql -u root -p§ shop",
    "curl -s -u bo:§ https://acme.io",
    "CREATE USER bo IDENTIFIED BY '§';",
    "**Password:** `§`",
    "My password is §.",
    'The password is "§", I think',
    "我的密码是§，怎么改",
    "密码：§",
]
SENTENCES = [
    "the password for my router is § and it fails",
    "I reset the password to §, then left.",
    "log in with password § please",
    "§ is my old password",
    "Would you call § a safe password?",
    'user.setPassword("§");',
    "ftp.login('bo', '§')",
    "os.environ.get('DB_PASSWORD', '§')",
    "creds: admin / §",
    "password = §\n",
    "password: >\n  §\n",
    "echo 'root:§' | sudo chpasswd",
    "Password:\n```\n§\n```",
    "La contraseña es §",
    "Das Passwort für den Server ist §",
    "пароль §",
    "비밀번호는 §입니다",
    "数据库密码§连不上",
]


@pytest.mark.parametrize("context", SETTINGS + SENTENCES)
@pytest.mark.parametrize("value", ["Summer2024!", "hunter2", "P@ssw0rd", "k9#Lm$2v!Qz", "SuperSecret123", noise(20)])
def test_a_password_is_known_by_what_leads_up_to_it(context, value):
    assert_hidden(context, value)


@pytest.mark.parametrize("context", SETTINGS[:13])
def test_a_plain_word_is_a_password_where_only_a_value_can_stand(context):
    assert_hidden(context, "sunflower")


@pytest.mark.parametrize(
    "context",
    [
        *("api_key = '§'", "API_KEY=§", '"accessToken": "§"', "x-api-key: §", "SECRET_KEY_BASE=§", "OPENAI_KEY_2=§"),
        *("Authorization: Bearer §", "-H 'Authorization: Basic §'", '{"Authorization": "Bearer §"}', "Bearer §"),
        *("https://acme.io/a?token=§&b=1", "https://acme.io/a?b=1&key=§", "https://§@git.acme.io/a.git"),
        *("Cookie: lang=en; _app=§; a=1", "sessionid=§;", "https://acme.io/hooks/§", "--api-key § -v"),
        *("My API key is §.", "here is the token I got: §", "我的密钥是§吗", "Мой токен §", "${API_KEY:-§}"),
    ],
)
@pytest.mark.parametrize(
    "value", [noise(32, HEX), noise(24), noise(300), noise(26, string.ascii_lowercase + "0123456789")]
)
def test_a_token_is_known_by_what_leads_up_to_it(context, value):
    assert_hidden(context, value[:60] if "@" in context else value)


@pytest.mark.parametrize(
    "value",
    [
        f"eyJ{noise(17)}.eyJ{noise(40, seed=2)}.{noise(43, seed=3)}",
        f"SG.{noise(22)}.{noise(43, seed=2)}",
        f"shpat_{noise(32, HEX)}",
        f"zz_live_{noise(28)}",
        noise(40),
    ],
)
def test_a_long_random_token_needs_no_name(value):
    assert_hidden("Why is § refused?", value)


def test_few_random_keys_are_taken_for_words_or_placeholders():
    texts = [f"api_key: {noise(32, HEX, seed)}" for seed in range(300)] + [noise(40, seed=seed) for seed in range(300)]
    assert sum(find_secret(text) is None for text in texts) <= 6


@pytest.mark.parametrize(
    ("context", "value"),
    [
        ('passphrase = "§"', "amber otter climbs slowly"),
        ("My password is §, sadly", "sunflower"),
        ("DB_PASSWORD=§", "Ada.Byron1815"),
        ("DB_PASSWORD=§", "Lynx(2020)x"),
        ("password: §", "GreenHeronWades"),
        ("postgres://app:§@db/app", "ab/cd+9Xk2"),
        ("My PIN is §.", "4827"),
        ("JWT_SECRET=§", "moonlightsonata"),
        ("smtp://bo@acme.io:§@mail.acme.io", "at@Home77"),
    ],
)
def test_other_things_that_people_choose_are_found(context, value):
    assert mask(context.replace("§", value)).count("[secret]") == 1
    assert value not in mask(context.replace("§", value))


@pytest.mark.parametrize("context", SETTINGS)
@pytest.mark.parametrize(
    "value",
    ["${DB_PASS}", "$PASSWORD", "{{vault_pw}}", "<password>", "your_password_here", "changeme", "********", "password"],
)
def test_a_placeholder_is_no_password(context, value):
    assert find_secret(context.replace("§", value)) is None


@pytest.mark.parametrize(
    "text",
    [
        *("password = input('Password: ')", "password = request.form['password']", "password: Optional[str] = None"),
        *("password: string;", "login(user, password=password1)", "self.password = new_password", "pwd = hashed\n"),
        *("token = tokenizer.encode(text)", "api_key=settings.API_KEY_V2", "max_tokens=4096", "key=lambda x: x[1]"),
        *("PASSWORD_FILE=/run/secrets/db", "PWD=/home/bo2", "password_hash = sha256(pw)", "PASSWORD_MIN_LENGTH=12"),
        *('"password": "Enter your password"', "'password' => 'required|min:8'", 'type="password" id="pw1"'),
        *("My password is incorrect.", "The password is hashed with SHA-256.", "Password: at least 8 characters"),
        *("The password is stored as base64.", "密码使用AES256加密", "proxy_pass http://app:8000;", "passed = test_1"),
        *("docker run -p 8080:80 app", "mkdir -p build2/x", "ssh -p 2222 box"),
        *("Authorization: Bearer $TOKEN", "Authorization: Bearer YOUR_ACCESS_TOKEN", "a bearer bond of 1920s design"),
        *(
            "key: 'user-profile-2024-v2'",
            'eos_token = "<|endoftext|>"',
            "secretName: tls-cert-2024",
            "secretKey: db-url",
        ),
        *("SECRET_KEY = os.urandom(24)", "password: !vault |", "token: ${{ secrets.GITHUB_TOKEN }}", "Pass: 120"),
        *(
            "AbstractSingletonProxyFactoryBean2Impl",
            "meta-llama/Llama-3.1-70B-Instruct-AWQ-INT4",
            "keyboard: K95RGB2019x",
        ),
        f"sha256: {noise(64, HEX)}",
        f"git checkout {noise(40, HEX)}",
        f'"integrity": "sha512-{noise(86)}=="',
        f"id: {'-'.join(noise(length, HEX, length) for length in (8, 4, 4, 4, 12))}",
        f"data:image/png;base64,{noise(76)}\n{noise(76, seed=2)}",
        f"ssh-ed25519 AAAAC3{noise(60)} bo",
        f"https://docs.acme.io/d/{noise(44)}/edit",
        f"public_key = '{noise(44)}'",
        f"chatcmpl-{noise(29)}",
        f"-----BEGIN CERTIFICATE-----\n{noise(64)}\n{noise(64, seed=2)}\n-----END CERTIFICATE-----",
    ],
)
def test_code_prose_and_public_random_strings_pass(text):
    assert mask(text) == text
