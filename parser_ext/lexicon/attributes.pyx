"""The hashed attributes of a word and its analyses, which are the rows that the CRF reads.

An attribute is hashed as the UTF-8 of its value, with spaces between its parts, and is 0 if it
is empty. A call is one word's work, which costs less than releasing the GIL would.
"""

from libc.stdint cimport int64_t, uint16_t, uint32_t, uint8_t
from libc.string cimport memcpy
from libcpp.algorithm cimport lower_bound
from libcpp.string cimport string
from libcpp.vector cimport vector

from shabaka.parser_ext.crf.features cimport FIRST_TOKEN, LATER_TOKEN, WORD, mix
from shabaka.parser_ext.lexicon.affixes cimport Affixes, Shape
from shabaka.parser_ext.lexicon.hashes cimport (
    COMMON, bits, hashed, hashed_or, joined, mark, number, rivalry, spaced, summary, total_count,
    truth, unmarked, whole,
)
from shabaka.parser_ext.lexicon.letters cimport (
    Text, but_first, but_last, contains, equal, first, last, length, literal, of_bytes, split,
    stands_at, take, take_count, view,
)
from shabaka.parser_ext.lexicon.tables cimport CountTable, checksum

cpdef enum:
    # The roles of tokens.
    PROCLITIC = 0
    BASE = 1
    ENCLITIC = 2
    TRIGRAMS = 8
    # Letters of two bytes, which are all that may be folded.
    FOLDED_LETTERS = 0x800
    USAGE_FIELDS = 5

# `lattice.features` names the columns, and says what they hold.
cdef enum:
    TOKEN, FIRST, LAST, BEFORE, AFTER, NEXT_TAG
    KEY, TIMES, TAGS, INFLECTION, STEM, STEM_TAGS, TOGGLED_TAGS, ARTICLE, PREFIX, SUFFIX
    PATTERN, SIZE, FREQUENCY, COARSE, FINE, NOMINAL, INFLECTED, OTHER_FINE
    START1, START2, START3, START4, END1, END2, END3, END4
    TRIGRAM0, TRIGRAM1, TRIGRAM2, TRIGRAM3, TRIGRAM4, TRIGRAM5, TRIGRAM6, TRIGRAM7
    LAST_PROCLITIC, ENCLITIC_SIZE, SEEN, WORD_SEEN, GAIN, USUAL, EDGES
    SPELLED, HOST_SPELLED, ALONE_SPELLED, ALIF, HAMZA
    SCORE, BEST_TAG, ALL_TAGS, BEST_FEATS
    WIDTH

cdef enum:
    WORD_KEY, OPENING, CLOSING, WORD_TAGS, WORD_INFLECTION, START, END, WORD_COARSE, WORD_FINE


cdef struct Priors:
    float seen, known_host, split, respelled, seen_spelling
    float article_after_clitic, article_before_clitic


cdef struct Host:
    Text key  # empty if the treebank lacks it
    Text tag  # its usual one or, if it is guessed, its stem's
    bint is_guessed, is_foreign, has_article
    int frequency
    Text spellings, usual_alif
    uint32_t columns[WIDTH]


cdef struct Analysis:
    const Text *forms
    const Text *keys
    int size, base
    # How often the word was seen split so, spelled so, and at all.
    int64_t count, exact, total


cdef uint32_t tag_of(const Host *host, uint32_t value=0) noexcept nogil:
    """In lower case if it is guessed."""
    cdef int i
    cdef uint8_t byte
    for i in range(host.tag.size):
        byte = host.tag.data[i]
        value = mix(value, byte + 32 if host.is_guessed and c"A" <= byte <= c"Z" else byte) | 1
    return value


cdef inline uint32_t article_of(const Host *host, uint32_t value=0) noexcept nogil:
    return mark("+", value) if host.has_article else mark("-", value)


cdef inline uint32_t kind_of(const Host *host, uint32_t value=0) noexcept nogil:
    return article_of(host, spaced(tag_of(host, value)))


