"""Covers plates, so that pictures can be published."""

from lpr.redaction.redactor import Redaction, Redactor

__all__ = ["Redaction", "Redactor"]
