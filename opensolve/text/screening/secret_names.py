"""What credentials are called, in code and in the common languages."""

import re
from typing import Literal, NamedTuple

from opensolve.text.screening.secret_values import words_of

# What a name says of its value. A "key" is certainly a credential; a "maybe" is one if it is long and random.
Meaning = Literal["password", "key", "maybe"]

_FOREIGN_PASSWORD = (
    "contraseña|contrasena|senha|palavra-passe|passwort|kennwort|mot de passe|mot_de_passe|mdp|wachtwoord|hasło|haslo"
    "|heslo|lösenord|adgangskode|salasana|jelszó|şifre|sifre|parola|kata sandi|mật khẩu|парол|κωδικός|密码|密碼|口令"
    "|パスワード|暗証番号|비밀번호|비번|암호|كلمة المرور|كلمة السر|رمز عبور|סיסמ|पासवर्ड|পাসওয়ার্ড|รหัสผ่าน|clave"
)
_FOREIGN_KEY = (
    "密钥|秘钥|密鑰|金鑰|令牌|授权码|キー|トークン|토큰|키|ключ|токен|секрет"
    "|schlüssel|clé|chave|chiave|jeton|anahtar|مفتاح"
)
_FOREIGN: dict[str, Meaning] = {
    **dict.fromkeys(_FOREIGN_PASSWORD.split("|"), "password"),
    **dict.fromkeys(_FOREIGN_KEY.split("|"), "maybe"),
}
_STEM = re.compile(
    f"{_FOREIGN_PASSWORD}|{_FOREIGN_KEY}"
    r"|pass|pw|psk|secret|key|token|auth|cred|bearer|sess|sid|sig|appid|salt|jwt|mnemonic|seed phrase|recovery phrase"
)
_NAME_BACKWARDS = re.compile(r"[A-Za-z0-9_.-]{0,40}")
_NAME_REST = re.compile(r"[A-Za-z0-9_-]{0,40}")
_INFLECTION = re.compile(r"(?<=[a-zß-ԯא-ת])[a-zß-ԯא-ת]{0,4}")
_MEANINGS: dict[Meaning, str] = {
    "password": (
        r"[a-z]*pass ?(?:word|wd|phrase|code)|(?:db|require|store|key|ssh|root|admin|user|smtp)?(?:pass|pwd?)|psk"
        r"|mnemonic|(?:seed|recovery) phrase"
    ),
    "key": (
        r"[a-z]*secret(?: ?key)?|(?:api|access|auth|refresh|bot|private) ?token|authorization|bearer"
        r"|(?:api|app|access|auth|private|priv|master|signing|encryption|licen[cs]e|subscription|consumer|admin"
        r"|service) ?key"
    ),
    "maybe": (
        r"key|[a-z]*token|o?auth|credentials?|creds|appid|salt|jwt"
        r"|[a-z]*sess(?:ion)? ?id|session|sid|sig(?:nature)?"
    ),
}
_WORDS = {meaning: re.compile(rf"(?<![a-z])(?:{words})(?![a-z])") for meaning, words in _MEANINGS.items()}
_NOT_SECRET_BEFORE = re.compile(
    r"\b(?:public|pub|publishable|site|primary|foreign|partition|sort|cache|idempotency|object|row|host|gpg|page"
    r"|continuation|first|second|render|by|account(?= sid))\b"
)
_NOT_SECRET_AFTER = re.compile(
    r"\b(?:ids?|url|uri|endpoint|file|path|dir|name|hash|digest|fingerprint"
    r"|type|length|len|size|count|min|max|field|label"
    r"|input|regex|pattern|policy|error|message|prompt|header|prefix"
    r"|address|arn|ref|algorithm|method|expiry|expires|ttl"
    r"|timeout|version|rate|encoder|encryption|user|username|host|chars|nonce)\b"
)


class Name(NamedTuple):
    start: int
    end: int
    meaning: Meaning


def next_name(text: str, lower: str, place: int) -> Name | None:
    """The first name of a credential at or after `place`. `lower` is the text in lower case."""
    while stem := _STEM.search(lower, place):
        start = stem.start() - _length(_NAME_BACKWARDS, text[max(stem.start() - 40, 0) : stem.start()][::-1], 0)
        if meaning := _FOREIGN.get(stem[0]):
            return Name(start, stem.end() + _length(_INFLECTION, lower, stem.end()), meaning)
        place = stem.end() + _length(_NAME_REST, text, stem.end())
        is_masked = text.startswith("[secret]", max(stem.start() - 1, 0))
        if not is_masked and (meaning := _meaning(text[start:place], lower[max(start - 12, 0) : start])):
            return Name(start, place, meaning)
    return None


def _meaning(name: str, before: str) -> Meaning | None:
    words = " ".join(word for word in words_of(name) if not word.isdigit())
    if " " not in words and (adjective := re.search(r"[a-z]+ \Z", before)):
        words = adjective[0] + words  # "API key", "public key"
    for meaning, pattern in _WORDS.items():
        if found := list(pattern.finditer(words)):
            earlier, later = words[: found[-1].start()], words[found[-1].end() :]
            if _NOT_SECRET_AFTER.search(later) or (
                meaning == "maybe" and _NOT_SECRET_BEFORE.search(earlier + found[-1][0])
            ):
                return None
            if (later and meaning == "password") or (name.isupper() and words.endswith("token")):
                return "key"
            return meaning
    return None


def _length(pattern: re.Pattern[str], text: str, start: int) -> int:
    return len(match[0]) if (match := pattern.match(text, start)) else 0
