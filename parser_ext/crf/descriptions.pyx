"""A lexicon's readings of a new word: as objects, and as the rows that `ReadingCrf` reads.

`lattice.reading_weigher` names the rows' columns, in the order in which they are written here.
"""

cimport cython
from libc.stdint cimport int32_t, uint32_t, uint64_t
from libcpp.string cimport string
from libcpp.vector cimport vector

from shabaka.parser_ext.crf.features cimport FIRST_TOKEN, LATER_TOKEN, WORD, mix, mix_tag

cpdef enum:
    ROW_WIDTH = 18

cdef enum:
    # The fields of a `Reading`, and of a record of usage.
    SCORE = 4
    CODES = 5
    LEMMAS = 6
    SOURCE = 7
    FREQUENCY = 0
    COARSE = 1
    FINE = 2
    NOMINAL = 3
    INFLECTED = 4

# A named tuple's own constructor is a Python function.
cdef object NEW_TUPLE = tuple.__new__

cdef struct Masks:
    uint64_t upos, word_class, inherent, case, state


cdef inline uint32_t letters(str text, Py_ssize_t start, Py_ssize_t end, uint32_t key=1):
    """Never 0, which would turn a template off."""
    cdef Py_ssize_t i
    for i in range(max(start, 0), min(end, len(text))):
        key = mix(key, <Py_UCS4>text[i])
    return key | 1


cdef inline uint32_t whole(str text, uint32_t key=1):
    return letters(text, 0, len(text), key)


cdef inline uint32_t joined(tuple forms, Py_ssize_t start, Py_ssize_t end):
    cdef uint32_t key = 1
    for start in range(start, end):
        key = whole(forms[start], mix(key, 0))
    return key


cdef inline uint32_t masked(tuple codes, int start, int end, uint64_t mask, uint32_t key):
    for start in range(start, end):
        key = mix_tag(key, <uint64_t>codes[start] & mask)
    return key | 1


@cython.final
cdef class ReadingHasher:
    cdef Masks masks
    cdef double cost_scale, usual_beam
    cdef str article

    def __cinit__(self, Masks masks, str article not None, double cost_scale, double usual_beam):
        self.masks, self.article = masks, article
        self.cost_scale, self.usual_beam = cost_scale, usual_beam

    @cython.boundscheck(True)
    def describe(
        self, str typed not None, analyses, weights, list keys not None,
        const int32_t[:, ::1] usage not None, Py_ssize_t first, bint is_plain, cues,
    ):
        cdef vector[uint32_t] cells = vector[uint32_t](ROW_WIDTH)
        cdef vector[float] priors = vector[float](1)
        cdef string kinds = string(1, <char>WORD), starts = string(1, 0)
        cdef list by_choice = [], by_row = [None]
        cdef tuple reading, forms, readings, likeliest = None
        cdef Py_ssize_t index, base, best_base = 0, i, k
        cdef uint32_t key = whole(keys[first]), as_typed = whole(typed) if is_plain else key
        cdef uint64_t classes = 0, own_classes
        cdef double best = 0
        cdef vector[uint32_t] choices
        cdef uint32_t *row
        for _, base, readings in analyses:
            if likeliest is None or <double>readings[0][SCORE] > best:
                likeliest, best, best_base = tuple(readings[0]), readings[0][SCORE], base
        for index, (forms, base, readings) in enumerate(analyses):
            own_classes = 0
            choices.clear()
            for own in readings:
                if <double>own[SCORE] > best - self.usual_beam:
                    own_classes |= <uint64_t>own[CODES][base] & self.masks.word_class
                choices.push_back(self.choice(own[CODES], base))
            classes |= own_classes
            row = add_row(cells, kinds, starts, FIRST_TOKEN, False)
            self.describe_split(row, forms, base, keys[first + 1 + index], usage[first + 1 + index])
            row[0], row[15] = as_typed, readings[0][SOURCE] + 1
            row[16] = <int>(best - <double>readings[0][SCORE]) // 2 + 1
            row[17] = mix_tag(0, own_classes) | 1
            priors.push_back(0)
            by_row.append(None)
            # A choice's readings stand together, in the order of their likeliest.
            for i in range(<Py_ssize_t>choices.size()):
                if choices[i]:
                    by_choice.append(index)
                for k in range(i, <Py_ssize_t>choices.size() if choices[i] else 0):
                    if k == i or choices[k] == choices[i]:
                        choices[k] *= k == i
                        reading = tuple(readings[k])
                        row = add_row(cells, kinds, starts, LATER_TOKEN, k == i)
                        self.describe_reading(row, reading, base, best)
                        row[7] = whole(reading[LEMMAS][base]) if is_plain else key
                        row[14] = as_typed
                        priors.push_back(
                            (weights[index] if weights else 0)
                            - self.cost_scale * (best - <double>reading[SCORE])
                        )
                        by_row.append(readings[k])
        row = cells.data()
        self.describe_word(row, keys[first], usage[first], likeliest[CODES], best_base)
        row[7] = whole(likeliest[LEMMAS][best_base]) if is_plain else key
        row[9], row[10] = mix_tag(0, classes) | 1, cues(likeliest[CODES], typed)
        return (
            (<char *>cells.data())[:cells.size() * sizeof(uint32_t)], <bytes>kinds,
            (<char *>priors.data())[:priors.size() * sizeof(float)], <bytes>starts,
            by_choice, by_row,
        )

    cdef uint32_t choice(self, tuple codes, Py_ssize_t base) except? 0:
        cdef uint32_t key = masked(codes, 0, base, ~<uint64_t>0, 0)
        key = masked(codes, base, base + 1, self.masks.word_class, key)
        return masked(codes, base + 1, len(codes), ~<uint64_t>0, key)

    @cython.boundscheck(True)
    cdef int describe_word(
        self, uint32_t *row, str key, const int32_t[::1] usage, tuple codes, Py_ssize_t base
    ) except -1:
        cdef uint64_t own = codes[base]
        cdef uint32_t kind = mix_tag(0, own & (self.masks.word_class | self.masks.state))
        row[0], row[1] = whole(key), letters(key, 0, 2)
        row[2] = letters(key, len(key) - 2, len(key))
        row[3], row[4] = usage[<int>COARSE], usage[<int>FINE]
        row[5] = masked(codes, 0, 1, self.masks.upos, kind)
        row[6] = masked(codes, len(codes) - 1, len(codes), self.masks.upos, kind)
        row[8] = mix_tag(base > 0, own & (self.masks.inherent | self.masks.state)) | 1
        return 0

    @cython.boundscheck(True)
    cdef int describe_split(
        self, uint32_t *row, tuple forms, Py_ssize_t base, str host, const int32_t[::1] usage
    ) except -1:
        cdef Py_ssize_t size = len(host), bare = len(self.article) * host.startswith(self.article)
        row[2], row[3] = joined(forms, 0, base), joined(forms, base + 1, len(forms))
        row[1], row[4] = letters(forms[base], 0, 1, mix(row[2], row[3])), whole(host)
        row[5], row[6], row[7] = usage[<int>COARSE], usage[<int>FINE], usage[<int>FREQUENCY]
        row[8], row[9] = usage[<int>NOMINAL], usage[<int>INFLECTED]
        row[10], row[11] = letters(host, 0, 2), letters(host, size - 1, size)
        row[12], row[13] = letters(host, size - 2, size), letters(host, max(size - 3, bare), size)
        row[14] = min(size - bare, 9) + 16 * bare + 1
        return 0

    @cython.boundscheck(True)
    cdef int describe_reading(
        self, uint32_t *row, tuple reading, Py_ssize_t base, double best
    ) except -1:
        cdef tuple codes = reading[<int>CODES]
        cdef Py_ssize_t i, last = len(codes) - 1
        cdef double score = reading[<int>SCORE]
        cdef uint64_t[3] tags = [codes[base], base and codes[0], last > base and codes[last]]
        for i in range(3):
            row[2 * i], row[2 * i + 1] = <uint32_t>tags[i], tags[i] >> 32
        row[6] = masked(codes, 0, base, self.masks.upos, 0)
        row[8] = mix_tag(0, tags[0] & self.masks.inherent) | 1
        row[9] = mix_tag(0, tags[0] & self.masks.word_class) | 1
        row[10] = mix(masked(codes, 0, base, ~<uint64_t>0, 0), 0)
        row[10] = masked(codes, base + 1, last + 1, self.masks.upos | self.masks.case, row[10])
        row[11] = reading[<int>SOURCE] + 1
        row[12], row[13] = <int>min(best - score, 99) + 1, <int>min(abs(score), 99) // 2 + 1
        return 0


