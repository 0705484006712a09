import zipfile

import openpyxl
import pytest

import parabench as pb
from parabench.readers import table_formats

ROWS = [["a b.wav", "03", "NA", 1.5], ["ä,b.wav", "3", "None", -2.0], ["语音.wav", "10", "01", 30.0]]
CLEAN = 'file,speaker,label,level\na b.wav,03,NA,1.5\n"ä,b.wav",3,None,-2\n语音.wav,10,01,30\n'
SEMICOLONS = "file;speaker;label;level\na b.wav;03;NA;1,5\nä,b.wav;3;None;-2\n语音.wav;10;01;30\n"


def table_of(tmp_path, content, name="table.csv"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return pb.read_table(tmp_path / name, ("file", "speaker"))


def cells(table):
    columns = [*map(table.texts, ("file", "speaker", "label")), table.numbers("level")]
    return [list(row) for row in zip(*columns, strict=True)]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r").rstrip(),
        SEMICOLONS,
        "sep=;\n" + SEMICOLONS.replace(";", " ; "),
        SEMICOLONS.replace(";", "\t"),
        CLEAN.replace("file,speaker,label", " File ,SPEAKER,Label"),
        "Speaker list, 2020,,\n\n" + CLEAN.replace("\n", ",,\n,,,\n"),
        CLEAN.replace("30\n", "30\nfile,speaker,label,level\n"),
    ],
)
def test_the_ways_that_people_save_a_table_read_alike(text, tmp_path):
    assert cells(table_of(tmp_path, text)) == ROWS


def test_a_workbook_reads_like_its_csv(tmp_path):
    data = [
        ["My corpus"],
        [],
        ["File", "Speaker", "Label", "Level"],
        ROWS[0],
        [],
        [ROWS[1][0], 3, *ROWS[1][2:]],
        ROWS[2],
    ]
    path = workbook(tmp_path / "t.xlsx", About=[["Recorded in", 2020]], Data=data)
    assert cells(pb.read_table(path, ("file", "speaker"))) == ROWS
    workbook(path, Old=data[:4], New=data)
    with pytest.raises(pb.ParabenchError, match="several sheets: Old, New"):
        pb.read_table(path, ("file", "speaker"))
    assert cells(pb.read_table(path, ("file",), sheet="New")) == ROWS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        ("file,speaker\n", "no rows below its header"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        ("file,speaker\nb.wav,1\n".encode("utf-16-le"), "not UTF-8"),
        ("file,speaker\nä.wav,1\n".encode("cp1252"), "line 2: this is not UTF-8"),
        (CLEAN.replace('"', ""), "more cells than the header(?s:.*)line 3"),
        (CLEAN.replace('.wav"', ".wav"), "line 3: .*quotation mark"),
        (CLEAN.replace("label", "Speaker").replace("speaker", "SPEAKER"), "2 columns called 'speaker'"),
        (CLEAN.replace("label", "class"), "no column 'label'. Its columns are: file, speaker, class, level"),
        (CLEAN.replace("1.5", "nan"), "line 2: nan"),
        (SEMICOLONS.replace("1,5", "1,500"), "decimals or thousands(?s:.*)line 2: 1,500"),
        (SEMICOLONS.replace(";30", ";1.030"), "decimals or thousands(?s:.*)line 4: 1.030"),
        pytest.param(CLEAN + "a," * 500_001, "line past the limit of 1,000,000", id="long line"),
    ],
)
def test_a_table_that_cannot_be_read_surely_names_the_cause(content, message, tmp_path):
    with pytest.raises(pb.ParabenchError, match=message):
        cells(table_of(tmp_path, content))


def test_a_quoted_cell_may_hold_a_line_break(tmp_path):
    table = table_of(tmp_path, 'file,speaker,note\na.wav,1,"hoarse, tired,\nand late"\nb.wav,2,\n')
    assert (table.texts("file"), list(table.lines)) == (["a.wav", "b.wav"], [2, 4])


@pytest.mark.parametrize("written", ["1,000.5", "1.000,5", "1 000,5", "1\u202f000.5", "1'000.5", "\uff11000.5"])
def test_numbers_in_groups_of_three_are_read(written, tmp_path):
    assert table_of(tmp_path, f"file;level\na.wav;{written}\n").numbers("level") == [1000.5]


