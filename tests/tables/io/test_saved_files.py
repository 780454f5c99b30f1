"""A file as people save it gives the clean file's result, or a message that names the cause."""

import gzip

import pytest
from in_process import decided, output, refusal

from support import PATIENT_DECISIONS, PATIENTS

ROWS = PATIENTS.partition("\n")[2]
TRAILING = "id,well,sick\n" + ROWS.replace("\n", ",\n")
GERMAN = PATIENTS.replace(",", ";").replace(".", ",")

SAME = {
    "bom and crlf": ("\ufeff" + PATIENTS.replace("\n", "\r\n"), ""),
    "cr": (PATIENTS.replace("\n", "\r"), ""),
    "cr cr lf": (PATIENTS.replace("\n", "\r\r\n"), ""),
    "no final line end": (PATIENTS.rstrip(), ""),
    "semicolons": (GERMAN, ""),
    "semicolons with points": (PATIENTS.replace(",", ";"), ""),
    "tabs": (PATIENTS.replace(",", "\t"), ""),
    "tabs with decimal commas": (GERMAN.replace(";", "\t"), ""),
    "bars": (PATIENTS.replace(",", "|"), ""),
    "spaces": (PATIENTS.replace(",", " "), "--delimiter ' '"),
    "sep line": ("\ufeffsep=;\r\n" + GERMAN, ""),
    "sep line with its own separator": ('"sep=^"\n' + PATIENTS.replace(",", "^"), ""),
    "sep line without header": ("sep=,\n" + ROWS, "--header id,well,sick"),
    "title": ("Ward 3,,\n\nprinted today\n" + PATIENTS, ""),
    "title with commas": ("Ward 3, east, today\n" + GERMAN, ""),
    "empty rows": ("\n" + PATIENTS.replace("\n", '\n,,\n \n"","",""\n'), ""),
    "trailing separators": (PATIENTS.replace("\n", ",\n"), ""),
    "trailing separators below the header": (TRAILING, ""),
    "trailing separators, but not at the end": (TRAILING.replace("\n", "\r\n").rstrip(",\r\n"), ""),
    "trailing separators without header": (
        ROWS.replace(",", ";").replace("\n", ";\n"),
        "--header id,well,sick",
    ),
    "a trailing separator in the header": ("id,well,sick,\n" + ROWS, ""),
    "r row names": ("well,sick\n" + ROWS, ""),
    "quoted row names before hundreds": ('n,p\n"1",120,0.1\n"2",135,0.4\n"3",110,0.8\n', "--prob sick=p"),
    "r write.table": ('"well" "sick" "x"\n"a" 0.9 0.1 \n"b" 0.6 0.4 1\n"c" 0.2 0.8 1\n', "--delimiter ' '"),
    "skipped lines": (b'# "open\r\n\xe9,b,c\r\n' * 15 + PATIENTS.encode(), "--skip 30"),
    "a header replaced": ("a,b,c\n" + ROWS, "--skip 1 --header id,well,sick"),
    "units": ('id,well,sick\n,"share\nof 1",share\nint,0.0,0.0\n' + ROWS, "--skip-after 2"),
    "prose on two lines": ('p,note\n0.1,"Dear Al,\nhi"\n0.4,"a\nb, c"\n0.8,\n', "--prob sick=p"),
    "padding and case": (" ID , Well , SICK \n" + ROWS.replace(",", " , "), ""),
    "percentages": ("id,well,sick\n1,90%,10%\n2,60 %,40 %\n3,20.0%,80.0%\n", ""),
    "quoted decimal commas": ('well,sick\n"0,9","0,1"\n"0,6","0,4"\n"0,2","0,8"\n', ""),
    "r write.csv2": ('"";"well";"sick"\n"1";0,9;1e-01\n"2";6,0e-01;0,4\n"3";0,2;0,8\n', ""),
    "no header": (ROWS, "--header id,well,sick"),
    "no header, semicolons": (GERMAN.partition("\n")[2], "--header id,well,sick"),
    "cp1252": (PATIENTS.replace("001", "Zoë").encode("cp1252"), "--encoding cp1252"),
    "utf-16": (PATIENTS.replace(",", "\t").encode("utf-16"), "--encoding utf-16"),
    "one column": ("p\n0.1\n0.4\n0.8\n\n", "--prob sick=p"),
    "one column, decimal commas": ("p\n0,1\n0,4\n0,8\n", "--prob sick=p --decimal ,"),
    "one column, sep line": ("sep=;\np\n0,1\n0,4\n0,8\n", "--prob sick=p"),
    "path ending in a backslash": (PATIENTS.replace("001", '"C:\\"'), ""),
}

