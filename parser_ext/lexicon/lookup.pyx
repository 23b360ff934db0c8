"""Looks words up as prefix + stem + suffix + enclitic, after Buckwalter (2002).

All text is in Buckwalter's transliteration. `morphology/tables.py` describes the arrays.
"""

cimport cython
from cython.operator cimport dereference
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint8_t, uint64_t
from libc.string cimport memcpy
from libcpp.algorithm cimport stable_sort
from libcpp.string cimport string
from libcpp.unordered_map cimport unordered_map
from libcpp.vector cimport vector

import numpy as np

cdef enum:
    LONGEST = 32  # letters in a word
cdef enum:
    PREFIX, STEM, SUFFIX, ENCLITIC, PATTERN
cdef enum:
    LEXICON, RESPELLED, GUESSED
cdef enum:
    SHADDA = 1
    DAGGER = 2
    ASSIMILATED = 4  # the shadda is the article's
    OPEN = 8  # in a stem whose vowels are not known
# The faults of an analysis. Only those with the least sum are kept.
cdef enum:
    LOOSE = 1  # it has a shadda that is not written, or a vowel where the writer paused
    OVERWRITES = 2  # it has another hamza than the written one
    CONTRADICTS = 4
    WASL = 8  # it reads a hamza below as hamzat al-wasl, and is out unless that is excused

LONGEST_WORD = LONGEST

cdef struct Text:
    const char* start
    int size

cdef struct Morpheme:
    Text surface, restored, letters
    int slot, shape, lemma, root, following
    float cost

cdef struct Shape:
    int category, first, before, after
    uint64_t tag, tag_mask, fixed, fixed_mask, clitic_hash

cdef struct Clitic:
    int form, lemma
    uint64_t tag

cdef struct Table:
    const Morpheme* morphemes
    const Shape* shapes
    const Clitic* clitics
    const Text* strings
    const int* heads
    const uint8_t* compatible
    size_t row, buckets
    int longest[5]

cdef struct Word:
    int size, marked
    char letters[LONGEST]
    char vowels[LONGEST]
    uint8_t flags[LONGEST]

cdef struct Match:
    const Morpheme* morpheme
    int category, faults
    float cost  # of respelling

cdef struct Ending:
    Match suffix, enclitic

cdef struct Candidate:
    const Morpheme* morphemes[4]
    int part, spelling, start, faults, source
    float cost

cdef struct Analysis:
    Candidate best
    uint64_t signature, tag
    Word vocalized

cdef struct Settings:
    const float* costs  # [written letter, the lexicon's letter]
    const uint8_t* overwrites
    uint64_t merged
    float slight_cost, guess_above, guess_margin, guess_beam

cdef uint8_t[256] KEY  # letters that may be typed for each other share one; 0 for a mark
cdef int code
for code in range(256):
    KEY[code] = 0 if code in b"aiuoFNK~`#123" else code
for code in b"><|{'&}^":
    KEY[code] = b"A"
KEY[<int>b"Y"[0]], KEY[<int>b"p"[0]] = b"y", b"h"


cdef inline uint64_t mix(uint64_t state, uint64_t value) noexcept nogil:
    state = (state ^ value) * <uint64_t>0x9E3779B97F4A7C15
    return state ^ (state >> 29)


cdef inline uint64_t hash_text(uint64_t state, const char* text, int size) noexcept nogil:
    for index in range(size):
        state = mix(state, <uint8_t>text[index])
    return mix(state, 0)


cdef inline uint64_t hash_key(int slot, const char* letters, int size) noexcept nogil:
    cdef uint64_t state = mix(slot + 1, size << 8)
    if slot != PATTERN:
        for index in range(size):
            state = mix(state, KEY[<uint8_t>letters[index]])
    return state


cdef inline bint is_wild(char letter) noexcept nogil:
    return letter == b"%" or letter == b"@"


cdef inline char shown(char letter) noexcept nogil:
    return <char>b"A" if letter == b"{" else <char>b">" if letter == b"^" else letter


