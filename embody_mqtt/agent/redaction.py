"""Hides the usual kinds of secret in what another program hands us."""

import re

# Each stops at any character that a shell reads, so that no second command can hide inside a secret.
_SECRET = re.compile(
    r"((?:KEY|TOKEN|SECRET|PASSWORD)=['\"]?|Bearer |\b(?:sk-|ghp_|xox.-)|://[\w.-]{1,64}:(?=[\w.+%-]+@))[\w.+/%=-]+",
    re.IGNORECASE,
)


def redacted(text: str) -> str:
    return _SECRET.sub(r"\1***", text)
