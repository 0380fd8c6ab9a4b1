"""The version of the built-in redaction rules. Raise it when they change, so that stored text is redacted again."""

RULES_VERSION = 2