cdef vector[Text] split_lines(const char* text, size_t size) noexcept nogil:
    cdef vector[Text] lines
    cdef size_t start = 0, index
    for index in range(size):
        if text[index] == b"\n":
            lines.push_back(Text(text + start, index - start))
            start = index + 1
    return lines


@cython.final
cdef class Part:
    """The index of one set of tables. It checks all that it is given."""

    cdef bytes text, names, matrix
    cdef string derived
    cdef vector[Morpheme] morphemes
    cdef vector[Shape] shapes
    cdef vector[Clitic] clitics
    cdef vector[Text] strings
    cdef vector[int] heads
    cdef Table table

    def __cinit__(
        self, bytes text not None, bytes names not None, const int32_t[:, ::1] columns not None,
        const uint64_t[:, ::1] shapes not None, const uint64_t[:, ::1] clitics not None,
        bytes compatible not None, size_t categories, features,
    ):
        self.text, self.names, self.matrix = text, names, compatible
        self.strings = split_lines(names, len(names))
        self.table.row = (categories + 7) // 8
        if (
            categories > 1 << 24 or <size_t>len(compatible) != categories * self.table.row
            or columns.shape[0] != 5 or shapes.shape[1] != 6 or clitics.shape[1] != 3
        ):
            raise ValueError("a table of the lexicon has the wrong size")
        self.read_shapes(shapes, clitics, categories, features)
        self.read_morphemes(columns)
        self.table.morphemes, self.table.shapes = self.morphemes.data(), self.shapes.data()
        self.table.clitics, self.table.strings = self.clitics.data(), self.strings.data()
        self.table.heads, self.table.compatible = self.heads.data(), self.matrix

    cdef read_shapes(
        self, const uint64_t[:, ::1] shapes, const uint64_t[:, ::1] clitics, size_t categories,
        vector[uint64_t] features,
    ):
        cdef Shape shape
        cdef Text form
        cdef size_t count = clitics.shape[0], index
        cdef uint64_t mask
        for index in range(count):
            if max(clitics[index, 0], clitics[index, 1]) >= self.strings.size():
                raise ValueError("a clitic of the lexicon is out of range")
            self.clitics.push_back(Clitic(clitics[index, 0], clitics[index, 1], clitics[index, 2]))
        for row in range(shapes.shape[0]):
            if (
                shapes[row, 0] >= categories
                or max(shapes[row, 1], shapes[row, 2], shapes[row, 3]) > count
                or shapes[row, 1] + shapes[row, 2] + shapes[row, 3] > count
            ):
                raise ValueError("a shape of the lexicon is out of range")
            shape = Shape(
                shapes[row, 0], shapes[row, 1], shapes[row, 2], shapes[row, 3],
                shapes[row, 4], 0, shapes[row, 5], 0, 0,
            )
            for mask in features:
                shape.tag_mask |= mask if shape.tag & mask else 0
                shape.fixed_mask |= mask if shape.fixed & mask else 0
            for index in range(shape.first, shape.first + shape.before + shape.after):
                form = self.strings[self.clitics[index].form]
                # A sum, so that it is the same whichever morpheme brings a clitic.
                mask = mix(self.clitics[index].tag, index < shape.first + shape.before)
                shape.clitic_hash += hash_text(mask, form.start, form.size)
            self.shapes.push_back(shape)

    cdef read_morphemes(self, const int32_t[:, ::1] columns):
        cdef vector[Text] lines = split_lines(self.text, len(self.text))
        cdef Morpheme* entry
        cdef size_t bucket
        cdef int index, size
        if lines.size() != <size_t>columns.shape[1]:
            raise ValueError("the lexicon's text and columns differ in length")
        self.table.buckets = 1 << int(lines.size()).bit_length()
        self.heads.assign(self.table.buckets, -1)
        self.morphemes.resize(lines.size())
        self.derived.reserve(2 * len(self.text))  # so that pointers into it stay good
        for index in reversed(range(<int>lines.size())):
            if (
                <size_t>columns[0, index] > PATTERN
                or <size_t>columns[1, index] >= self.shapes.size()
                or max(<size_t>columns[2, index], <size_t>columns[3, index]) >= self.strings.size()
            ):
                raise ValueError("an entry of the lexicon is out of range")
            entry = &self.morphemes[index]
            entry.slot, entry.shape = columns[0, index], columns[1, index]
            entry.lemma, entry.root = columns[2, index], columns[3, index]
            entry.cost = columns[4, index] / 10.0
            size = 0
            while size < lines[index].size and lines[index].start[size] != b"\t":
                size += 1
            entry.surface = Text(lines[index].start, size)
            entry.letters = self.letters_of(entry.surface, False)
            if size < lines[index].size:
                entry.restored = Text(lines[index].start + size + 1, lines[index].size - size - 1)
            else:
                entry.restored = self.letters_of(entry.surface, True)
            size = entry.letters.size
            self.table.longest[entry.slot] = max(self.table.longest[entry.slot], size)
            bucket = hash_key(entry.slot, entry.letters.start, size) & (self.table.buckets - 1)
            entry.following, self.heads[bucket] = self.heads[bucket], index

    cdef Text letters_of(self, Text text, bint with_dagger) noexcept:
        cdef size_t start = self.derived.size()
        for index in range(text.size):
            if KEY[<uint8_t>text.start[index]] or (with_dagger and text.start[index] == b"`"):
                self.derived.push_back(text.start[index])
        return Text(self.derived.data() + start, self.derived.size() - start)


