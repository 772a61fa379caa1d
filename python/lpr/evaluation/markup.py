"""HTML as a tree of elements. The serialiser escapes every text, so a file's name cannot become markup."""

from xml.etree.ElementTree import Element


def tag(name: str, /, *content: Element | str, **attributes: object) -> Element:
    """An element with either children or a text. `class_` gives class, and `aria_label` aria-label."""
    element = Element(
        name, {key.strip("_").replace("_", "-"): str(value) for key, value in attributes.items()}
    )
    element.text = "".join(part for part in content if isinstance(part, str))
    element.extend(part for part in content if not isinstance(part, str))
    return element
