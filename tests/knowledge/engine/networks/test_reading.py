import gzip
import itertools
import re

import numpy as np
import pyagrum as gum
import pytest

from knowledge.engine import ImpossibleEvidence, ParseError
from knowledge.engine.files import MAX_FILE_LENGTH
from knowledge.engine.networks import bif, is_network, parse_network, read_network
from tests.knowledge.engine.networks.garden import BIF, FORMATS, GARDEN, HUGIN, XDSL, XML
from tests.knowledge.engine.networks.peer import assert_answers_alike


def worlds(data):
    return parse_network(data).model().joint(["Rain", "Hose", "Lawn"])


def refusal(data):
    with pytest.raises(ParseError) as caught:
        parse_network(data)
    return caught.value


@pytest.mark.parametrize(
    "save",
    [
        str,
        str.encode,
        lambda text: gzip.compress(text.encode()),
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r"),
    ],
)
@pytest.mark.parametrize("name", FORMATS)
def test_each_format_gives_the_same_network_however_it_was_saved(name, save):
    np.testing.assert_allclose(worlds(save(FORMATS[name])), GARDEN)


def test_rows_may_come_in_any_order_or_by_default():
    lines = BIF.splitlines()
    for rows in itertools.permutations(lines[7:11]):
        np.testing.assert_allclose(worlds("\n".join([*lines[:7], *rows, "}"])), GARDEN)
    np.testing.assert_allclose(worlds(BIF.replace("(yes, off)", "default")), GARDEN)


@pytest.mark.parametrize("state", ["trübe", "0", "1,5 l", "<5", "Asy/Patch", "very wet", "table"])
@pytest.mark.parametrize("name", FORMATS)
def test_odd_state_names_change_no_answer(name, state):
    escaped = state.replace("<", "&lt;")
    spelled = {"bnlearn": f'"{state}"' if "," in state else state, "xml": escaped, "xdsl": escaped}.get(name, state)
    model = parse_network(FORMATS[name].replace("damp", spelled).encode()).model()
    assert model.posterior("Rain", {"Lawn": state}) == pytest.approx(GARDEN[..., 1].sum(1) / GARDEN[..., 1].sum())


def test_xml_is_read_in_the_encoding_that_it_declares():
    data = XML.replace("UTF-8", "ISO-8859-1").replace("damp", "trübe").encode("latin-1")
    assert parse_network(data).variables[2].values == ("dry", "trübe", "wet")


def test_hugins_interval_nodes_are_named_by_their_edges():
    text = HUGIN.replace('("dry" "damp" "wet");', '("" "" ""); subtype = interval; state_values = (0 1 5 inf);')
    assert parse_network(text).variables[2].values == ("0-1", "1-5", "5-inf")


def test_a_row_that_just_misses_one_is_scaled():
    model = parse_network(BIF.replace("0.2, 0.8", "0.2, 0.7999")).model()
    assert model.posterior("Rain")[0] == pytest.approx(0.2 / 0.9999)