cdef bint append(Word* word, Text text) noexcept nogil:
    """Add letters with their marks, unless there are too many."""
    cdef char mark
    for index in range(text.size):
        mark = text.start[index]
        if KEY[<uint8_t>mark]:
            if word.size == LONGEST:
                return False
            word.letters[word.size], word.vowels[word.size], word.flags[word.size] = mark, 0, 0
            word.size += 1
        elif word.size and mark != b"#":
            word.marked += 1
            if mark == b"~":
                word.flags[word.size - 1] |= SHADDA
            elif mark == b"`":
                word.flags[word.size - 1] |= DAGGER
            else:
                word.vowels[word.size - 1] = mark
    return True


cdef void vocalize(Word* word, const Candidate* candidate, const Word* written) noexcept nogil:
    """Join the morphemes, with what happens where they meet."""
    cdef Text prefix = candidate.morphemes[PREFIX].surface
    cdef int start = candidate.start, marked, index
    cdef char before
    word.size = word.marked = 0
    for slot in range(4):
        marked = word.marked
        append(word, candidate.morphemes[slot].surface)
        if slot == STEM and word.marked == marked:
            for index in range(start, word.size):
                word.flags[index] |= OPEN
    for index in range(word.size):
        if is_wild(word.letters[index]):
            word.letters[index] = written.letters[index]
        elif word.letters[index] == b"{" and index:
            word.vowels[index] = 0
        elif word.vowels[index] == b"3" and index:
            before = word.vowels[index - 1]
            word.vowels[index] = b"u"
            if before == b"i" or (word.letters[index - 1] == b"y" and before in b"o\0"):
                word.vowels[index] = b"i"
    if start and prefix.start[prefix.size - 1] == b"#":
        if word.letters[start] in b"tvd*rzs$SDTZln":
            word.flags[start] |= SHADDA | ASSIMILATED
        elif word.letters[start] != b"{" and not word.vowels[start - 1]:
            word.vowels[start - 1] = b"o"


cdef inline bint is_long(const Word* word, int index) noexcept nogil:
    return index > 0 and not word.flags[index] & SHADDA and (
        (word.letters[index] == b"w" and word.vowels[index - 1] == b"u")
        or (word.letters[index] == b"y" and word.vowels[index - 1] == b"i")
    )


