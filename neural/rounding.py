"""Between a network in torch and the bytes of a model file."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn

from shabaka.neural.layers import Floats, as_floats, quantize
from shabaka.neural.network import Network, trained_parameters
from shabaka.storage.section import Section


def _layers(network: Network) -> Iterator[tuple[list[str], Tensor, Tensor | None]]:
    """Each table and linear layer: its path in the section, its weights and its bias."""
    for number, table in enumerate((network.forms.weight, network.vectors, network.tags.weight)):
        yield ["tables", str(number)], table, None
    for number, direction in enumerate(network.recurrent):
        from_inputs, from_state, bias, other_bias = direction.parameters()
        yield ["recurrent", str(2 * number)], from_inputs, bias
        yield ["recurrent", str(2 * number + 1)], from_state, other_bias
    for name, layer in network.named_modules():
        if isinstance(layer, nn.Linear):
            yield name.split("."), layer.weight, layer.bias


def export_network(network: Network) -> Section:
    section = Section({"trust": network.trust.item()}, {"fit": _array(network.fit)})
    for (*path, name), weights, bias in _layers(network):
        parts = section.parts
        for step in path:
            parts = parts.setdefault(step, Section()).parts
        parts[name] = quantize(_array(weights), None if bias is None else _array(bias))
        # The kernel adds a state's product to that of the input, which has both biases.
        if path == ["recurrent"] and int(name) % 2:
            own, before = (parts[each].arrays for each in (name, str(int(name) - 1)))
            before["bias"], own["bias"] = before["bias"] + own["bias"], np.zeros_like(own["bias"])
    return section


@torch.no_grad()
def import_network(network: Network, section: Section, has_same_symbols: bool) -> None:
    """Rows and layers that the section lacks stay as they are: they are for what is new."""
    network.trust.fill_(section.meta.get("trust", 1.0))
    network.fit.copy_(torch.tensor(section.arrays.get("fit", _array(network.fit))))
    for path, weights, bias in _layers(network):
        part: Section | None = section
        for step in path:
            part = part and part.parts.get(step)
        if part and (has_same_symbols or path != ["spans", "labels"]):
            values = torch.from_numpy(as_floats(part))
            weights[: len(values)] = values
            if bias is not None:
                bias[: len(values)] = torch.tensor(part.arrays["bias"])


def write_parameters(module: nn.Module) -> Section:
    """Those that training changes."""
    own = trained_parameters(module).items()
    return Section(parts={name: quantize(np.atleast_2d(_array(each))) for name, each in own})


def read_parameters(module: nn.Module, section: Section) -> bool:
    """Whether they were those of such a module."""
    own = trained_parameters(module)
    tables = {name: as_floats(part) for name, part in section.parts.items()}
    if {k: v.numel() for k, v in own.items()} != {k: v.size for k, v in tables.items()}:
        return False
    for name, values in tables.items():
        own[name].data.copy_(torch.from_numpy(values).view_as(own[name]))
    return True


def _array(values: Tensor) -> Floats:
    return values.detach().cpu().numpy().copy()