cdef uint32_t *add_row(
    vector[uint32_t] &cells, string &kinds, string &starts, char kind, char starts_choice
) except NULL:
    kinds.push_back(kind)
    starts.push_back(starts_choice)
    cells.resize(cells.size() + ROW_WIDTH)
    return &cells[cells.size() - ROW_WIDTH]


cdef inline str without_dagger_alif(str form):
    """A token has none. The treebank's spelling puts it back."""
    return form.replace("\u0670", "")


@cython.boundscheck(True)
def group_readings(found, float beam, int most, type reading, type analysis, describe):
    cdef list strings = found.strings, by_type = [], groups, own
    cdef const int32_t[::1] offsets = found.offsets, firsts = found.token_offsets
    cdef const int32_t[::1] bases = found.bases, roots = found.roots, sources = found.sources
    cdef const int32_t[::1] form_ids = found.forms, lemma_ids = found.lemmas
    cdef const uint64_t[::1] tags = found.tags
    cdef const float[::1] costs = found.costs
    cdef Py_ssize_t word, i, k, start, end
    cdef tuple group
    cdef dict shared = {0: ()}
    for word in range(offsets.shape[0] - 1):
        groups = []
        for i in range(offsets[word], min(offsets[word + 1], offsets[word] + most)):
            if costs[i] > costs[offsets[word]] + beam:
                break
            start, end, base = firsts[i], firsts[i + 1], bases[i]
            forms = tuple([without_dagger_alif(strings[form_ids[k]]) for k in range(start, end)])
            lemmas = tuple([strings[lemma_ids[k]] for k in range(start, end)])
            codes, upos, feats = describe(tuple([tags[k] for k in range(start, end)]), base)
            for group in groups:
                if group[1] == base and group[0] == forms:
                    own = group[2]
                    break
            else:
                own = []
                groups.append((forms, base, own))
            # Readings stay in a cache, so equal parts are shared.
            lemmas = shared.setdefault(lemmas, lemmas)
            misc = shared.get(roots[i])
            if misc is None:
                misc = shared[roots[i]] = (("Root", strings[roots[i]]),)
            fields = upos, lemmas[base], feats, misc, -costs[i], codes, lemmas, sources[i]
            own.append(NEW_TUPLE(reading, fields))
        by_type.append([NEW_TUPLE(analysis, (*group[:2], tuple(group[2]))) for group in groups])
    return by_type