cdef int vowel_faults(const Word* written, const Word* word, int* slips) noexcept nogil:
    """Compare the marks. `slips` counts the differences that only make it less likely."""
    cdef int faults = 0, last = word.size - 1, index
    cdef char mark, own
    cdef uint8_t marks, flags
    for index in range(word.size):
        mark, own = written.vowels[index], word.vowels[index]
        marks, flags = written.flags[index], word.flags[index]
        if not own and is_long(word, index):
            own = b"o"
        if word.letters[index] == b"Y" and (marks & SHADDA or mark in b"aiuNK"):
            return CONTRADICTS
        if marks & DAGGER and not flags & DAGGER:
            return CONTRADICTS
        # A shadda on the first letter is the last word's doing.
        if marks & SHADDA and not flags & (SHADDA | OPEN) and own and index:
            return CONTRADICTS
        if flags & SHADDA and not (marks & SHADDA or flags & ASSIMILATED) and mark in b"aiu":
            if 2 * written.marked > written.size:
                faults = LOOSE
            else:
                slips[0] += 1
        if not mark or not own or mark == own or (mark == b"o" and own in b"12"):
            continue
        if (own == b"1" and mark == b"a") or (own == b"2" and mark == b"u"):
            continue
        if index == last and mark == b"i" and own in b"o12" and not is_long(word, index):
            slips[0] += 1  # the helping vowel before the next word
        elif index == last and mark == b"o":
            faults = LOOSE
        else:
            return CONTRADICTS
    return faults


cdef inline bint agree(const Table* table, int first, int second) noexcept nogil:
    return table.compatible[first * table.row + (second >> 3)] >> (second & 7) & 1


cdef bint is_cheaper(const Analysis& first, const Analysis& second) noexcept nogil:
    return first.best.cost < second.best.cost


cdef object column(const void* data, size_t count, dtype):
    array = np.empty(count, dtype)
    cdef uint8_t[::1] target = array.view(np.uint8)
    if count:
        memcpy(&target[0], data, target.shape[0])
    return array


