"""Where punctuation hangs in a CATiB tree."""

from shabaka.grammar.conversion.catib import MOD
from shabaka.grammar.conversion.nodes import Node, make_projective

_OPENERS = {")": "(", "]": "[", "}": "{", "»": "«", "«": "»", '"': '"', "”": "“"}


def attach_punctuation(top: Node, marks: list[Node]) -> None:
    """Hang quotes and brackets from the phrase inside them, and any other mark from the head
    of the lowest arc over it, or else from the root. No mark crosses an arc."""
    heads = _projective_heads(top)
    root, hosts = top.children[0], {}
    for mark in marks:
        over = [
            node
            for node, head in heads.items()
            if min(node.index, head.index) < mark.index < max(node.index, head.index)
        ]
        lowest = min(over, key=lambda node: abs(node.index - heads[node].index), default=root)
        hosts[mark] = root if lowest is root else heads[lowest]
    for opener, closer in _pairs(marks):
        inside = {node for node in heads if opener.index < node.index < closer.index}
        tops = [node for node in inside if heads[node] not in inside]
        entered = {head for node, head in heads.items() if head in inside and node not in inside}
        if len(tops) == 1 and entered <= set(tops):
            for mark in marks:
                if opener.index <= mark.index <= closer.index and hosts[mark] not in inside:
                    hosts[mark] = tops[0]
    for mark, host in hosts.items():
        mark.attach(host, MOD)


def _projective_heads(top: Node) -> dict[Node, Node]:
    """The heads that the nodes would have if crossing arcs were lifted."""
    original = {node: node.head for node in top.top_down()}
    make_projective(top)
    lifted = {node: node.head for node in original}
    for node, head in original.items():
        node.attach(head)
    return lifted


def _pairs(marks: list[Node]) -> list[tuple[Node, Node]]:
    """Matching quotes and brackets, inner pairs first."""
    pairs = []
    waiting: list[Node] = []
    for mark in marks:
        forms = [opener.token.form for opener in waiting]
        opener_form = _OPENERS.get(mark.token.form)
        if opener_form is not None and opener_form in forms:
            depth = len(forms) - 1 - forms[::-1].index(opener_form)
            pairs.append((waiting[depth], mark))
            del waiting[depth:]
        elif mark.token.form in _OPENERS.values():
            waiting.append(mark)
    return pairs
