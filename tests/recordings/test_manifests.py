import unicodedata

import numpy as np
import pytest

from emitprint.recordings import Span, open_recordings


@pytest.fixture
def manifest(tmp_path, noise):
    (tmp_path / "sub").mkdir()
    for name in ("sub/a.cf32", unicodedata.normalize("NFD", "é.cf32")):
        noise(2000).tofile(tmp_path / name)

    def write(text, encoding="utf-8"):
        (tmp_path / "m.csv").write_bytes(text.encode(encoding))
        return tmp_path / "m.csv"

    return write


@pytest.mark.parametrize(
    "text",
    [
        "file,emitter,day\nsub/a.cf32,007,1\né.cf32,Zoë,2\n",
        "\ufeffFile;EMITTER;Day\r\nsub\\a.cf32;007;1\r\n;;\r\n\r\né.cf32;Zoë;2",
        "Radios, v2\n\nday\temitter\tfile\t\n1\t007\t.\\sub\\a.cf32\t\n2\tZoe\u0308\té.cf32\n",
        'sep=,\r"file", "emitter", "day"\r"sub/a.cf32", "007", "1"\r é.cf32 , Zoë\xa0, 2\r',
        ",file,emitter,day\n0,sub,007,1\n,file,emitter,day\n1,é.cf32,Zoë,2\n2,sub/../é.cf32,Zoë,2",
    ],
)
def test_as_spreadsheets_save_it(manifest, load, text):
    found = [(item.emitter, item.columns) for item in load(manifest(text), labeled=True)]
    assert found == [("007", {"day": "1"}), ("Zoë", {"day": "2"})]


def test_stretches(manifest, load):
    text = 'file,emitter,start,length\nsub/a.cf32,b,"1,500",\nsub/a.cf32,a,0,10.0\nsub/a.cf32,a,,10'
    (item,) = load(manifest(text))
    assert item.spans == [Span(0, 10, "a"), Span(1500, 500, "b")]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("", "lists no files"),
        ("none.cf32,a,,", "line 2.*none.cf32.*no such file.*its own folder"),
        (",a,,", "line 2.*names no file"),
        ("sub/a.cf32,,,", "m.csv: has no labels"),
        ("sub/a.cf32,a,,,extra", "more cells"),
        ('sub/a.cf32,"a,,\né.cf32,b,,', "quotes"),
        ("sub/a.cf32,a,,\n./sub/a.cf32,b,,", r"both 'a' \(line 2\) and 'b' \(line 3\)"),
        ("sub/a.cf32,a,0,100\nsub/a.cf32,b,10,100", "both 'a' and 'b'"),
        ("sub/a.cf32,Unit,,\né.cf32,unit,,", "differ only in case"),
        ("sub/a.cf32,a,1990,11", "has 2000 samples.*line 2"),
        ("sub/a.cf32,a,0,0", "marks 0"),
        ("sub/a.cf32,a,-1,5", "start is '-1'"),
        ("sub/a.cf32,a,0.5,5", "start is '0.5'"),
        ("sub/a.cf32,a,1.500,5", "plain digits"),
        ("sub/a.cf32,a,1.23E+03,5", "plain digits"),
    ],
)
def test_bad_rows(manifest, refused, rows, cause):
    refused(manifest(f"file,emitter,start,length\n{rows}"), cause, labeled=True)


@pytest.mark.parametrize("cell", ["1000", "1000,0", "1 000", "1e+03", "1E+03", "1.0000000e+03"])
def test_spellings_of_a_count(manifest, load, cell):
    (item,) = load(manifest(f"file;emitter;start\nsub/a.cf32;a\0;{cell}"))
    assert item.spans == [Span(1000, 1000, "a")]


def test_bad_manifests(tmp_path, manifest, refused):
    refused(manifest("file;start\nsub/a.cf32;1,500"), "plain digits")
    refused(manifest("path,label\nsub/a.cf32,a"), "no `file` column")
    refused(manifest("file,emitter,Emitter\nsub/a.cf32,a,b"), "two columns")
    for encoding in ("cp1252", "utf-16"):
        refused(manifest("file,emitter\né.cf32,a", encoding), "CSV UTF-8")
    refused(manifest("file\n").rename(tmp_path / "m.xlsx"), "workbook")


def test_blank_emitters_are_left_out_of_training(manifest, load, caplog):
    path = manifest("file,emitter\nsub/a.cf32,a\né.cf32,")
    assert (len(load(path)), len(load(path, labeled=True))) == (2, 1)
    assert "line 3" in caplog.text


def test_a_batch_goes_on_past_bad_rows(tmp_path, manifest):
    (tmp_path / "empty").mkdir()
    errors = []
    path = manifest("file\nnone.cf32\nempty\nsub/a.cf32")
    assert len(list(open_recordings(path, on_error=errors.append))) == 1
    assert len(errors) == 2


def test_rows_against_labels_inside(tmp_path, manifest, load, refused, noise):
    np.savez(tmp_path / "two.npz", x=noise(2, 20), y=["a", "b"])
    np.savez(tmp_path / "one.npz", x=noise(2, 20), y=["wifi", "wifi"])
    header = "file,emitter,start,length\n"
    (item,) = load(manifest(header + "one.npz,a"), labeled=True)
    assert {span.emitter or item.emitter for span in item.spans} == {"a"}
    assert load(manifest(header + "two.npz,,20,20"))[0].spans == [Span(20, 20, "b")]
    refused(manifest(header + "two.npz,a"), "says 'a'.*says 'b'")
    refused(manifest(header + "two.npz,b,0,20\ntwo.npz,a,20,20"), "says 'b'.*says 'a'")


def test_starts_count_from_the_start_of_a_file_that_retunes(manifest, sigmf_pair, load, noise):
    sigmf_pair(noise(100), [{"frequency": 1}, {"sample_start": 50, "frequency": 2}])
    (item,) = load(manifest("file,emitter,start,length\na.sigmf-meta,a,60,10"))
    assert (item.center_frequency, item.first_sample, item.spans) == (2, 50, [Span(10, 10, "a")])