@pytest.mark.parametrize(
    ("name", "old", "new", "place", "words"),
    [
        ("bnlearn", "0.2, 0.8", "-0.5, 1.5", (5, 30), "negative"),
        ("bnlearn", "0.2, 0.5, 0.3", "0.2, 0.5, 0.5", (10, 12), "adds up to 1.2"),
        ("bnlearn", "0.2, 0.8", "0,2, 0,8", (5, 30), "decimal points"),
        ("bnlearn", "0.2, 0.8", "nan, 0.8", (5, 30), "a number"),
        ("bnlearn", "0.2, 0.8", "0.2, 1e999", (5, 35), "too large"),
        ("bnlearn", "  (no, on) 0.2, 0.5, 0.3;\n", "", (7, 15), "lacks the row (no, on)"),
        ("bnlearn", "(no, on)", "(yes, on)", (10, 13), "twice"),
        ("bnlearn", "(no, on)", "(no, onn)", (10, 13), "nearest value is “on”"),
        ("bnlearn", "(no, on)", "(no)", (10, 8), "each parent"),
        ("bnlearn", "| Rain,", "| Rian,", (7, 15), "nearest name is “Rain”"),
        ("bnlearn", "| Rain,", "| Hose,", (7, 15), "named twice"),
        ("bnlearn", "[ 3 ]", "[ 4 ]", (4, 33), "number of values"),
        ("bnlearn", "on, off }", "on, on }", (3, 10), "differ"),
        ("bnlearn", "probability ( Hose ) { table 0.1, 0.9; }", "", (3, 10), "no table"),
        ("bnlearn", "( Hose )", "( Rain )", (6, 15), "a table already"),
        ("bnlearn", "( Rain ) { table", "( Rain | Lawn ) { default", (5, 15), "cycle: Rain → Lawn → Rain"),
        ("bnlearn", "0.2, 0.1;\n}\n", "0.2", (11, 21), "the text ends"),
        ("javabayes", ".5 .2  .9", "-.5 .2  .9", (8, 64), "negative"),
        ("hugin", "(20 80)", "(0 0)", (6, 28), "adds up to 0"),
        ("hugin", "(7 2 1)", "(7 -2 1)", (9, 15), "negative"),
        ("hugin", "data = (20 80);", "model_data = (1);", (6, 12), "no data"),
        ("hugin", "discrete node", "continuous node", (4, 1), "not “continuous”"),
        ("hugin", '"wet");', '"wet);', (5, 36), "never closed"),
        ("class", "discrete node Hose", "instance Hose", (4, 1), "not “instance”"),
        ("class", "(7 2 1))); }\n}", "(7 2 1))); }\n} class Other { }", (10, 3), "one class"),
        *[
            ("xdsl", "</nodes>", f'<{kind} id="X"/></nodes>', (9, 1), f"not “{kind}”")
            for kind in ("decision", "utility", "mau", "equation")
        ],
        ("xdsl", "</nodes>", '</nodes><dynamic numslices="3"/>', (9, 9), "not “dynamic”"),
        ("xdsl", "some none some none", "some none", (7, 1), "needs 4 resulting states"),
        ("xdsl", "some none some none", "some none some non", (7, 1), "nearest value is “none”"),
        ("xdsl", '<state id="no"/>', "<state/>", (3, 33), "needs an id"),
        ("xdsl", "<probabilities>0.2 0.8</probabilities>", "", (3, 1), "<cpt> needs exactly one <probabilities>"),
        ("xdsl", "GeNIe 4.1", "aGrUM 9.0.0", (9, 21), "Save as BIF"),
        ("xml", "0.2 0.8", "-0.5 1.5", (7, 28), "negative"),
        ("xml", "0.2 0.8", "0,2 0,8", (7, 28), "decimal point"),
        ("xml", 'TYPE="nature"><', 'TYPE="decision"><', (4, 1), "not “decision”"),
        ("xml", "<FOR>Rain</FOR>", "", (7, 1), "exactly one <FOR>"),
        ("xml", "</NETWORK>", "</NETWORK><NETWORK/>", (11, 11), "one network"),
        ("xml", "</NETWORK>", "", (11, 3), "not well-formed"),
        ("xml", "UTF-8", "no-such", (1, 31), "not well-formed"),
        ("xml", "UTF-8", "shift_jis", (1, 31), "not well-formed"),
        ("xml", "[<!ATT", '[<!ENTITY a "b"><!ATT', (2, 27), "entities"),
    ],
)
def test_a_fault_is_refused_with_its_place(name, old, new, place, words):
    assert old in FORMATS[name]
    error = refusal(FORMATS[name].replace(old, new).encode())
    assert words in str(error)
    assert (error.line, error.column) == place


def test_a_short_file_cannot_ask_for_a_huge_table():
    names = [f"V{i}" for i in range(29)]
    variables = "".join(f"variable {name} {{ type discrete [2] {{ y, n }}; }}" for name in names)
    assert "entries in all" in str(refusal(f"{variables} probability ({' '.join(names)}) {{ default 0.5 0.5; }}"))


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (gzip.compress(BIF.encode())[:-9], "cut short"),
        (gzip.compress(gzip.compress(BIF.encode())), "twice"),
        (b"<html>", "does not belong"),
        (b"<BIF>" + b"<a>" * 10_000, "does not belong"),
        (b"net { }", "no variable"),
        (b"", "not a network"),
        (BIF.replace("damp", "trübe").encode("cp1252"), "line 4, column 46: This is not UTF-8"),
    ],
    ids=range(7),
)
def test_other_unusable_files_are_refused(data, words):
    assert words in str(refusal(data))


def test_the_limit_on_size_holds_for_what_is_unpacked(tmp_path):
    megabyte = gzip.compress(b" " * 10**6)
    (tmp_path / "huge.bif.gz").write_bytes(gzip.compress(BIF.encode()) + megabyte * 5000)
    with pytest.raises(ParseError, match="Unpacked, the file is larger than 50 MB"):
        read_network(tmp_path / "huge.bif.gz")
    assert "longer than" in str(refusal(b"network" + b" " * MAX_FILE_LENGTH))


