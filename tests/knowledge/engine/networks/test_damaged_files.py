"""Files changed at random: each reader gives a network or a located error, and BIF's two ways of reading agree."""

import gzip
import random
import re

import numpy as np
import pytest

from knowledge.engine import ParseError
from knowledge.engine.networks import bif, parse_network
from tests.knowledge.engine.networks.garden import BIF, FORMATS

ODD = [*'"{}()[];,|<>=%/&\\\0\n ', "", "-1", "1e999", "nan", "1_0", "0", "1.", "٣", "²", "é", "/*", "//", "9" * 5000]


def damaged(text, rng):
    pieces = re.findall(r"[\w.]+|<[^<>]*>|.", text, re.DOTALL)
    for _ in range(rng.choice([1, 1, 2, 4])):
        at, other = rng.randrange(len(pieces)), rng.randrange(len(pieces))
        match rng.randrange(5):
            case 0:
                pieces[at] = rng.choice(ODD)
            case 1:
                pieces.insert(at, rng.choice(ODD))
            case 2:
                pieces[at] = pieces[other]
            case 3:
                pieces[at], pieces[other] = pieces[other], pieces[at]
            case _:
                pieces[at:at] = pieces[other : other + rng.randrange(12)]
    return "".join(pieces)


def outcome(data):
    try:
        network = parse_network(data)
    except ParseError as error:
        return error.line, error.column, str(error)
    return network.variables, [(factor.names, np.round(factor.table, 12).tolist()) for factor in network.factors]


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.slow
def test_a_damaged_file_gives_a_sound_network_or_an_error_with_a_place_in_it(name):
    rng, read = random.Random(name), 0
    for _ in range(400):
        text = damaged(FORMATS[name], rng)
        try:
            network = parse_network(text.encode())
        except ParseError as error:
            line, column = error.line, error.column
        else:
            read += 1
            assert all(share.sum() == pytest.approx(1) for share in network.model().marginals().values()), text
            continue
        assert 1 <= column <= len(text.split("\n")[line - 1]) + 1, text
    assert 0 < read < 300


def test_a_damaged_gzip_file_gives_the_same_network_or_an_error():
    packed, whole = gzip.compress(BIF.encode(), mtime=0), outcome(BIF)
    for at in range(len(packed)):
        for data in (packed[:at], packed[:at] + bytes([packed[at] ^ 0x5C]) + packed[at + 1 :]):
            assert (found := outcome(data)) == whole or found[:2] == (1, 1)


def test_reading_plain_bif_in_one_piece_changes_no_network_and_no_error(monkeypatch):
    rng = random.Random(0)
    texts = [BIF, BIF.replace(", ", ","), *(damaged(BIF, rng) for _ in range(1000))]
    at_once = list(map(outcome, texts))
    for pattern in ("_PLAIN_VARIABLE", "_PLAIN_TABLE"):
        monkeypatch.setattr(bif, pattern, re.compile("(?!)"))
    for text, found in zip(texts, at_once, strict=True):
        assert outcome(text) == found, text
