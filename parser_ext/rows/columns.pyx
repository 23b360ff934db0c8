# cython: boundscheck=True
"""Taking rows from columns, and writing them as CoNLL-U."""

from cpython.unicode cimport PyUnicode_4BYTE_KIND, PyUnicode_FromKindAndData
from libcpp.string cimport to_string
from libcpp.vector cimport vector

ctypedef vector[Py_UCS4] Line

cdef Py_UCS4 SPACE = " ", BAR = "|"
cdef dict ESCAPES = str.maketrans({"%": "%25", "|": "%7C", " ": "%20"})


def take(list column not None, const Py_ssize_t[::1] rows not None):
    return [column[rows[i]] for i in range(rows.shape[0])]


def transposed(rows, Py_ssize_t width):
    cdef list cells = list(rows)
    return [[row[i] for row in cells] for i in range(width)]


cdef int put(Line &out, str text, Py_UCS4 end) except -1:
    """A cell, or a part of MISC, with no tab or line break."""
    if not text:
        text = "_"
    out.resize(out.size() + len(text) + 1, end)
    cdef Py_UCS4 letter
    cdef Py_UCS4 *place = &out.back() - len(text)
    for letter in text:
        place[0] = SPACE if letter in "\t\n\v\f\r\x1c\x1d\x1e\x85\u2028\u2029" else letter
        place += 1


cdef int put_item(Line &out, str text, Py_UCS4 end) except -1:
    put(out, text.replace("|", "%7C") if BAR in text else text, end)


cdef int put_number(Line &out, long long number, Py_UCS4 end) except -1:
    for digit in to_string(number):
        out.push_back(digit)
    out.push_back(end)


def conllu_rows(words, tokens, format_features, usual_roles):
    cdef list owners = tokens.words, forms = tokens.forms, roles = tokens.roles, misc = tokens.misc
    cdef list lemmas = tokens.lemmas, upos = tokens.upos, xpos = tokens.xpos, heads = tokens.heads
    cdef list relations = tokens.relations, starts = tokens.starts, ends = tokens.ends
    cdef list word_forms = words.forms, spaces = words.spaces, feats = tokens.feats, blocks = []
    cdef dict cells = {}  # Tokens share their features, whose hash would be slow.
    cdef Py_ssize_t first_word, first, last, start, end, word, i
    cdef Line out
    cdef object address
    for first_word, (first, last) in zip(words.offsets, tokens.ranges()):
        out.clear()
        end = first
        while end < last:
            start, word = end, first_word + <Py_ssize_t>owners[end]
            while end < last and owners[end] == owners[start]:
                end += 1
            usual, is_split = ("base",), end > start + 1
            if is_split:
                put_number(out, start - first + 1, "-")
                put_number(out, end - first, "\t")
                for cell in word_forms[word], "", "", "", "", "", "", "":
                    put(out, cell, "\t")
                put(out, "" if spaces[word] else "SpaceAfter=No", "\n")
                tags = [upos[i] or xpos[i] for i in range(start, end)]
                usual = usual_roles(tuple(forms[start:end]), tuple(tags))
            for i in range(start, end):
                # The official scorer finds an unsplit word in the text by its FORM.
                form = forms[i] if is_split else word_forms[word]
                put_number(out, i - first + 1, "\t")
                if (features := cells.get(address := <size_t><void *>feats[i])) is None:
                    features = cells[address] = format_features(feats[i])
                for cell in form, lemmas[i], upos[i], xpos[i], features:
                    put(out, cell, "\t")
                for cell in "" if heads[i] is None else f"{heads[i]}", relations[i], "":
                    put(out, cell, "\t")
                items = {key: value for key, value in misc[i]}
                if roles[i] != usual[i - start]:
                    items["Role"] = roles[i]
                if not (is_split or spaces[word]):
                    items["SpaceAfter"] = "No"
                if form != forms[i]:
                    items["TokenForm"] = forms[i].translate(ESCAPES)
                put_misc(out, items, starts[i], ends[i])
        blocks.append(PyUnicode_FromKindAndData(PyUnicode_4BYTE_KIND, out.data(), out.size()))
    return blocks


cdef int put_misc(Line &out, dict items, start, end) except -1:
    for key, value in items.items():
        if start is None or key != "TokenRange":
            put_item(out, key, "=" if value else "|")
            if value:
                put_item(out, f"{value}", "|")
    if start is not None and end is not None:
        put(out, "TokenRange", "=")
        put_number(out, start, ":")
        put_number(out, end, "|")
    elif out.back() == "\t":
        put(out, "", "|")
    out[out.size() - 1] = "\n"
