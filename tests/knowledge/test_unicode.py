import unicodedata
from random import Random

import pytest

from knowledge import unicode


@pytest.mark.parametrize("form", ["NFC", "NFKC", "NFKD"])
def test_text_of_any_language_is_normalised_as_the_standard_says(form):
    random = Random(1)
    for _ in range(200):
        text = "".join(random.choices("aou ßéµ³ﬁ한가→\u0308\u0301\u0323", k=60))
        assert unicode.normalize(form, text) == unicodedata.normalize(form, text)


def test_no_long_run_of_any_combining_mark_is_sorted_at_once(monkeypatch):
    characters = map(chr, range(0x20000))
    marks = [each for each in characters if unicodedata.combining(unicodedata.normalize("NFKD", each)[0])]
    lengths = []
    monkeypatch.setattr(unicodedata, "normalize", lambda _form, piece: lengths.append(len(piece)) or piece)
    text = "a" + "".join(marks)
    assert unicode.normalize("NFKD", text) == text
    assert max(lengths) == 31