cdef class AttributeHasher:
    cdef Affixes affixes
    cdef CountTable analyses, restored, spellings, tags, stems, hamzas, inflections
    cdef const uint32_t[::1] usage_keys
    cdef const uint8_t[:, ::1] usage
    cdef const uint16_t[::1] folded
    cdef Priors priors
    cdef object lists  # the owners of the texts below
    cdef Text alifs, confused_ends, yas, third_lam, likely_proclitics
    cdef vector[Text] sure_openings, closed_tags

    def __cinit__(
        self,
        Affixes affixes not None,
        dict tables not None,
        const uint32_t[::1] usage_keys not None,
        const uint8_t[:, ::1] usage not None,
        const uint16_t[::1] folded not None,
        Priors priors,
        dict letters not None,
    ):
        if usage.shape[0] != usage_keys.shape[0] or usage.shape[1] != USAGE_FIELDS:
            raise ValueError("the records of usage do not fit their keys")
        if folded.shape[0] != FOLDED_LETTERS or None in (*tables.values(), *letters.values()):
            raise ValueError("a table is missing or of the wrong size")
        self.affixes, self.folded, self.priors = affixes, folded, priors
        self.usage_keys, self.usage, self.lists = usage_keys, usage, dict(letters)
        self.analyses, self.restored = tables["analyses"], tables["restored"]
        self.spellings, self.tags, self.stems = tables["spellings"], tables["tags"], tables["stems"]
        self.hamzas, self.inflections = tables["hamzas"], tables["inflections"]
        self.alifs, self.yas = of_bytes(letters["alifs"]), of_bytes(letters["yas"])
        self.confused_ends = of_bytes(letters["confused_ends"])
        self.third_lam = of_bytes(letters["third_lam"])
        self.likely_proclitics = of_bytes(letters["likely_proclitics"])
        self.sure_openings = split(of_bytes(letters["sure_openings"]), b" ")
        self.closed_tags = split(of_bytes(letters["closed_tags"]), b" ")

    def describe(
        self,
        bytes forms not None,
        bytes keys not None,
        bytes roles not None,
        bytes outside not None,
    ):
        cdef Text role = of_bytes(roles), others = of_bytes(outside), fields
        cdef string folded_keys = self.fold(of_bytes(keys))
        cdef vector[Text] form = split(of_bytes(forms), b"\n")
        cdef vector[Text] key = split(view(folded_keys), b"\n")
        cdef int rows = role.size + 1, row = 1, i
        if not <int>form.size() == <int>key.size() == rows:
            raise ValueError("there must be a form and a key for the word and for each role")
        cdef vector[uint32_t] hashes = vector[uint32_t](<size_t>rows * WIDTH)
        cdef vector[float] priors = vector[float](rows)
        cdef string kinds = string(rows, <char>LATER_TOKEN)
        cdef Host word, other
        cdef const Host *host
        cdef Analysis analysis
        cdef uint32_t *columns
        cdef Text seen = self.analyses.find(key[0])
        cdef bint is_restored = self.restored.find(form[0]).size
        self.describe_host(key[0], &word)
        self.describe_word(key[0], seen, &word, hashes.data())
        kinds[0] = WORD
        while row < rows:
            analysis = Analysis(&form[row], &key[row], 0, 0, 0, 0, 0)
            i = row - 1
            while i < role.size and role.data[i] == PROCLITIC:
                i += 1
            if i == role.size or role.data[i] != BASE:
                raise ValueError("an analysis has no base")
            analysis.base = i + 1 - row
            while i + 1 < role.size and role.data[i + 1] == ENCLITIC:
                i += 1
            analysis.size = i + 2 - row
            self.count(seen, &analysis)
            host = &word
            if not equal(analysis.keys[analysis.base], key[0]):
                self.describe_host(analysis.keys[analysis.base], &other)
                host = &other
            columns = &hashes[<size_t>row * WIDTH]
            self.describe_clitics(&analysis, host, columns)
            columns += analysis.base * WIDTH
            priors[row] = self.describe_base(form[0], &word, is_restored, &analysis, host, columns)
            fields = take(&others, b"\n")
            for i in range(SCORE, WIDTH):
                columns[i] = hashed(take(&fields, b"\t"))
            kinds[row] = FIRST_TOKEN
            row += analysis.size
        return (
            (<char *>hashes.data())[:hashes.size() * sizeof(uint32_t)],
            <bytes>kinds,
            (<char *>priors.data())[:rows * sizeof(float)],
        )

    cdef string fold(self, Text text):
        cdef string result = string(<const char *>text.data, text.size)
        cdef int i, letter
        for i in range(text.size - 1):
            if text.data[i] & 0xE0 == 0xC0:
                letter = self.folded[(text.data[i] & 0x1F) << 6 | text.data[i + 1] & 0x3F]
                result[i], result[i + 1] = 0xC0 | letter >> 6, 0x80 | letter & 0x3F
        return result

    cdef int count(self, Text seen, Analysis *analysis) except -1:
        cdef Text encoded
        cdef string tokens
        cdef int64_t count
        cdef int i
        while seen.size:
            count = take_count(&seen, &encoded)
            analysis.total += count
            tokens.assign(<const char *>encoded.data, encoded.size)
            for i in range(encoded.size):
                if tokens[i] == c"<" or tokens[i] == c">":
                    tokens[i] = c"\n"
            if equal(view(tokens), whole(analysis.forms, analysis.size)):
                analysis.exact = count
            tokens = self.fold(view(tokens))
            if equal(view(tokens), whole(analysis.keys, analysis.size)):
                analysis.count += count
        return 0

    cdef const uint8_t *find_usage(self, Text key) noexcept nogil:
        cdef uint32_t wanted = checksum(key)
        cdef const uint32_t *start = &self.usage_keys[0]
        cdef const uint32_t *end = start + self.usage_keys.shape[0]
        cdef const uint32_t *found = lower_bound(start, end, wanted)
        return &self.usage[found - start, 0] if found < end and found[0] == wanted else NULL

    cdef int describe_host(self, Text key, Host *host) except -1:
        cdef uint32_t *columns = host.columns
        cdef int i
        for i in range(WIDTH):
            columns[i] = 0
        host.is_foreign, host.is_guessed = unmarked(key).size < key.size, False
        host.has_article, host.frequency = False, 0
        host.spellings = host.usual_alif = literal("")
        if host.is_foreign:
            host.key, host.tag = unmarked(key), first(unmarked(key), 1)
            columns[KEY], columns[TAGS] = hashed(host.key), hashed(host.tag)
            columns[ARTICLE] = article_of(host)
            return 0

        cdef Shape shape = self.affixes.cut(key)
        cdef Text bare = shape.bare, shared = self.affixes.shared(shape), toggled = bare
        cdef Text tags = self.tags.find(key), stem_tags = self.stems.find(shared)
        cdef int times = bits(total_count(tags)), letters = length(bare)
        cdef string pattern = self.affixes.masked(shape.stem), definite
        if not shape.has_article:
            definite.assign(<const char *>self.affixes.article.data, self.affixes.article.size)
            definite.append(<const char *>key.data, key.size)
            toggled = view(definite)
        host.has_article, host.is_guessed = shape.has_article, not tags.size
        host.key = key if tags.size else literal("")
        if tags.size:
            host.spellings = self.spellings.find(key)
        if equal(first(bare, 1), first(self.alifs, 1)):
            host.usual_alif = self.hamzas.commonest(shape.stem)
        columns[KEY], columns[TIMES], columns[TAGS] = hashed(host.key), number(times), summary(tags)
        columns[INFLECTION] = hashed(self.inflections.commonest(key)) if tags.size else mark("?")
        columns[STEM] = hashed(shared) if stem_tags.size else 0
        columns[STEM_TAGS] = summary(stem_tags)
        columns[TOGGLED_TAGS] = hashed_or(self.tags.commonest(toggled), "?")
        columns[ARTICLE] = article_of(host)
        columns[PREFIX] = hashed_or(self.affixes.prefix(shape.stem), "-")
        columns[SUFFIX] = hashed_or(shape.suffix, "-")
        columns[PATTERN], columns[SIZE] = hashed_or(view(pattern), "-"), number(min(letters, 9))
        if not tags.size:
            tags = stem_tags if stem_tags.size else literal("?")
        host.tag = take(&tags, b" ")

        cdef const uint8_t *record
        if self.usage_keys.shape[0]:
            record = self.find_usage(key)
            host.frequency = record[0] if record else 0
            columns[FREQUENCY] = number(host.frequency)
            for i in range(1, USAGE_FIELDS):
                columns[FREQUENCY + i] = number(record[i]) if record else mark("?")
            if times < COMMON:
                record = self.find_usage(toggled)
                columns[OTHER_FINE] = number(record[FINE - FREQUENCY]) if record else mark("?")
        for i in range(END1 - START1 if times < COMMON else 0):
            columns[START1 + i] = hashed(first(bare, i + 1))
            columns[END1 + i] = hashed(last(bare, i + 1))
        for i in range(min(letters - 2, <int>TRIGRAMS) if times < 2 else 0):
            columns[TRIGRAM0 + i] = hashed(first(but_first(bare, i), 3))
        return 0

    cdef int describe_word(
        self, Text key, Text seen, const Host *word, uint32_t *columns
    ) except -1:
        cdef Text usual = take(&seen, b" "), proclitic = literal(""), rest, base = key, opening
        cdef string folded
        cdef bint has_enclitic = contains(usual, literal("<")), is_opened = False
        if usual.size:
            folded = self.fold(usual)
            rest = view(folded)
            while rest.size:
                base = take(&rest, b">")
            base = take(&base, b"<")
            if contains(usual, literal(">")):
                rest = usual
                proclitic = take(&rest, b">")
        elif not word.is_foreign:
            for opening in self.sure_openings:
                is_opened |= stands_at(key, 0, opening)
            if is_opened or (
                contains(self.likely_proclitics, first(key, 1))
                and self.tags.find(but_first(key, 1)).size
            ):
                proclitic, base = first(key, 1), but_first(key, 1)
        cdef Host other
        cdef const Host *host = word
        if not equal(base, key):
            self.describe_host(base, &other)
            host = &other
        columns[<int>WORD_KEY] = hashed(key) if usual.size else hashed_or(word.key, "?")
        columns[<int>OPENING] = kind_of(host, spaced(hashed(proclitic)))
        columns[<int>CLOSING] = truth(has_enclitic, spaced(kind_of(host)))
        columns[<int>WORD_TAGS] = columns[<int>WORD_INFLECTION] = host.columns[TAGS]
        if not host.is_foreign:
            columns[<int>WORD_INFLECTION] = article_of(host, spaced(host.columns[INFLECTION]))
        columns[<int>START] = hashed(first(unmarked(key), 2))
        columns[<int>END] = hashed(last(unmarked(key), 2))
        columns[<int>WORD_COARSE] = word.columns[COARSE]
        columns[<int>WORD_FINE] = word.columns[FINE]
        return 0

    cdef void describe_clitics(
        self, const Analysis *analysis, const Host *host, uint32_t *columns
    ) noexcept nogil:
        cdef Text key, tag
        cdef int i
        for i in range(analysis.size):
            key = unmarked(analysis.keys[i])
            if i < analysis.base:
                columns[TOKEN], columns[NEXT_TAG] = mark("+", hashed(key)), kind_of(host)
                columns[FIRST] = 0 if i else mark("p")
            elif i > analysis.base:
                columns[TOKEN], columns[BEFORE] = hashed(key, mark("+")), tag_of(host)
                columns[LAST] = mark("e") if i + 1 == analysis.size else 0
                for tag in self.closed_tags:
                    if not host.is_guessed and equal(host.tag, tag):
                        columns[BEFORE] = hashed(host.key)
            columns += WIDTH

    cdef float describe_base(
        self, Text written, const Host *word, bint is_restored, const Analysis *analysis,
        const Host *host, uint32_t *columns,
    ) noexcept nogil:
        """Fill the base's row, and give the prior score of its analysis."""
        cdef int base = analysis.base, enclitics = analysis.size - base - 1
        cdef int64_t count = analysis.count, exact = analysis.exact
        cdef Text form = analysis.forms[base], enclitic
        cdef bint is_split = analysis.size > 1
        cdef float prior = self.priors.seen * (count > 0)
        prior += self.priors.known_host * (host.key.size > 0)
        memcpy(columns, host.columns, sizeof(host.columns))
        columns[TOKEN] = hashed_or(form if host.spellings.size else host.key, "?")
        columns[FIRST], columns[LAST] = 0 if base else mark("b"), 0 if enclitics else mark("b")
        columns[BEFORE] = joined(analysis.keys, base)
        columns[AFTER] = joined(analysis.keys + base + 1, enclitics)
        columns[LAST_PROCLITIC] = hashed(unmarked(analysis.keys[base - 1])) if base else mark("-")
        columns[ENCLITIC_SIZE] = mark("-")
        if enclitics:
            enclitic = unmarked(analysis.keys[base + enclitics])
            columns[ENCLITIC_SIZE] = number(min(length(enclitic), 2))
        columns[SEEN] = number(bits(count), spaced(truth(is_split)))
        columns[SEEN] = number(bits(analysis.total - count), spaced(columns[SEEN]))
        columns[WORD_SEEN] = truth(analysis.total > 0)
        if is_split or is_restored:
            columns[SPELLED] = rivalry(exact, count - exact)
            prior += self.priors.seen_spelling * (0 < exact == count)
        cdef bint is_as_written = self.describe_spelling(written, form, is_split, host, columns)
        if not is_split:
            return prior
        if self.usage_keys.shape[0]:
            columns[GAIN] = number(min(max(host.frequency - word.frequency, -4), 6))
        prior += self.priors.split + self.priors.respelled * (not is_as_written)
        if not host.key.size and stands_at(form, 0, self.third_lam):
            prior += self.priors.respelled
        if host.has_article and enclitics:
            return prior + self.priors.article_before_clitic
        return prior + self.priors.article_after_clitic * host.has_article

    cdef bint describe_spelling(
        self, Text written, Text form, bint is_split, const Host *host, uint32_t *columns
    ) noexcept nogil:
        """How the treebank would spell the host. Tells whether it is as the word has it."""
        cdef Text bare = but_first(form, length(self.affixes.article) * host.has_article)
        cdef Text start = first(bare, 1), end = last(form, 1), rest = host.spellings, spelling
        cdef int64_t count, alone = 0, bound = 0, all_alone = 0, all_bound = 0
        while rest.size:
            count = take_count(&rest, &spelling)
            if equal(last(spelling, 1), literal("+")):
                all_bound += count
                bound += count * equal(but_last(spelling, 1), form)
            else:
                all_alone += count
                alone += count * equal(spelling, form)
        if host.spellings.size:
            columns[USUAL] = rivalry(alone + bound, all_alone + all_bound - alone - bound)
        cdef bint has_alif = contains(self.alifs, start)
        columns[EDGES] = hashed(
            end if contains(self.confused_ends, end) else literal("-"),
            hashed(start) if has_alif else mark("-"),
        )
        if not is_split:
            return True
        # The ends of a host change by rule, so only its middle and first letter are compared.
        cdef bint is_as_written = contains(
            written, bare if contains(self.yas, end) else but_last(bare, 1)
        )
        cdef uint32_t opening = spaced(truth(is_as_written))
        columns[HOST_SPELLED] = rivalry(bound, all_bound - bound, opening)
        columns[ALONE_SPELLED] = truth(is_as_written)
        if host.spellings.size:
            columns[ALONE_SPELLED] = number(bits(alone), opening)
        if has_alif:
            columns[ALIF], columns[HAMZA] = hashed(start), opening
            if host.usual_alif.size:
                columns[HAMZA] = truth(equal(start, host.usual_alif), opening)
        return is_as_written