@pytest.mark.parametrize(
    "sentences",
    [('"So it', '"goes', "on"), ('"So it', "goes", 'on"'), ("So it", "goes", '"on'), ('"So it', "goes", "on")],
)
def test_quotation_marks_in_an_unquoted_table_swallow_no_row(sentences, tmp_path):
    lines = (f"{number}.wav\t{sentence}\ts{number}\n" for number, sentence in enumerate(sentences))
    table = table_of(tmp_path, "file\tsentence\tspeaker\n" + "".join(lines), "table.tsv")
    assert (table.texts("speaker"), table.texts("sentence")) == (["s0", "s1", "s2"], list(sentences))


def test_a_long_cell_is_read(tmp_path):
    assert table_of(tmp_path, f"file,speaker,text\na.wav,1,{'x' * 150_000}\n").texts("text") == ["x" * 150_000]


def test_arff_with_old_line_ends(tmp_path):
    text = "@relation r\r@attribute file string\r@attribute speaker string\r@data\r'a b.wav',03\r"
    assert table_of(tmp_path, text, "table.arff").rows == [["a b.wav", "03"]]


@pytest.mark.parametrize(
    "text",
    [
        '[{"file": "a.wav", "speaker": "03", "level": 1.50}, {"level": null, "speaker": 3, "file": "b.wav"}]',
        '\ufeff{"file": "a.wav", "speaker": "03", "level": 1.50}\r\n\r\n{"file": "b.wav", "speaker": 3, "level": NaN}',
        '{"version": 1, "data": [{"file": "a.wav", "speaker": "03", "level": 1.5}, {"file": "b.wav", "speaker": 3}]}',
        '{"u1": {"file": "a.wav", "speaker": "03", "level": 1.5}, "u2": {"file": "b.wav", "speaker": 3}}',
        '{"file": {"0": "a.wav", "1": "b.wav"}, "speaker": {"0": "03", "1": 3}, "level": {"0": 1.5}}',
        '{"file": ["a.wav", "b.wav"], "speaker": ["03", 3], "level": [1.5, null]}',
        '{"columns": ["file", "speaker", "level"], "data": [["a.wav", "03", 1.5], ["b.wav", 3, null]]}',
        '[["file", "speaker", "level"], ["a.wav", "03", 1.5], ["b.wav", 3, null]]',
    ],
)
def test_the_layouts_of_json_read_alike(text, tmp_path):
    table = table_of(tmp_path, text, "table.json")
    assert table.texts("file") == ["a.wav", "b.wav"]
    assert (table.texts("speaker"), table.numbers("level")) == (["03", "3"], [1.5, None])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.jsonl", '{"file": "a.wav"}\n{"file": "b.wav",}', "not valid JSON.*line 2"),
        ("t.json", '{"a.wav": "sad", "a.wav": "glad"}', "the key 'a.wav' twice"),
        ("t.json", '["a.wav", "b.wav"]', "an object per clip"),
        ("t.json", "[]", "lists no clips"),
        ("t.jsonl.gz", "{}", "not a readable gzip"),
        ("t.parquet", CLEAN, "not a readable Parquet"),
    ],
)
def test_records_that_cannot_be_read_name_the_cause(name, content, message, tmp_path):
    with pytest.raises(pb.ParabenchError, match=message):
        table_of(tmp_path, content, name)


def test_a_damaged_workbook_is_named(tmp_path):
    with pytest.raises(pb.ParabenchError, match="not a readable xlsx workbook"):
        table_of(tmp_path, CLEAN, "table.xlsx")


def test_limits(tmp_path, monkeypatch):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(101 << 20)
    with pytest.raises(pb.ParabenchError, match="limit of 100 MB"):
        pb.read_table(tmp_path / "huge.csv")
    monkeypatch.setattr(table_formats, "LARGEST_UNPACKED_MB", 1)
    with zipfile.ZipFile(tmp_path / "swelling.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(2 << 20))
    with pytest.raises(pb.ParabenchError, match="unpacks to more than"):
        pb.read_table(tmp_path / "swelling.xlsx")
    monkeypatch.setattr(table_formats, "MOST_WORKBOOK_CELLS", 11)
    with pytest.raises(pb.ParabenchError, match="11 cells for a workbook"):
        pb.read_table(workbook(tmp_path / "full.xlsx", Data=ROWS))
    monkeypatch.setattr(table_formats, "MOST_ROWS", 3)
    with pytest.raises(pb.ParabenchError, match="limit of 3 rows"):
        table_of(tmp_path, CLEAN)
