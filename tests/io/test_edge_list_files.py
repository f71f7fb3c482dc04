"""Edge lists as people save them give the clean file's graph, or an error that says what to do."""

import bz2
import gzip
import lzma
import re

import pyarrow as pa
import pytest

import pysetops as ps

pytestmark = pytest.mark.usefixtures("_any_block_size")

CLEAN = "source,target,weight\n1,2,0.5\n2,30,1.5\n30,1,7\n"
WEIGHTED = {(1, 2): 0.5, (1, 30): 7, (2, 30): 1.5}


def edges_of(path, **options):
    graph = ps.read_graph(path, **options)
    pairs = list(zip(*graph.labels[graph.edges].tolist(), strict=True))
    return pairs if graph.weights is None else dict(zip(pairs, graph.weights.tolist(), strict=True))


SAME_AS_CLEAN = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "runs of spaces": "  1    2 0.5 \n  2   30 1.5\n 30    1   7\n",
    "spaces and tabs": "1 2\t0.5\n2\t30 1.5\n30\t1\t7\n",
    "space after comma": CLEAN.replace(",", ", "),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "byte order mark": "\ufeff1,2,0.5\n2,30,1.5\n30,1,7\n",
    "no last newline": CLEAN.rstrip(),
    "empty rows": "\n;;\n1;2;0,5\n;;\n  \n2;30;1,5\n30;1;7\n;;\n\n",
    "trailing delimiter": CLEAN.replace("\n", ",\n"),
    "trailing delimiter below the header": CLEAN.replace("\n", ",\n").replace("t,\n", "t\n"),
    "all quoted": re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN),
    "title": "Friends, by strength\n\n" + CLEAN,
    "export details": "Exported,2024-01-02,noon\nRows,3\n\n" + CLEAN,
    "title and unknown names": "My survey\nwho,whom,Weight\n" + CLEAN.split("\n", 1)[1],
    "Excel's sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "comments": '# a "b\n1 2 0.5\n% 8 9 1\n  # 8 9\n2 30 1.5\n#8 9 1\n30 1 7\n# end',
    "Latin-1 in a comment": b"% M\xfcller\n" + CLEAN.encode(),
    "KONECT": "% sym weighted\n% 3 3 3\n1 2 0.5 1136\n2 30 1.5 1137\n30 1 7 1138\n",
    "commented header": "# weight dst src\n0.5 2 1\n1.5 30 2\n7 1 30\n",
    "other order": "Weight,To,From\n0.5,2,1\n1.5,30,2\n7,1,30\n",
    "extra columns": 'src,dst,note,weight\n1,2,"a,\nb",0.5\n2,30,,1.5\n30,1,5" disk,7\n',
    "pandas index": ",a,b,weight\n0,1,2,0.5\n1,2,30,1.5\n2,30,1,7\n",
    "ids with a point": "1.0,2.0,0.5\n2.0,30.0,1.5\n30,1,7\n",
    "ids from savetxt": "1.000e+00 2.000e+00 5e-01\n2.000e+00 3.000e+01 1.5\n3e+01 1 7\n",
    "UTF-16": CLEAN.encode("utf-16"),
    "Zstandard": pa.compress(CLEAN.encode(), "zstd", asbytes=True),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("content", SAME_AS_CLEAN.values(), ids=list(SAME_AS_CLEAN))