REFUSED = {
    "empty": ("", "", ["empty"]),
    "only blank lines": ("\ufeff\n \n", "", ["empty"]),
    "no header": (ROWS, "", ["line 1", "--header"]),
    "two separators": ("a;b,c\n", "--header id,p --prob sick=p", ["line 1", "--delimiter"]),
    "header too far down": ("\n" * 20 + PATIENTS, "", ["first 20 lines"]),
    "other separator": (PATIENTS.replace(",", ":"), "", ["--delimiter"]),
    "json lines": ('{"well":0.9,"sick":0.1}\n', "", ["--input-format jsonl"]),
    "compressed": (gzip.compress(PATIENTS.encode(), mtime=0), "", ["not UTF-8", "--input-format"]),
    "cp1252": (PATIENTS.replace("002", "Zoë").encode("cp1252"), "", ["line 3", "--encoding"]),
    "utf-16": (PATIENTS.encode("utf-16"), "", ["line 1", "--encoding"]),
    "utf-16 without a bom": (PATIENTS.encode("utf-16-le"), "", ["line 1", "--encoding"]),
    "wrong encoding": (PATIENTS.replace("002", "Zoë"), "--encoding ascii", ["line 3", "not ascii"]),
    "full line above": ("a,b,c\n" + PATIENTS, "", ["line 2", "too full for a title", "--skip 1"]),
    "title above one column": ("Risk\np\n0.1\n", "--prob sick=p", ["line 2", "too full for a title"]),
    "short row": (PATIENTS + "004,0.5\n", "", ["line 5", "2 cells", "has 3"]),
    "long row": (PATIENTS + "004,0.5,0.5,x,y\n", "", ["line 5", "5 cells"]),
    "one long row first": ("id,well,sick\n0,1,0.9,0.1\n" + ROWS, "", ["line 2", "4 cells"]),
    "thousands in the last column": ("sick,n\n0.1,1,200\n0.4,1,300\n", "--prob sick=sick", ["line 2"]),
    "thousands in every row": (
        "id,n,p\n7,$1,200.50,0.1\n8,$2,300,0.4\n",
        "--prob sick=p",
        ["line 2", "quotes"],
    ),
    "decimal commas in every row": ("id,p\n7,0,1\n", "--prob sick=p", ["line 2", "quotes"]),
    "a number that is a gap": (PATIENTS + "4,-9.0,1\n", "--missing -9", ["line 5", "a gap by --missing"]),
    "remarks to the right": ("id,p,q\n1,0.1,0,\n2,0.4,0,\n3,0.8,0,!\n", "--prob sick=p", ["line 2"]),
    "a cell for a trailing separator": (TRAILING + "9,1,0,\n" * 100 + "9,1,0,0\n", "", ["line 105"]),
    "a name too few": (ROWS, "--header well,sick", ["line 1", "3 cells"]),
    "units": ("id,well,sick\n,%,%\n" + ROWS, "", ["line 2", "--skip-after 1"]),
    "skipped to the end": (PATIENTS, "--skip 9", ["nothing is left", "--skip"]),
    "lines are counted from the top": ("x\n" + PATIENTS + "x,x,x\n", "--skip 1 --skip-after 1", ["line 6"]),
    "scores above a row like a header": ("0.9,0.1\n1,0\n", "--prob sick=1 --prob well=0", ["--header"]),
    "bare quotes": ('id,well,sick\n"tv,1,0\n\nx,1,0\n55",1,0\n', "", ["line 2", "closes on line 5"]),
    "bare quotes in two columns": (
        'a\tp\tb\n"x\t1\ty\nx\t0\ty"\n',
        "--prob sick=p --on-bad skip",
        ["line 3"],
    ),
    "arff": ("@relation ward\n@attribute well numeric\n@data\n0.9\n", "", ["ARFF", "Weka"]),
    "stata": (b"<stata_dta><header>\0\xff", "", ["Stata", "read_stata"]),
    "zip": (b"PK\3\4\x14\0\0", "", ["zip archive", "unpack"]),
    "one column, decimal commas": ("p\n0,1\n", "--prob sick=p", ["line 2", "--decimal"]),
    "ambiguous": (GERMAN + "004;1.000;0\n", "", ['line 5, column "well"', "ambiguous", "--decimal"]),
    "backslash quotes": (PATIENTS + '"a \\"b\\"",1,0\n', "", ["line 5", "Spark"]),
    "needed column twice": ("well,sick,sick\n1,0,0\n", "", ['"sick"', "rename"]),
    "header again": (PATIENTS * 2, "", ["line 5", '"well" is not a probability']),
}


