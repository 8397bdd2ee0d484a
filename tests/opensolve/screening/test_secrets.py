"""Keys are put together at run time, so that no scanner finds one in this file."""

import random
import string

import pytest

from opensolve.text.screening.secrets import KINDS, find_secret, secret_spans

ALPHANUMERIC = string.ascii_letters + string.digits
URL_SAFE = ALPHANUMERIC + "-_"


def noise(length, alphabet=ALPHANUMERIC, seed=0):
    return "".join(random.Random(seed).choices(alphabet, k=length))


def pem(body):
    return "-----BEGIN RSA " + f"PRIVATE KEY-----\n{body}\n"


@pytest.mark.parametrize(
    ("prefix", "length", "alphabet", "kind"),
    [
        ("sk-proj-", 156, URL_SAFE, "a provider API key"),
        ("sk-ant-api03-", 95, URL_SAFE, "a provider API key"),
        ("sk-", 32, "0123456789abcdef", "a provider API key"),
        ("gsk_", 52, ALPHANUMERIC, "a provider API key"),
        ("xai-", 80, ALPHANUMERIC, "a provider API key"),
        ("hf_", 34, string.ascii_letters, "a provider API key"),
        ("AIza", 35, URL_SAFE, "a Google API key"),
        ("AKIA", 16, string.ascii_uppercase + "234567", "an AWS access key"),
        ("ghp_", 36, ALPHANUMERIC, "a GitHub token"),
        ("github_pat_", 82, ALPHANUMERIC, "a GitHub token"),
        ("xoxb-1", 50, ALPHANUMERIC, "a Slack token"),
        ("sk_live_", 24, ALPHANUMERIC, "a Stripe key"),
        ("osk_", 43, URL_SAFE, "an OpenSolve key"),
    ],
)
def test_a_real_looking_key_is_named(prefix, length, alphabet, kind):
    assert {find_secret(f"Why is {prefix}{noise(length, alphabet, seed)} refused?") for seed in range(200)} == {kind}


@pytest.mark.parametrize("context", ['KEY="{}"', "我的密钥是{}吗", "?key={}&a=1", r"key:\n{}", "Bearer%20{}"])
def test_a_key_is_found_wherever_it_is_pasted(context):
    assert find_secret(context.format("sk-" + noise(48))) == "a provider API key"


def test_a_placeholder_does_not_hide_a_real_key_after_it():
    assert find_secret(f"sk-{'x' * 48} sk-{noise(48)}") == "a provider API key"


def test_a_private_key_is_found_but_not_its_outline():
    assert find_secret(pem(noise(64))) == "a private key"
    assert find_secret(pem("MIIEow...")) is None


def test_a_password_in_a_url_counts_whatever_the_host():
    url = f"postgres://app:{noise(12)}7@{{}}:5432/app"
    hosts = "db.acme.io", "localhost", "db", "127.0.0.1", "db.example.com"
    assert {find_secret(url.format(host)) for host in hosts} == {"a password in a URL"}


@pytest.mark.parametrize(
    "text",
    [
        "sk-" + "x" * 48,
        "sk-" + "0" * 48,
        "sk-" + "1234567890abcdef" * 2,
        "sk-" + "YOUR_OPENAI_API_KEY_GOES_RIGHT_HERE",
        "sk-" + "learn-pipeline-v2-with-standard-scaler-2024",
        "task-" + noise(40, "0123456789abcdef"),
        "AKIA" + "IOSFODNN7EXAMPLE",
        "api_key = os.environ['OPENAI_API_KEY']",
        "commit " + noise(40, "0123456789abcdef"),
        "postgres://user:${DB_PASS_1}@db.acme.io/app",
        "postgres://user:password123@db.acme.io/app",
        "https://acme.io:8080?email=ada1@acme.io",
    ],
)
def test_placeholders_and_ordinary_code_pass(text):
    assert find_secret(text) is None


@pytest.mark.parametrize(
    ("context", "value", "kind"),
    [
        ("aws_secret_access_key = {}\n", noise(39) + "/", "an AWS secret key"),
        ('{{"SecretAccessKey": "{}"}}', noise(40), "an AWS secret key"),
        ("AccountName=acme;AccountKey={};", noise(86) + "==", "an Azure key"),
        ("SharedAccessKey={}", noise(43) + "=", "an Azure key"),
        ("secret: {}", "GOCSPX-" + noise(28), "a Google OAuth secret"),
        ("token {}.", "glpat-" + noise(20), "a GitLab token"),
        ("accessKeySecret：{}。", noise(30), "a cloud access key"),
        ("Use {} here", "ghp_" + noise(50), "a GitHub token"),
        ("redis://app:{}@db.acme.io", noise(12) + "7", "a password in a URL"),
        ("My key:\n{}\nWhy?", pem(f"{noise(64)}\n{noise(9)}=\n-----END RSA PRIVATE KEY-----").strip(), "a private key"),
        ("My key:\n{}\nWhy is it refused?", pem(f"{noise(64)}\n{noise(64)}\n{noise(9)}=").strip(), "a private key"),
    ],
)
def test_a_span_covers_the_whole_secret_and_no_more(context, value, kind):
    text = context.format(value)
    assert find_secret(text) == kind
    assert kind in KINDS
    assert [text[start:end] for start, end in secret_spans(text)] == [value]


@pytest.mark.parametrize(
    "text",
    [
        "checksum = " + noise(40),
        "aws_secret_access_key = " + noise(30) + "EXAMPLEKEY",
        "AccountKey=Eby8vdM02xNOcqFl" + noise(70) + "==",
        "打开http://localhost:8080，再写信给ada1@acme.io",
    ],
)
def test_lookalikes_of_cloud_secrets_pass(text):
    assert secret_spans(text) == []
