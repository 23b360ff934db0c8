"""A pretrained transformer with adapters, which gives each word a vector. This needs torch."""

from __future__ import annotations

import logging
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import lru_cache
from itertools import chain, pairwise

import numpy as np
import peft
import torch
import transformers
from torch import Tensor, nn

from shabaka.neural.layers import Floats, quantize, read_table
from shabaka.neural.network import DEVICE, HALF, draw, drop_features, half_precision
from shabaka.neural.rounding import read_parameters
from shabaka.neural.settings import EncoderSettings
from shabaka.parser_ext import network
from shabaka.storage.files import data_file
from shabaka.storage.section import Section
from shabaka.treebank.errors import InputError
from shabaka.treebank.files import FilePath

_CACHED_WORDS = 100_000
# A longer word, such as a link, keeps both its ends.
_MOST_SUBWORDS = 12
_MOST_WINDOW = 512
_KERNEL_WIDTH = 16
_MASKED_SHARE = 0.06
# Windows are read together until this share of their rows would be padding, or there are so many.
_MOST_PADDING, _MOST_ROWS = 0.06, 1024


class Transformer(nn.Module):
    """Its lower layers, with LoRA (Hu et al. 2022) on all their linear ones."""

    def __init__(self, settings: EncoderSettings, source: FilePath | None = None) -> None:
        """`source` is a name or a folder for the base weights, in place of the settings' own."""
        super().__init__()
        self._name = name = str(source or settings.transformer)
        # It would list the layers that are left out.
        transformers.logging.set_verbosity(logging.ERROR)
        transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        try:
            self._tokenizer = tokenizer = transformers.AutoTokenizer.from_pretrained(name)
            config = transformers.AutoConfig.from_pretrained(name)
            config.num_hidden_layers = min(config.num_hidden_layers, settings.transformer_layers)
            base = transformers.AutoModel.from_pretrained(
                name, config=config, dtype=HALF, attn_implementation="eager"
            )
        except (OSError, ValueError) as error:
            raise InputError(
                f"the transformer {name} cannot be loaded ({str(error).splitlines()[0]}); "
                "let it be downloaded once, or name a folder that has it with --transformer"
            ) from None
        base.pooler = None
        # Masking subwords guards against overfitting too, and costs no time.
        for layer in base.modules():
            if isinstance(layer, nn.Dropout):
                layer.p = 0
        # Adapting the lowest quarter of the layers would take a sixth more time.
        lowest = "|".join(map(str, range(config.num_hidden_layers // 4)))
        adapters = peft.LoraConfig(
            r=settings.rank, lora_alpha=settings.rank, target_modules="all-linear",
            exclude_modules=rf".*\.({lowest})\..*",
        )  # fmt: skip
        # In a list, or torch would own the layers twice.
        self._adapted = [peft.get_peft_model(base, adapters)]
        for layer in base.modules():
            layer.cast_input_dtype_enabled = False  # Autocast would only cast them back.
        self.base, self._dropout = base, settings.dropout / 2
        self.output = nn.Linear(2 * config.hidden_size, settings.context_size)
        self._window = min(tokenizer.model_max_length, config.max_position_embeddings, _MOST_WINDOW)
        self._precision: Callable[[], AbstractContextManager[object]] = half_precision
        self._first, self._last = tokenizer("")["input_ids"]
        self.subwords = lru_cache(_CACHED_WORDS)(self._find_subwords)

    def forward(self, sentences: Sequence[Sequence[str]]) -> Tensor:
        """A row for each word, from the mean of its subwords and the last, where a pronoun is."""
        windows = [window for words in sentences for window in self._windows(words)]
        lengths = [2 + sum(map(len, window)) for window in windows]
        found: dict[int, Tensor] = {}
        for group in _groups(lengths):
            ids = np.full((len(group), lengths[group[0]]), self._tokenizer.pad_token_id)
            for row, i in zip(ids, group, strict=True):
                row[: lengths[i]] = self._first, *chain(*windows[i]), self._last
            mask = np.arange(ids.shape[1]) < np.array([lengths[i] for i in group])[:, None]
            own_ids, own_mask = (torch.as_tensor(each, device=DEVICE) for each in (ids, mask))
            if self.training and (hidden := self._tokenizer.mask_token_id) is not None:
                is_word = (own_ids != self._first) & (own_ids != self._last)
                own_ids[is_word & draw(ids.shape, _MASKED_SHARE)] = hidden
            states = self.base(own_ids, own_mask).last_hidden_state.unbind()
            found |= {i: own[1 : lengths[i] - 1] for i, own in zip(group, states, strict=True)}
        subwords = torch.cat([found[i] for i in range(len(windows))]).float()
        sizes = torch.tensor(list(map(len, chain(*windows))), device=DEVICE)
        means = torch.segment_reduce(subwords, "mean", lengths=sizes)
        both = torch.cat([means, subwords[sizes.cumsum(0) - 1]], 1)
        vectors = self.output(drop_features(both, self._dropout, self.training, along=0)).float()
        return nn.functional.layer_norm(vectors, vectors.shape[1:])

    def _windows(self, words: Sequence[str]) -> Iterator[list[list[int]]]:
        """A sentence that is too long is read in equal parts."""
        subwords, room = list(map(self.subwords, words)), self._window - 2 - _MOST_SUBWORDS
        ends = np.cumsum(list(map(len, subwords)))
        if words:
            count = -(-ends[-1] // room)
            cuts = ends.searchsorted(np.arange(count + 1) * ends[-1] // count, "right")
            yield from (subwords[a:b] for a, b in pairwise(cuts))

    def _find_subwords(self, word: str) -> list[int]:
        ids = self._tokenizer(f" {word}", add_special_tokens=False, split_special_tokens=True)[
            "input_ids"
        ]
        del ids[_MOST_SUBWORDS // 2 : -_MOST_SUBWORDS // 2]
        return ids or [self._tokenizer.unk_token_id]

    def take(self, section: Section) -> None:
        """The adapters of a trained one."""
        if not read_parameters(self, section):
            raise InputError(
                f"{self._name} is not the transformer that this model was trained on, which "
                "`shabaka info` names; give --transformer a folder that has that one"
            )

    @classmethod
    def for_reading(
        cls, section: Section, settings: EncoderSettings, source: FilePath | None
    ) -> Transformer:
        """With the adapters added into the base weights."""
        transformer = cls(settings, source)
        transformer.take(section)
        transformer._adapted.pop().merge_and_unload()
        transformer.to(DEVICE).eval().requires_grad_(False)
        if DEVICE == "cpu" and network.TAKES_WHOLE_BYTES:
            transformer._round_to_bytes()
        return transformer

    def _round_to_bytes(self) -> None:
        """Our kernel is nearly twice as fast as bfloat16, and several times as fast as floats."""
        self._precision = nullcontext
        for layer in self.base.modules():
            if isinstance(layer, nn.Embedding):  # It is most of the memory, and stays as it is.
                layer.register_forward_hook(lambda _layer, _inputs, rows: rows.float())
            elif not [*layer.children()]:
                layer.float()
        linear = {
            own: name for name, own in self.base.named_modules() if isinstance(own, nn.Linear)
        }
        seen: dict[nn.Module, list[Tensor]] = defaultdict(list)
        for layer in linear:
            layer.register_forward_pre_hook(
                lambda own, inputs: seen[own].append(inputs[0].flatten(0, -2))
            )
        self.read(
            [line.split() for line in data_file("sample.txt").read_text("utf-8").splitlines()]
        )
        for layer, inputs in seen.items():
            assert isinstance(layer, nn.Linear)
            if layer.bias is not None and not layer.in_features % _KERNEL_WIDTH:
                self.base.set_submodule(linear[layer], _ByteLayer(layer, torch.cat(inputs)))

    def read(self, sentences: Sequence[Sequence[str]]) -> Floats:
        with torch.inference_mode(), self._precision():
            return self(sentences).cpu().numpy()  # type: ignore[no-any-return]


class _ByteLayer(nn.Module):
    """A few of a transformer's inputs are far larger than the rest. Their usual `inputs` tell how
    to move that into the weights, so that rounding loses little (Xiao et al. 2023)."""

    def __init__(self, layer: nn.Linear, inputs: Tensor) -> None:
        super().__init__()
        # After an activation function, which a narrowing layer follows, sizes vary more by word.
        is_narrowing = layer.in_features > layer.out_features
        mean = inputs.mean(0) * (not is_narrowing)
        spread = (inputs - mean).square().mean(0).sqrt()
        scale = (spread + spread.median() + 1e-6) ** (0.3 if is_narrowing else 0.7)
        self._factor, self._shift = 1 / scale, -mean / scale
        values, scales = read_table(quantize((layer.weight * scale).numpy()), None)
        self._kernel = network.ByteLinear(
            values, scales, (layer.bias + layer.weight @ mean).numpy()
        )

    def forward(self, inputs: Tensor) -> Tensor:
        rows = torch.addcmul(self._shift, inputs, self._factor).flatten(0, -2).contiguous()
        return torch.from_numpy(self._kernel(rows.numpy())).reshape(*inputs.shape[:-1], -1)


def _groups(lengths: Sequence[int]) -> Iterator[list[int]]:
    """Of about one length, the longest first."""
    group: list[int] = []
    used = 0
    for i in sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True):
        rows = (len(group) + 1) * lengths[group[0]] if group else 0
        if rows > _MOST_ROWS or rows - used - lengths[i] > _MOST_PADDING * max(
            rows, _MOST_ROWS / 4
        ):
            yield group
            group, used = [], 0
        group.append(i)
        used += lengths[i]
    yield group
