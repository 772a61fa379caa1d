"""Follows plates over frames, votes on their text, and reports each vehicle once. Needs no video library."""

from lpr.tracking.event import Event
from lpr.tracking.tracker import Tracker

__all__ = ["Event", "Tracker"]