def test_in_a_deterministic_node_the_last_parent_varies_fastest():
    model = parse_network(XDSL).model()
    assert model.joint(["Hose", "Water"]).tolist() == [[pytest.approx(0.1), 0], [0, pytest.approx(0.9)]]


def test_rows_are_counted_across_tables_and_refused_past_their_limit(monkeypatch):
    monkeypatch.setattr(bif, "MAX_ROWS", 4)
    np.testing.assert_allclose(worlds(BIF), GARDEN)
    assert "more than 4 rows" in str(refusal(BIF.replace("table 0.2", "() 0.2")))


def test_rules_are_never_taken_for_a_network():
    assert not is_network("// network\nvar network{y, n};")
    assert all(map(is_network, FORMATS.values()))


@pytest.mark.parametrize("name", FORMATS)
def test_a_file_cut_short_anywhere_is_refused(name):
    text = FORMATS[name].rstrip()
    for end in range(len(text)):
        assert refusal(text[:end]).line <= text.count("\n", 0, end) + 1


@pytest.mark.parametrize("ending", ["bif", "bifxml", "net", "xdsl"])
def test_files_that_pyagrum_saved_are_read(ending, tmp_path):
    gum.initRandom(1)
    peer = gum.fastBN("A[3]->C{low|high}<-B[4]->D[3]<-C;A->D")
    gum.saveBN(peer, str(tmp_path / f"saved.{ending}"))
    network = read_network(tmp_path / f"saved.{ending}")
    assert_answers_alike(network.model(), gum.loadBN(str(tmp_path / f"saved.{ending}")), tolerance=1e-5)


def as_pyagrum_takes_it(path, folder):
    """pyAgrum goes by the file's ending, and refuses quotes, odd state names and a DTD, so its copy has none."""
    copy = folder / path.name.replace(".xml", ".bifxml")
    text = path.read_text(encoding="utf-8")
    if path.name == "child.bif":
        states = {state for listed in re.findall(r"\] \{(.*?)\}", text) for state in listed.replace(",", " ").split()}
        plain = {state: f"s{i}" for i, state in enumerate(sorted(states)) if not state.isidentifier()}
        text = re.sub(r"[^\s,(){};]+", lambda word: plain.get(word[0], word[0]), text)
    elif path.name.startswith("javabayes"):
        text = re.sub(r"property.*|//.*", "", text)
        text = re.sub(r'(probability \( +"\w+") +"', r'\1 | "', text)
        text = re.sub(r'" +"', ", ", text).replace('"', "")
        text = re.sub(r"(?<=\d) (?=\d)", ", ", text)
    else:
        text = re.sub(r"<!DOCTYPE.*?\]>", "", text, flags=re.DOTALL)
    copy.write_text(text, encoding="utf-8")
    return gum.loadBN(str(copy))


@pytest.mark.parametrize(
    "name",
    [
        *("alarm.bif", "asia.bif", "cancer.bif", "child.bif", "earthquake.bif", "hepar2.bif", "pathfinder.bif"),
        *("sachs.bif", "survey.bif", "win95pts.bif", "javabayes_asia.bif", "javabayes_dog-problem.bif"),
        *("alarm.bifxml", "dog.bifxml", "bnj_asia.xml", "alarm.net", "chest_clinic.net", "hugin_test1.net"),
    ],
)
def test_published_networks_answer_as_in_pyagrum(name, shared, tmp_path):
    path = shared / "networks" / name
    peer = as_pyagrum_takes_it(path, tmp_path)
    if name == "hugin_test1.net":
        for node in peer.nodes():
            peer.cpt(node).normalizeAsCPT()
    assert_answers_alike(read_network(path).model(), peer)


def test_javabayes_early_xml_is_refused_as_not_well_formed(shared):
    with pytest.raises(ParseError, match=r"javabayes_asia.xml, line 1, .* not well-formed"):
        read_network(shared / "networks" / "javabayes_asia.xml")


def test_impossible_evidence_in_asia_is_an_error_for_every_target(shared):
    model = read_network(shared / "networks" / "asia.bif").model()
    for variable in model.variables:
        with pytest.raises(ImpossibleEvidence):
            model.posterior(variable.name, {"either": "yes", "lung": "no", "tub": "no"})
