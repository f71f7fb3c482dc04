import numpy as np
import pytest

import pysetops as ps

pytestmark = pytest.mark.usefixtures("_any_block_size")


@pytest.mark.parametrize(
    ("name", "content", "options", "expected"),
    [
        ("k.txt", "3\n-1\n3\n", {}, [3, -1, 3]),
        ("k.txt", "\ufeff# ids\r\n 3 \r\n\r\n1", {}, [3, 1]),
        ("k.txt", "1,5,9\n", {}, [1, 5, 9]),
        ("k.txt", "1 5\t9", {}, [1, 5, 9]),
        ("k.txt", "", {}, []),
        ("k.txt", "visitor\n3\n1\n", {}, [3, 1]),
        ("k.txt", f"1\n{2**64 - 1}\n", {}, [1, 2**64 - 1]),
        ("k.txt", "1.0\n1e+05\n", {}, [1, 100000]),
        ("k.txt", "2\n0.5\n-inf\n", {}, [2.0, 0.5, -np.inf]),
        ("k.txt", f"0.5\n{2**53 + 1}\n", {}, ["0.5", str(2**53 + 1)]),
        ("k.txt", "1.10\n1.1\n", {}, ["1.10", "1.1"]),
        ("k.txt", "1.10\n2.25\n", {}, [1.1, 2.25]),
        ("k.csv", "plant,height\nfern,NA\nmoss,4\n", {}, ["fern", "moss"]),
        ("k.csv", "plant,height\nfern,\nmoss,4\n", {}, ["fern", "moss"]),
        ("k.txt", "A17\nB22\n\nC31\n1001\n1002\n", {}, ["A17", "B22", "C31", "1001", "1002"]),
        ("k.txt", "1234\n01234\n", {}, ["1234", "01234"]),
        ("k.txt", "1.1\n1.10\n", {"as_text": True}, ["1.1", "1.10"]),
        ("k.txt", 'key\nNew York\n"NA"\n"a\nb"\nc, d\n', {}, ["key", "New York", "NA", '"a', 'b"', "c, d"]),
        ("k.txt", "Lee, A\nWu, B\n", {"delimiter": "\n"}, ["Lee, A", "Wu, B"]),
        ("k.txt", "1 8\n2 9\n", {"column": 1}, [8, 9]),
        ("k.csv", "Our members\n\nemail\na@x\n", {}, ["a@x"]),
        ("k.csv", "email\na@x\n", {}, ["a@x"]),
        ("k.csv", "Members\n\nname,ID\nann,7\n", {}, [7]),
        ("k.csv", ",visitor\n0,7\n1,8\n", {}, [7, 8]),
        ("k.csv", "price;n\n1,5;2\n3;4\n", {}, [1.5, 3.0]),
        ("k.csv", "city\nRome\n", {"column": "city"}, ["Rome"]),
        ("k.csv", "Oslo\nRome\n", {"header": False}, ["Oslo", "Rome"]),
    ],
)
def test_keys(file, name, content, options, expected):
    keys = ps.read_keys(file(content, name), **options).tolist()
    assert [(key, type(key)) for key in keys] == [(key, type(key)) for key in expected]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("k.txt", "PartID\nBOLT1\nNUT2\n", "line 1: .* header or data"),
        ("k.txt", "A17\n1001\n1002\n", "line 1: .* header or data"),
        ("k.txt", "1\n#N/A\n2\n", "line 2: '#N/A' is not a number"),
        ("k.csv", "Oslo\nRome\n", "line 1: .* header or data"),
        ("k.txt", "1,5\n2,25\n", "2 unnamed columns.*column=0"),
        ("k.txt", "1\n2\nn/a\n", "line 3: 'n/a' is not a number"),
        ("k.txt", "a\n#b\n", "line 2: .* comment or data"),
        ("k.csv", "id\n1\n2,5\n", "line 3: the row has 2 cells"),
        ("k.csv", "id,n\n1,2\n,3\n", "line 3: cell 1 is empty"),
        ("k.csv", "name,user_id\nann,7\n", "which of name, user_id holds the keys"),
    ],
)
def test_bad_or_ambiguous_keys(file, name, content, message):
    with pytest.raises(ValueError, match=message):
        ps.read_keys(file(content, name))


@pytest.mark.parametrize("names", [["1 2"], ["1 2", "3 4"], ["a,b", "c,d"]], ids=str)
def test_names_that_look_like_rows_read_back_whole(tmp_path, names):
    ps.write_keys(names, tmp_path / "k.txt")
    assert ps.read_keys(tmp_path / "k.txt").tolist() == names
