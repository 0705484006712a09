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