@cython.final
cdef class Search:
    """The workspace and the results of one batch."""

    cdef Settings settings
    cdef vector[Table] tables
    cdef vector[Word] spellings
    cdef vector[Match] prefixes, stems, suffixes, enclitics
    cdef vector[vector[Ending]] endings  # by where they start
    cdef vector[Candidate] candidates
    cdef vector[Analysis] analyses
    cdef string buffer, pool
    cdef unordered_map[uint64_t, int] ids
    cdef vector[int32_t] offsets, rows, forms, lemmas
    cdef vector[float] costs
    cdef vector[uint64_t] tags

    cdef void find(
        self, vector[Match]& found, const Table* table, int slot, const char* letters, int size
    ) noexcept nogil:
        cdef const Morpheme* entry
        cdef Match match
        cdef int index, pair
        cdef bint is_wasl
        found.clear()
        if size > table.longest[slot]:
            return
        index = table.heads[hash_key(slot, letters, size) & (table.buckets - 1)]
        while index >= 0:
            entry = table.morphemes + index
            index = entry.following
            if entry.slot != slot or entry.letters.size != size:
                continue
            match = Match(entry, table.shapes[entry.shape].category, 0, 0)
            for position in range(size):
                pair = (letters[position] & 127) << 7 | (entry.letters.start[position] & 127)
                match.cost += self.settings.costs[pair]
                if match.cost == INFINITY:
                    break
                if self.settings.overwrites[pair]:
                    is_wasl = letters[position] == b"<" and entry.letters.start[position] == b"{"
                    match.faults |= WASL if is_wasl else OVERWRITES
            else:
                found.push_back(match)

    cdef void find_endings(self, const Table* table, const Word* word) noexcept nogil:
        cdef int start, end
        for start in range(word.size + 1):
            self.endings[start].clear()
        for end in range(1, word.size + 1):
            self.find(self.enclitics, table, ENCLITIC, word.letters + end, word.size - end)
            for start in range(1, end + 1 if self.enclitics.size() else 0):
                self.find(self.suffixes, table, SUFFIX, word.letters + start, end - start)
                for suffix in self.suffixes:
                    for enclitic in self.enclitics:
                        if agree(table, enclitic.category, suffix.category):
                            self.endings[start].push_back(Ending(suffix, enclitic))

    cdef void collect(self, int part, int spelling, int slot, float cost) noexcept nogil:
        """Add the candidates whose stem is of this slot."""
        cdef const Table* table = &self.tables[part]
        cdef const Word* word = &self.spellings[spelling]
        cdef const Ending* ending
        cdef Candidate candidate
        cdef int start, end
        if not table.longest[slot]:
            return
        candidate.part, candidate.spelling = part, spelling
        self.find_endings(table, word)
        for start in range(word.size):
            self.find(self.prefixes, table, PREFIX, word.letters, start)
            candidate.start = start
            for end in range(start + 1, word.size + 1 if self.prefixes.size() else 0):
                if self.endings[end].empty():
                    continue
                self.find(self.stems, table, slot, word.letters + start, end - start)
                for stem in self.stems:
                    for prefix in self.prefixes:
                        if not agree(table, prefix.category, stem.category):
                            continue
                        for index in range(self.endings[end].size()):
                            ending = &self.endings[end][index]
                            if (
                                agree(table, stem.category, ending.suffix.category)
                                and agree(table, stem.category, ending.enclitic.category)
                                and agree(table, prefix.category, ending.suffix.category)
                                and agree(table, prefix.category, ending.enclitic.category)
                            ):
                                self.add(candidate, prefix, stem, ending, cost)

    cdef void add(
        self, Candidate candidate, Match prefix, Match stem, const Ending* ending, float cost
    ) noexcept nogil:
        cdef const Word* written = &self.spellings[candidate.spelling]
        cdef Match[4] matches = [prefix, stem, ending.suffix, ending.enclitic]
        cdef Word word
        cdef int slips = 0
        candidate.cost = candidate.faults = 0
        for slot in range(4):
            candidate.morphemes[slot] = matches[slot].morpheme
            candidate.cost += matches[slot].morpheme.cost
            candidate.faults |= matches[slot].faults
            cost += matches[slot].cost
        candidate.source = RESPELLED if cost else LEXICON
        if stem.morpheme.slot == PATTERN:
            candidate.source = GUESSED
        if written.marked:
            vocalize(&word, &candidate, written)
            candidate.faults |= vowel_faults(written, &word, &slips)
        candidate.cost += cost
        if not candidate.faults & CONTRADICTS:
            candidate.cost += slips * self.settings.slight_cost
        self.candidates.push_back(candidate)

    cdef int least_faults(self) noexcept nogil:
        cdef int least = LOOSE | OVERWRITES | CONTRADICTS
        for index in range(self.candidates.size()):
            least = min(least, self.candidates[index].faults)
        return least

    cdef float least_cost(self, int faults) noexcept nogil:
        cdef float least = INFINITY
        for index in range(self.candidates.size()):
            if self.candidates[index].faults <= faults:
                least = min(least, self.candidates[index].cost)
        return least

    cdef void excuse_wasl(self) noexcept nogil:
        """The slip is so common that it may beat a rare word that is right with the hamza."""
        cdef int faults = self.least_faults(), others
        cdef float best = self.least_cost(faults)
        for index in range(self.candidates.size()):
            others = self.candidates[index].faults & ~WASL
            if others < faults or self.candidates[index].cost < best:
                self.candidates[index].faults = others

    cdef void look_up(self, const Text* spellings, const float* costs, int count) noexcept nogil:
        cdef int spelling, part, faults
        cdef float best, limit
        self.candidates.clear()
        self.analyses.clear()
        self.spellings.resize(count)
        for spelling in range(count):
            self.read(&self.spellings[spelling], spellings[spelling])
            for part in range(<int>self.tables.size()):
                self.collect(part, spelling, STEM, costs[spelling])
        self.excuse_wasl()
        faults = self.least_faults()
        best = self.least_cost(faults)
        self.keep(faults, INFINITY)
        if best > self.settings.guess_above:
            self.candidates.clear()
            for spelling in range(count):
                if self.candidates.empty():
                    for part in range(<int>self.tables.size()):
                        self.collect(part, spelling, PATTERN, costs[spelling])
            if best == INFINITY:
                faults = self.least_faults()
            limit = self.least_cost(faults) + self.settings.guess_beam
            self.keep(faults, min(limit, best + self.settings.guess_margin))
            self.demote_guesses()
        stable_sort(self.analyses.begin(), self.analyses.end(), is_cheaper)
        for index in range(self.analyses.size()):
            self.write(&self.analyses[index])
        self.offsets.push_back(self.costs.size())

    cdef void demote_guesses(self) noexcept nogil:
        """No guess comes before the best analysis of the word as it is spelled."""
        cdef float[3] least = [INFINITY, INFINITY, INFINITY]
        cdef Candidate* each
        for index in range(self.analyses.size()):
            each = &self.analyses[index].best
            least[each.source] = min(least[each.source], each.cost)
        for index in range(self.analyses.size()):
            each = &self.analyses[index].best
            if each.source == GUESSED and least[GUESSED] < least[LEXICON] + 1 < INFINITY:
                each.cost += least[LEXICON] + 1 - least[GUESSED]

    cdef void read(self, Word* word, Text text) noexcept nogil:
        cdef int index
        word.size = word.marked = 0
        if not append(word, text):
            word.size = 0
        for index in range(1, word.size):
            # Many put a shadda, a fatha or its tanween on the alif that follows it.
            if word.letters[index] == b"A" and word.flags[index] & SHADDA:
                word.flags[index - 1] |= SHADDA
                word.flags[index] ^= SHADDA
            if word.letters[index] in b"AY" and word.vowels[index] in b"aF" and not (
                word.flags[index] & SHADDA or word.vowels[index - 1] == b"i"
            ):
                if word.vowels[index] == b"F" or not word.vowels[index - 1]:
                    word.vowels[index - 1] = word.vowels[index]
                word.vowels[index] = 0

    cdef void keep(self, int faults, float limit) noexcept nogil:
        """Make analyses of the candidates, one of all those that say the same."""
        cdef const Candidate* candidate
        cdef const Table* table
        cdef const Shape* shape
        cdef Analysis new
        cdef uint64_t fixed, fixed_mask
        cdef int slot
        for index in range(self.candidates.size()):
            candidate = &self.candidates[index]
            if candidate.faults > faults or candidate.cost > limit:
                continue
            table = &self.tables[candidate.part]
            new.best = candidate[0]
            new.tag = new.signature = fixed = fixed_mask = 0
            for slot in range(STEM, STEM + 4):  # the prefix last
                shape = table.shapes + candidate.morphemes[slot % 4].shape
                new.tag = new.tag & ~shape.tag_mask | shape.tag
                fixed = fixed & ~shape.fixed_mask | shape.fixed
                fixed_mask |= shape.fixed_mask
                new.signature += shape.clitic_hash
            new.tag = new.tag & ~fixed_mask | fixed
            self.spell_base(candidate)
            new.signature = hash_text(new.signature, self.buffer.data(), self.buffer.size())
            self.buffer.clear()
            self.fill(table.strings[candidate.morphemes[STEM].lemma], candidate)
            new.signature = hash_text(new.signature, self.buffer.data(), self.buffer.size())
            new.signature = mix(new.signature, new.tag & ~self.settings.merged)
            vocalize(&new.vocalized, candidate, &self.spellings[candidate.spelling])
            self.merge(&new)

    cdef void merge(self, const Analysis* new) noexcept nogil:
        cdef Analysis* old
        for index in reversed(range(self.analyses.size())):
            old = &self.analyses[index]
            if old.signature != new.signature:
                continue
            old.tag |= new.tag
            if old.best.spelling == new.best.spelling:
                for position in range(old.vocalized.size):
                    if old.vocalized.vowels[position] != new.vocalized.vowels[position]:
                        old.vocalized.vowels[position] = 0
                if new.best.cost < old.best.cost:
                    old.best = new.best
            return
        self.analyses.push_back(new[0])

    cdef void fill(self, Text text, const Candidate* candidate) noexcept nogil:
        """Append to the buffer, with the letters that the stem's wildcards matched in turn."""
        cdef Text stem = candidate.morphemes[STEM].letters
        cdef const char* letters = self.spellings[candidate.spelling].letters + candidate.start
        cdef int position = 0
        for index in range(text.size):
            if not is_wild(text.start[index]):
                self.buffer.push_back(shown(text.start[index]))
                continue
            while position < stem.size and not is_wild(stem.start[position]):
                position += 1
            if position < stem.size:
                self.buffer.push_back(letters[position])
                position += 1

    cdef void spell_base(self, const Candidate* candidate) noexcept nogil:
        self.buffer.clear()
        for slot in range(4):
            self.fill(candidate.morphemes[slot].restored, candidate)

    cdef void spell_vowels(self, const Analysis* analysis) noexcept nogil:
        cdef const Word* word = &analysis.vocalized
        cdef const Word* written = &self.spellings[analysis.best.spelling]
        cdef char vowel
        cdef uint8_t flags
        self.buffer.clear()
        for index in range(word.size):
            vowel, flags = word.vowels[index], word.flags[index]
            if not analysis.best.faults & CONTRADICTS:
                vowel, flags = written.vowels[index] or vowel, flags | written.flags[index]
            vowel = <char>b"o" if vowel in b"12" else vowel
            self.buffer.push_back(shown(word.letters[index]))
            if vowel and not (vowel == b"o" and is_long(word, index)):
                self.buffer.push_back(vowel)
            if flags & SHADDA:
                self.buffer.push_back(b"~")
            if flags & DAGGER:
                self.buffer.push_back(b"`")

    cdef int intern(self) noexcept nogil:
        """The id of the string in the buffer."""
        cdef uint64_t key = hash_text(1, self.buffer.data(), self.buffer.size())
        cdef int count = self.ids.size()
        found = self.ids.find(key)
        if found != self.ids.end():
            return dereference(found).second
        self.ids[key] = count
        self.pool.append(self.buffer).push_back(b"\n")
        return count

    cdef int name(self, int index, const Candidate* candidate) noexcept nogil:
        self.buffer.clear()
        self.fill(self.tables[candidate.part].strings[index], candidate)
        return self.intern()

    cdef void write_clitics(self, const Candidate* candidate, bint after) noexcept nogil:
        cdef const Table* table = &self.tables[candidate.part]
        cdef const Shape* shape
        cdef int first
        for slot in range(4):
            shape = table.shapes + candidate.morphemes[slot].shape
            first = shape.first + after * shape.before
            for index in range(first, first + (shape.after if after else shape.before)):
                self.forms.push_back(self.name(table.clitics[index].form, candidate))
                self.lemmas.push_back(self.name(table.clitics[index].lemma, candidate))
                self.tags.push_back(table.clitics[index].tag)

    cdef void write(self, const Analysis* analysis) noexcept nogil:
        cdef const Candidate* best = &analysis.best
        cdef const Morpheme* stem = best.morphemes[STEM]
        cdef const Word* written = &self.spellings[best.spelling]
        cdef int first = self.tags.size(), base, spelling
        self.write_clitics(best, False)
        base = self.tags.size() - first
        self.spell_base(best)
        spelling = self.intern()
        self.forms.push_back(spelling)
        self.lemmas.push_back(self.name(stem.lemma, best))
        self.tags.push_back(analysis.tag)
        self.write_clitics(best, True)
        if <int>self.tags.size() == first + 1:
            self.buffer.assign(written.letters, written.size)
            self.forms[first] = self.intern()
        self.spell_vowels(analysis)
        cdef int32_t[9] row = [
            self.tags.size(), base, best.source, best.faults < CONTRADICTS, self.intern(),
            spelling, self.name(stem.root, best),
            best.part, stem - self.tables[best.part].morphemes,
        ]
        for index in range(9):
            self.rows.push_back(row[index])
        self.costs.push_back(best.cost)