def test_same_as_the_clean_file(file, content):
    assert edges_of(file(content)) == WEIGHTED


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("7 9000000000000000000", {}, [(7, 9 * 10**18)]),
        (f"{2**53} {2**53 + 1}\n-1 0\n", {}, [(-1, 0), (2**53, 2**53 + 1)]),
        (f"{2**53 + 1}.0 1\n", {}, [(1, 2**53 + 1)]),
        (f"1 2\n2 {2**64 - 1}\n", {}, [(1, 2), (2, 2**64 - 1)]),
        (f"-1 2\n2 {2**63}\n", {}, [("-1", "2"), ("2", str(2**63))]),
        (f"1 2\n2 {2**64}\n", {}, [("1", "2"), (str(2**64), "2")]),
        ("7 8\n8 007\n", {}, [("007", "8"), ("7", "8")]),
        ("joe,7\njoe,007\n", {}, [("007", "joe"), ("7", "joe")]),
        ("0x7 0x8\n0x8 7\n", {}, [("0x7", "0x8"), ("0x8", "7")]),
        ("1.1 1.10\n", {}, [("1.1", "1.10")]),
        ("src_ip,dst_ip\n10.0.0.1,10.0.0.10\n", {}, [("10.0.0.1", "10.0.0.10")]),
        ("+1 1\n", {}, [("+1", "1")]),
        ("1.0 1\n1 2\n", {"as_text": True}, [("1", "1.0"), ("1", "2")]),
        ("NA,null\nnull,nan\n", {}, [("NA", "null"), ("nan", "null")]),
        ('"Lee, A","B ""Bo"" C"\nD,"Lee, A"\n', {}, [('B "Bo" C', "Lee, A"), ("D", "Lee, A")]),
        ('"New York" Rome\nRome  Oslo\n', {}, [("New York", "Rome"), ("Oslo", "Rome")]),
        ("New York\tRome\n Rome \tOslo\n", {}, [("New York", "Rome"), ("Oslo", "Rome")]),
        ("Zo\u00eb,a\nZoe\u0308,b\n", {}, [("Zo\u00eb", "a"), ("Zo\u00eb", "b")]),
        ("node1,node2\nnode3,node2\n", {}, [("node1", "node2"), ("node2", "node3")]),
        ("node1,node2\nann,bob\n", {}, [("ann", "bob")]),
        ("# source target\nx y\nz 1\nw 2\n", {"as_text": True}, [("1", "z"), ("2", "w"), ("x", "y")]),
        ("1;2;0.5\n2;3;1.125\n", {}, {(1, 2): 0.5, (2, 3): 1.125}),
        ("user,item\n1,2\n", {}, [(1, 2)]),
        (",0,1\n0,5,6\n1,6,7\n", {}, [(5, 6), (6, 7)]),
        ("0,1\n2,3\n", {}, [(0, 1), (2, 3)]),
        ("0 1\n5 6\n", {}, [(0, 1), (5, 6)]),
        ("0,1\n5,6\n", {"header": True}, [(5, 6)]),
        ("a,b\nc,d\n", {"header": False}, [("a", "b"), ("c", "d")]),
        ("a,b,year\n1,2,1999\n", {}, [(1, 2)]),
        ("a,b,year\n1,2,1999\n", {"columns": ("b", "A", "year")}, {(1, 2): 1999}),
        ("1 2 knows\n", {}, [(1, 2)]),
        ("1 2 {}\n2 3 {'a': 1, 'b': 2}\n", {"columns": (0, 1)}, [(1, 2), (2, 3)]),
        ("9 1 2\n# 3 4\n", {"columns": (1, 2)}, [(1, 2)]),
        (f"1 2 {2**53 + 1}\n", {}, {(1, 2): 2**53 + 1}),
        ("3\n1 2\n", {"skip_rows": 1}, [(1, 2)]),
        ("a,b\n#c,a\n", {"comments": False}, [("#c", "a"), ("a", "b")]),
        ("a,b\n#c,a\n", {"comments": True}, [("a", "b")]),
        ("a,b:c\n", {"delimiter": ":"}, [("a,b", "c")]),
        ("source,target\n", {}, []),
        ("room,source,target\n#lobby,1,2\nDM,2,3\n# a remark\n", {}, [(1, 2), (2, 3)]),
        ("#,buyer,seller\n1,70,80\n2,80,90\n", {}, [(70, 80), (80, 90)]),
        ("Unnamed: 0,u,v\n0,70,80\n1,80,90\n", {}, [(70, 80), (80, 90)]),
        ("time,sender,receiver\n1700000000,1,2\n", {}, [(1, 2)]),
        ("From;To;Source;Target\nNULL;1990;1;2\n1980;NULL;2;3\n", {}, [(1, 2), (2, 3)]),
        ("source_id,source_name,target_id,target_name\n1,a,2,b\n", {}, [(1, 2)]),
        ("1,2,a;b\n2,3,c;d\n", {}, [(1, 2), (2, 3)]),
        ("#u,v,cost\n1,2,5\n", {}, {(1, 2): 5}),
        ("1 2 1\n1 3 1\n1 4 2\n1 5 3\n", {}, {(1, 2): 1, (1, 3): 1, (1, 4): 2, (1, 5): 3}),
        ("a b likes\nb c likes\n", {}, [("a", "b"), ("b", "c")]),
        ("a,b,NA\nb,c,2\n", {"columns": (0, 1)}, [("a", "b"), ("b", "c")]),
        ('a\t"b" c\nd"\ta\n', {}, [('"b" c', "a"), ("a", 'd"')]),
    ],
)
def test_what_cells_mean(file, content, options, expected):
    assert edges_of(file(content), **options) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no edges"),
        ("a,b,NA\nb,c,2\n", r"line 1: 'NA' is not a number; pass `columns=\(0, 1\)`"),
        ("a,b,1\nb,c,2\n\nd,e,NA\nf,g,3\n", "line 4: 'NA' is not a number"),
        ("1,2\n2,3\n#N/A,3\n", "line 3: '#N/A' is not a number"),
        ("1 2\n2 nan\n2 3\n", "line 2: 'nan' is not a number"),
        ("#REF!,2\n2,3\n3,4\n", "line 1: '#REF!' is not a number"),
        ("a,b\nb,c\n\nsource,target\nc,d\n", "line 1: .* a title or data.*skip_rows=3"),
        ("0,1\n70,80\n80,90\n", "line 1: .* numbers of the columns"),
        ("0,1,2\n0,1,0.5\n1,2,0.25\n", "line 1: .* numbers of the columns"),
        ("0,1\nann,bob\nbob,cy\n", "line 1: .* header or data"),
        ("0,1,1\n1,0,1\n1,1,0\n", "adjacency matrix"),
        (",a,b,c\na,0,1,1\nb,1,0,1\nc,1,1,0\n", "adjacency matrix"),
        ("oak near ash\nash near elm\n", r"columns=\(0, 2\)"),
        ("at,u,v\n2024-01-01,1,2\n2024-01-02,2,3\n", r"columns=\(1, 2\)"),
        ("901\t11\t12\n902\t12\t13\n903\t13\t11\n", r"columns=\(1, 2\)"),
        ("From,To,Source,Target\n1980,1990,1,2\n", "which of From, Source"),
        ("% sym dynamic\n1 2 +1 10\n1 2 -1 11\n", "add and remove edges"),
        ("1 2\n# c\r\n\n3\n4 5\n", "line 4: the row has 1 cell, but line 1 has 2"),
        ("1,2\n3,4\n,5\n", "line 3: cell 1 is empty"),
        ("3\n1 2\n2 3\n", "line 1: an edge needs two ids.*skip_rows=1"),
        ("1 2 x\n2 3 \n", "line 2: the row has 2 cells"),
        ("1 2 3 4\n2 3\n", "line 2: the row has 2 cells"),
        ('"from" "to"\n"1" 5 6\n', "line 2: the row has 3 cells"),
        ("a,b\n1,2\n2,3\nTotal,2\n", "line 4: 'Total' is not a number.*as_text"),
        ("a,b\n1,2\n2,3\na,b\n3,4\n", "'a' is not a number"),
        ("1 2\n3 4\n0x5 6\n", "line 3: '0x5' is not a number"),
        ("1,1.23457E+17\n", "line 1: .* rounded by a spreadsheet"),
        ("1,2,n/a\n2,3,4\n", "line 1: 'n/a' is not a number"),
        ("1,2,3\n2,3,NaN\n", "line 2: .* is not a weight"),
        ("1 2 0,5\n", "line 1: '0,5' is not a number"),
        ("1;2;1.234,5\n", "line 1: '1.234,5' has a point"),
        ("1;2\n2;4.000\n", "line 2: '4.000' may be in thousands"),
        ("gene,partner\na,b\nb,c\n", "line 1: .* header or data.*header=True"),
        ("3 3\n1 2\n2 3\n1 3\n", "line 1: .* numbers of nodes and edges.*header=True"),
        ("4 4\n2 4\n1 3\n2 4\n1 3\n", "line 1: .* numbers of nodes and edges"),
        ("id,a,b\n1,2,3\n", "cannot tell which.*columns"),
        ("a,b\n#c,a\n", "line 2: .* comment or data.*comments=False"),
        ("#a,#b\n#b,#c\n", "line 1: .* comment or data"),
        ("# Nodes: 3 Edges: 3\n1 2\n", "line 1: the header declares 3 edges, but the file holds 1"),
        ('a,b\na,"c\n', "line 2: a quoted cell is not closed"),
        (b"a,b\na,\xe9\n", "line 2: the text is not UTF-8"),
        (CLEAN.encode("utf-16-le"), "not UTF-8.*encoding"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:30], "cut short"),
        (bz2.compress(CLEAN.encode())[:30], "cut short"),
        (lzma.compress(CLEAN.encode())[:40], "cut short"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-8] + bytes(8), "damaged"),
    ],
)
def test_bad_or_ambiguous(file, content, message):
    with pytest.raises(ValueError, match=rf"data\.txt: .*{message}"):
        ps.read_graph(file(content))


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"columns": ("source", "cost")}, ValueError, "no column 'cost' among source, target, weight"),
        ({"columns": (0, 3)}, ValueError, "no column 3"),
        ({"columns": (0, 0)}, ValueError, "different columns"),
        ({"columns": "source"}, TypeError, "sequence"),
        ({"header": 0}, TypeError, "True, False or None"),
        ({"skip_rows": -1}, ValueError, "0 or more"),
        ({"delimiter": ", "}, ValueError, "one ASCII character"),
        ({"format": "dot"}, ValueError, "must be one of"),
    ],
)
def test_bad_options(file, options, error, message):
    with pytest.raises(error, match=message):
        ps.read_graph(file(CLEAN), **options)


def test_small_ids_come_back_as_int64(file):
    assert ps.read_graph(file(CLEAN)).labels.dtype == ps.read_keys(file(CLEAN)).dtype == "int64"


def test_an_empty_download_is_not_an_empty_list(file):
    with pytest.raises(ValueError, match="does not hold compressed data"):
        ps.read_keys(file("", "keys.GZ"))


def test_konect_headers_are_heeded(file):
    rows = "1 2\n2 3\n1 3\n"
    assert ps.read_graph(file(f"% sym unweighted\n% 3 3 3\n{rows}")).num_edges == 3
    with pytest.raises(ValueError, match="line 2: the header declares 5 edges"):
        ps.read_graph(file(f"% sym unweighted\n% 5 3 3\n{rows}"))
    with pytest.raises(ValueError, match="line 1: KONECT's `bip`"):
        ps.read_graph(file(f"% bip unweighted\n{rows}"))