@pytest.mark.parametrize(("content", "flags"), SAME.values(), ids=SAME)
def test_same_result_as_the_clean_file(work, content, flags):
    assert decided(work, content, flags) == PATIENT_DECISIONS


@pytest.mark.parametrize(("content", "flags", "naming"), REFUSED.values(), ids=REFUSED)
def test_refusal_names_the_cause(work, content, flags, naming):
    message = refusal(work, content, flags)
    assert [words for words in naming if words not in message] == [], message


def test_a_first_row_with_figures_is_not_taken_for_units(work):
    assert "--skip-after" not in refusal(work, 'id,p\na,"[0.5, 0.1]"\n', "--prob-vector p")


def test_output_keeps_the_separator_the_mark_and_the_text(work):
    table = '\ufeffsep=;\r\n;x;x;well;sick\r\n007;"NA";"a;b";0,60;40%\r\n'
    assert output(work, table) == ';x;x;well;sick;decision;expected_cost\n007;NA;"a;b";0,60;40%;treat;1,6\n'


def test_a_tsv_suffix_on_commas(work):
    assert decided(work, PATIENTS, name="in.tsv") == PATIENT_DECISIONS


def test_a_header_alone_gives_a_header(work):
    assert output(work, "id;well;sick") == "id;well;sick;decision;expected_cost\n"


def test_a_blank_line_in_one_column_keeps_its_row(work):
    written = output(work, "p\n0.1\n\n0.8\n\n", "--prob sick=p --on-bad blank --keep p")
    assert written == "p,decision,expected_cost\n0.1,wait,1\n,,\n0.8,treat,1.2\n"


@pytest.mark.parametrize("last", [b"z,1\n", b"z,1,0,0\n", b'z,1,"0\n', b"z,x,0\n", b"\xe9,1,0\n"])
def test_line_numbers_deep_in_a_large_file(work, last):
    above = b"id,well,sick\r\n" + b'"two\r\nlines",0.9,0.1\r\n\r\n' * 100_000
    assert refusal(work, above + last).startswith("in.csv, line 300002")


@pytest.mark.parametrize("cell", ["", "NA", "[]", '"[nan, nan]"', '"[.5, .1]"'])
def test_a_first_row_without_scores_is_not_taken_for_units(work, cell):
    assert "--skip-after" not in refusal(work, f"id,p\na,{cell}\n", "--prob-vector p")