def find_morphemes(Part part not None, bytes text not None, const float[:, ::1] costs not None):
    """For each line of the text, every prefix, stem and suffix that spell it as its vowels allow.

    Nothing is merged or ranked. Returns the lines' offsets, and rows of three morphemes.
    """
    cdef Search search = Search()
    cdef vector[Text] lines = split_lines(text, len(text))
    cdef vector[uint8_t] overwrites = vector[uint8_t](128 * 128)
    cdef int faults, slot
    if np.shape(costs) != (128, 128):
        raise ValueError("the letters' costs have the wrong size")
    search.settings = Settings(&costs[0, 0], overwrites.data(), 0, 0, 0, 0, 0)
    with nogil:
        search.tables.push_back(part.table)
        search.spellings.resize(1)
        search.endings.resize(LONGEST + 1)
        search.offsets.push_back(0)
        for line in lines:
            search.candidates.clear()
            search.read(&search.spellings[0], line)
            search.collect(0, 0, STEM, 0)
            faults = search.least_faults()
            for each in search.candidates:
                for slot in range(ENCLITIC if each.faults <= faults else 0):
                    search.rows.push_back(each.morphemes[slot] - part.table.morphemes)
            search.offsets.push_back(search.rows.size() // 3)
    return (
        column(search.offsets.data(), search.offsets.size(), np.int32),
        column(search.rows.data(), search.rows.size(), np.int32).reshape(-1, 3),
    )


def look_up(
    parts, bytes text not None, const float[::1] spelling_costs not None,
    const int32_t[::1] counts not None, const float[:, ::1] letter_costs not None,
    const uint8_t[:, ::1] overwrites not None, uint64_t merged, float slight_cost,
    float guess_above, float guess_margin, float guess_beam,
):
    """Analyze words, each of which has `counts[i]` spellings, one to a line of the text."""
    cdef Search search = Search()
    cdef vector[Text] lines = split_lines(text, len(text))
    cdef size_t start = 0
    parts = tuple(parts)  # alive until the search ends
    if (
        np.min(counts, initial=0) < 0 or not np.sum(counts) == lines.size() == len(spelling_costs)
        or not np.shape(letter_costs) == np.shape(overwrites) == (128, 128)
    ):
        raise ValueError("the spellings, their counts and their costs do not match")
    for part in parts:
        if not isinstance(part, Part):
            raise TypeError("a part of the lexicon is not a Part")
        search.tables.push_back((<Part>part).table)
    search.settings = Settings(
        &letter_costs[0, 0], &overwrites[0, 0], merged,
        slight_cost, guess_above, guess_margin, guess_beam,
    )
    cdef const float* costs = &spelling_costs[0] if lines.size() else NULL
    with nogil:
        search.endings.resize(LONGEST + 1)
        search.offsets.push_back(0)
        search.intern()
        for word in range(counts.shape[0]):
            search.look_up(lines.data() + start, costs + start, counts[word])
            start += counts[word]
    return (
        search.pool,
        column(search.offsets.data(), search.offsets.size(), np.int32),
        column(search.rows.data(), search.rows.size(), np.int32).reshape(-1, 9),
        column(search.costs.data(), search.costs.size(), np.float32),
        column(search.forms.data(), search.forms.size(), np.int32),
        column(search.lemmas.data(), search.lemmas.size(), np.int32),
        column(search.tags.data(), search.tags.size(), np.uint64),
    )
