"""The lookup kernel against enumeration, and on damaged tables."""

import random
import zlib
from itertools import combinations, product

import numpy as np
import pytest

from shabaka.morphology import tags
from shabaka.morphology.lexicon import Lexicon
from shabaka.morphology.spelling import letter_costs, letters
from shabaka.morphology.tables import Clitic, Morpheme, Slot, compile_part, index_part
from shabaka.parser_ext.lexicon.lookup import find_morphemes
from shabaka.storage.section import ModelError
from shabaka.treebank.arabic import from_buckwalter, to_buckwalter

COSTS = letter_costs()[0]
TAGS = ["", "Case=Nom", "Case=Gen Gender=Fem", "Gender=Masc"]


def random_morphemes(generator):
    for slot, index in product(list(Slot)[:4], range(7)):
        size = generator.randint(slot is Slot.STEM, 1 + (slot is Slot.STEM))
        surface = "".join(generator.choice("byY") for _ in range(size))
        surface = surface.replace("b", "b" + generator.choice("aiu"))
        clitics = (Clitic("k", "k", 1),) * generator.randint(0, 1)
        yield Morpheme(
            slot,
            surface,
            " ".join(f"{name}={generator.choice(['1', '2', '1,2', '1,2'])}" for name in "xy"),
            tags.encode(generator.choice(TAGS)),
            generator.randint(0, 30) / 10,
            lemma="d" * (index + 1),
            before=clitics * (slot is Slot.PREFIX),
            after=clitics * (slot is Slot.ENCLITIC),
        )


def agree(first, second):
    pairs = zip(first.category.split(), second.category.split(), strict=True)
    return all(set(a[2:].split(",")) & set(b[2:].split(",")) for a, b in pairs)


def enumerate_analyses(words, word):
    """Only b has a vowel, and only the word's first letter may be written with one."""
    found = []
    for four in words:
        surface = "".join(each.surface for each in four)
        if len(letters(surface)) != len(letters(word)):
            continue
        cost = sum(
            COSTS[ord(a), ord(b)] for a, b in zip(letters(word), letters(surface), strict=True)
        )
        if cost == np.inf:
            continue
        features = {}
        for each in (*four[1:], four[0]):
            features |= tags.decode(each.tag)[1]
        forms = ("k",) * len(four[0].before), ("k",) * len(four[3].after)
        base = letters(surface if any(forms) else word)
        key = (*forms[0], base, *forms[1]), four[1].lemma, tuple(sorted(features.items()))
        fits = word == letters(word) or word[1] == surface[1]
        found.append((fits, key, cost + sum(each.cost for each in four)))
    best = {}
    for _, key, cost in [each for each in found if each[0]] or found:
        best[key] = min(cost, best.get(key, np.inf))
    return best


@pytest.mark.parametrize("seed", range(10))
def test_the_kernel_finds_what_enumeration_does(seed):
    morphemes = list(random_morphemes(random.Random(seed)))
    slots = [[each for each in morphemes if each.slot == slot] for slot in range(4)]
    valid = [four for four in product(*slots) if all(agree(*p) for p in combinations(four, 2))]
    # Three like letters in a row would be a stretched one.
    words = ["".join(each) for size in (1, 2, 3, 4) for each in product("byY", repeat=size)]
    words = [word for word in words if not any(letter * 3 in word for letter in "byY")]
    words += [f"b{vowel}{word[1:]}" for word in words if word[:2] == "bb" for vowel in "aiu"]
    found = Lexicon([compile_part(morphemes)]).analyze(map(from_buckwalter, words))
    assert found.costs.size
    for index, word in enumerate(words):
        own = {}
        for each in reversed(found.of(index)):
            base = each.tokens[each.base]
            forms = tuple(to_buckwalter(token.form) for token in each.tokens)
            own[forms, to_buckwalter(base.lemma), tuple(sorted(base.feats.items()))] = each.cost
        expected = enumerate_analyses(valid, word)
        assert own == pytest.approx(expected, abs=1e-4), word


def test_damaged_tables_are_refused_or_harmless():
    generator, refused = random.Random(0), 0
    morphemes = list(random_morphemes(generator))
    for _ in range(600):
        part = compile_part(morphemes)
        name = generator.choice(list(part.arrays))
        content = bytearray(zlib.decompress(part.arrays[name]))
        position = generator.randrange(len(content))
        if generator.random() < 0.2:
            del content[position:]
        else:
            content[position] = generator.choice([0, 9, 10, 37, 51, 255, generator.randrange(256)])
        part.arrays[name] = np.frombuffer(zlib.compress(content), np.uint8)
        try:
            found = Lexicon([part]).analyze(["بي", "بَبى", "يبيب"])
        except ModelError:
            refused += 1
        else:
            assert all(each.tokens for index in range(3) for each in found.of(index))
    assert refused > 100


@pytest.mark.parametrize("seed", range(5))
def test_the_kernel_lists_the_morphemes_that_enumeration_does(seed):
    morphemes = list(random_morphemes(random.Random(seed)))
    slots = [[i for i, each in enumerate(morphemes) if each.slot == slot] for slot in range(4)]
    spelled = [
        (list(four[:3]), "".join(morphemes[i].surface for i in four))
        for four in product(*slots)
        if all(agree(morphemes[i], morphemes[j]) for i, j in combinations(four, 2))
    ]
    words = ["".join(each) for size in range(5) for each in product("by", repeat=size)]
    words += [f"ba{word[1:]}" for word in words if word[:2] == "bb"]
    text = "".join(f"{word}\n" for word in words).encode()
    offsets, rows = find_morphemes(index_part(compile_part(morphemes)), text, COSTS)
    assert rows.size
    for index, word in enumerate(words):
        alike = [each for each in spelled if letters(each[1]).replace("Y", "y") == letters(word)]
        fitting = [each for each in alike if "a" in word and each[1][1] == "a"]
        own = rows[offsets[index] : offsets[index + 1]].tolist()
        assert sorted(own) == sorted(three for three, _ in fitting or alike), word
