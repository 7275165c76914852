"""XML as a tree of elements, with no DTD, entity or namespace."""

import re
from typing import Any

from ..util.errors import WsdError

_DECLARATION = re.compile(r"\A(\s*)<\?xml[^>]*\?>")  # Its encoding is often wrong, and now moot.


def parse_xml(text: str, name: str, keep_comments: bool = False) -> Any:
    from lxml import etree

    parser = etree.XMLParser(
        resolve_entities=False,
        no_network=True,
        load_dtd=False,
        remove_comments=not keep_comments,
        remove_pis=True,
    )
    try:
        root = etree.fromstring(_DECLARATION.sub(r"\1", text).encode(), parser)
    except etree.XMLSyntaxError as error:
        raise WsdError(f"{name}, line {error.lineno}: is not valid XML ({error.msg}).") from None
    for entity in root.iter(etree.Entity):
        raise WsdError(
            f"{name}, line {entity.sourceline}: entities such as {entity.text} are not expanded. "
            "Write the text itself."
        )
    for element in root.iter(etree.Element):
        element.tag = element.tag.rpartition("}")[2]
    return root
