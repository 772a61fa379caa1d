"""Covers plates, so that pictures can be published."""

from lpr.redaction.files import Redaction
from lpr.redaction.redactor import Redactor, redact

__all__ = ["Redaction", "Redactor", "redact"]
