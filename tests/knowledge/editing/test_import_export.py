import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from knowledge.appendicitis import shipped_base, shipped_files
from knowledge.base.files import fingerprint
from knowledge.changes import zipfile_io
from knowledge.editing import drafts
from knowledge.editing.models import Draft
from tests.knowledge.editing.desk import words

FILES = shipped_files()


def upload(desk, files):
    uploads = [
        SimpleUploadedFile(name, body if isinstance(body, bytes) else body.encode()) for name, body in files.items()
    ]
    return desk.client.post("/knowledge/import/", {"files": uploads})


def imported(desk, files):
    response = upload(desk, files)
    assert response.status_code == 302, response.context["error"]
    return drafts.base_of(Draft.objects.latest("pk"))


def test_an_export_imports_as_the_same_knowledge_even_with_outdated_rules(desk):
    desk.save("finding_form", "name=crp", edges="5; 20")
    assert fingerprint(imported(desk, {"k.zip": desk.browse("export").content})) == fingerprint(desk.base)


def test_the_shipped_folder_imports_as_windows_and_macos_pack_it(desk):
    packed = {
        "Wissen\\" + path.replace("/", "\\"): "\ufeff" + text.replace("\n", "\r\n") for path, text in FILES.items()
    }
    packed |= {"__MACOSX/Wissen/._costs.toml": "x", "Wissen/.DS_Store": "x", "Wissen/Thumbs.db": "x"}
    assert fingerprint(imported(desk, {"Wissen.ZIP": zipfile_io.export(packed)})) == fingerprint(shipped_base())


def test_loose_files_take_the_place_of_their_namesakes(desk):
    base = imported(
        desk, {"Admin.pit": "P([Sex2=male]) = [0.1, 0.9];", "costs.toml": FILES["costs.toml"].replace("5800", "1")}
    )
    assert base.rules[:-1] == shipped_base().rules
    assert (base.rules[-1].origin, base.cost_matrix().costs["operation"]["negative"]) == ("admin", 1)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "Choose a file"),
        ({"admin.pit": "\nP([Sex2=mael]) = 0.5;"}, "rules/admin.pit: line 2, column 9"),
        ({"costs.toml": "default = \n"}, "costs.toml: Invalid value (at line 1"),
        ({"admin.pit": "\n// Böhner".encode("cp1252")}, "rules/admin.pit, line 2: this is not UTF-8"),
        ({"cost.toml": "x"}, "Did you mean “costs.toml”"),
        ({"lexmed.json": "[]"}, "lexmed"),
        ({"costs.toml": FILES["costs.toml"].replace('"Standard"', '"\\u0000"')}, "costs.toml holds an escaped"),
        ({"k.zip": b"PK no"}, "cannot be unpacked"),
        ({"k.zip": zipfile_io.export({"costs.toml": ""})}, "lacks the file knowledge.toml"),
        ({"k.zip": zipfile_io.export({"a/costs.toml": "", "b/costs.toml": ""})}, "there twice"),
        ({"k.zip": zipfile_io.export({"admin.pit": " " * (zipfile_io.MAX_BYTES + 1)})}, "at most 100 files, of 10 MB"),
        ({"k.zip": zipfile_io.export(FILES), "costs.toml": "x"}, "either one zip file or loose files"),
        ({"admin.pit": "P([Sex2=male]) = 0.5;\n" * 5000}, "at most 5000 rules"),
    ],
)
def test_what_cannot_be_imported_is_refused_with_its_place(desk, files, message):
    response = upload(desk, files)
    assert message in response.context["error"]
    assert "There is a problem" in words(response)
    assert Draft.objects.count() == 1
