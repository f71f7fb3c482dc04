import pytest

import pysetops as ps

pytestmark = pytest.mark.usefixtures("_any_block_size")


@pytest.mark.parametrize(
    ("content", "options", "shape", "values"),
    [
        ("2 1 3 0.5\n1 1 1 4\n", {}, (2, 1, 3), [4, 0.5]),
        ("# c\r\n2\t1  3 0.25\r\n\r\n1 1 1 4 \r\n2 1 3 .25", {}, (2, 1, 3), [4, 0.5]),
        ("i,j,k,value,year\n2,1,3,5,1999\n1,1,1,4,2000\n", {}, (2, 1, 3), [4, 5]),
        ("i;j;k;value\n2;1;3;0,5\n1;1;1;4\n", {}, (2, 1, 3), [4, 0.5]),
        ("# shape 5 6 7\n2 1 3 0.5\n1 1 1 4\n", {}, (5, 6, 7), [4, 0.5]),
        ("# shape 5 6 7\n2 1 3 0.5\n1 1 1 4\n", {"shape": (9, 9, 9)}, (9, 9, 9), [4, 0.5]),
        (",value,i,j,k\n0,5,2,1,3\n1,4,1,1,1\n", {}, (2, 1, 3), [4, 5]),
        ("1 0 2 0.5\n0 0 0 4\n", {}, (2, 1, 3), [4, 0.5]),
        ("3\n5 6 7\n2 1 3 0.5\n1 1 1 4\n", {}, (5, 6, 7), [4, 0.5]),
        ("3 2\n5 6 7\n2 1 3 0.5\n1 1 1 4\n", {}, (5, 6, 7), [4, 0.5]),
        ("sptensor\n3\n5 6 7\n2\n2 1 3 0.5\n1 1 1 4\n", {}, (5, 6, 7), [4, 0.5]),
        ("2 1 3\n1 1 1\n", {"has_values": False}, (2, 1, 3), [1, 1]),
        (f"2 1 3 {2**53 + 1}\n1 1 1 4\n", {}, (2, 1, 3), [4, 2**53 + 1]),
    ],
)
def test_frostt(file, content, options, shape, values):
    tensor = ps.read_tensor(file(content, "t.tns"), **options)
    assert (tensor.shape, tensor.values.tolist()) == (shape, values)
    assert tensor.coords.T.tolist() == [[0, 0, 0], [1, 0, 2]]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "holds no entries"),
        ("5\n", {}, "line 1: an entry needs coordinates and a value"),
        ("1 1 2.0\n0 1 2.0\n", {"index_base": 1}, "line 2: 0 is outside"),
        ("1 1 2.0\n-1 1 2.0\n", {}, "line 2: -1 is outside"),
        ("# shape 2 2\n0 2 2.0\n", {}, "coordinate 2 is outside"),
        ("3 3 2\n1 2 1.5\n3 1 4\n", {}, "line 1: .* number of entries.*header=True"),
        (f"1 1 {2**62}\n1 1 {2**62}\n", {}, "does not fit int64"),
        ("# dtype int8\n1 3 100\n1 3 100\n", {}, "does not fit int8"),
        ("1 1 2.0\n1 2\n", {}, "line 2: the row has 2 cells"),
        ("# shape 2 2\n1 3 2.0\n", {}, "line 2: 3 is outside the indices 1 to 2"),
        ("# nnz 2\n1 3 2.0\n", {}, "declares 2 entries, but the file holds 1"),
        ("# dtype int8\n1 3 200\n", {}, "line 2: .* does not fit"),
        ("1 2\n", {"shape": (3, 3)}, "line 1: .*has_values=False"),
    ],
)
def test_bad_frostt(file, content, options, message):
    with pytest.raises(ValueError, match=rf"t\.tns: .*{message}"):
        ps.read_tensor(file(content, "t.tns"), **options)
