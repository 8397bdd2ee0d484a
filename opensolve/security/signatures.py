"""Ed25519 signatures on JSON objects, which anyone with the public key can check offline."""

import base64
import hashlib
import json
from functools import cache
from typing import Any

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from opensolve.errors import Refusal


def canonical(value: Any) -> bytes:
    """Serialise JSON for signing: sorted keys, no spaces, and ASCII with \\u escapes."""
    return json.dumps(value, sort_keys=True, separators=(",", ":")).encode()


def sha256(value: Any) -> str:
    return hashlib.sha256(canonical(value)).hexdigest()


def public_key(secret: str) -> str:
    return base64.b64encode(_private_key(secret).public_key().public_bytes_raw()).decode()


def signed(document: dict[str, Any], secret: str) -> dict[str, Any]:
    """Add a signature. The document must name its kind in `format`, so that one kind cannot pass for another."""
    return {**document, "signature": base64.b64encode(_private_key(secret).sign(canonical(document))).decode()}


def check(document: dict[str, Any], key: str) -> None:
    try:
        verifier = Ed25519PublicKey.from_public_bytes(base64.b64decode(key, validate=True))
    except ValueError:
        raise Refusal(
            "That is not a public key. It is the 44 characters of `public_key` at /api/v1/signing-key."
        ) from None
    unsigned = {name: value for name, value in document.items() if name != "signature"}
    try:
        verifier.verify(base64.b64decode(document["signature"], validate=True), canonical(unsigned))
    except (InvalidSignature, ValueError, LookupError, TypeError):
        raise Refusal("The signature does not match. The document was changed, or another key signed it.") from None


@cache
def _private_key(secret: str) -> Ed25519PrivateKey:
    return Ed25519PrivateKey.from_private_bytes(hashlib.sha256(secret.encode()).digest())
