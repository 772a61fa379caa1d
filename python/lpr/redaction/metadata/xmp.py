"""XMP, which holds thumbnails, depth maps and unedited originals in Base64."""

import re
from typing import TYPE_CHECKING

from lpr.redaction.metadata.payloads import may_hold_picture

if TYPE_CHECKING:
    from xml.dom.minidom import Attr, Node

# Thumbnails, and what tells a viewer to look for the extended XMP, gain map or video that is dropped.
_DROPPED_NAMES = re.compile("Thumbnails|HasExtendedXMP|MotionPhoto.*|MicroVideo.*")
_DROPPED_NAMESPACES = (
    "http://ns.adobe.com/hdr-gain-map/",
    *(f"http://ns.google.com/photos/1.0/{name}/" for name in ("audio", "container", "depthmap", "image")),
    "http://ns.google.com/photos/dd/1.0/",
)


def clean_xmp(packet: bytes, is_upright: bool = False) -> bytes:
    """`is_upright` drops the orientation, for pixels to which it has been applied."""
    if not packet or b"<!DOCTYPE" in packet.replace(b"\0", b""):
        return b""
    from xml.dom.minidom import parseString
    from xml.parsers.expat import ExpatError

    try:
        document = parseString(packet.rstrip(b"\0").strip())
        if not _prune(document, is_upright) and not may_hold_picture(packet):
            return packet
        return "".join(node.toxml() for node in document.childNodes).encode()
    except (ExpatError, LookupError, ValueError, RecursionError):
        return b""


def _prune(parent: "Node", is_upright: bool) -> bool:
    """Remove what is unwanted below `parent`, and tell whether there was any."""
    changed = False
    for node in list(parent.childNodes):
        if _is_unwanted(node, is_upright):
            parent.removeChild(node)  # type: ignore[misc]
            changed = True
        elif node.nodeType == node.ELEMENT_NODE:
            for attribute in list(node.attributes.values()):
                if _is_unwanted(attribute, is_upright):
                    node.removeAttributeNode(attribute)
                    changed = True
            changed |= _prune(node, is_upright)
    return changed


def _is_unwanted(node: "Node | Attr", is_upright: bool) -> bool:
    name = node.localName or ""
    return bool(
        _DROPPED_NAMES.fullmatch(name)
        or (is_upright and name == "Orientation")
        or (node.namespaceURI or "").startswith(_DROPPED_NAMESPACES)
        or may_hold_picture(getattr(node, "nodeValue", None) or "")
    )
