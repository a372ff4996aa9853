"""The archive that models, baselines and watch states share."""

import json
import zipfile

import numpy as np
import pytest

from hettui.core import archive
from hettui.core.errors import InputError

RECORD = np.dtype([("flag", bool), ("level", float)], align=True)
ARRAYS = {"part/counts": np.arange(12).reshape(3, 4), "levels": np.ones(5, RECORD)}


def current(path):
    archive.write(path, "baseline", {"columns": ["a"]}, ARRAYS)


def first_release(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as members:
        members.writestr("hettui-baseline.json", json.dumps({"version": 1, "columns": ["a"]}))
        for name, array in ARRAYS.items():
            members.writestr(name, array.tobytes())


def check_whole(path, kind="baseline"):
    arrays = {name: np.zeros_like(array) for name, array in ARRAYS.items()}
    with archive.opened(path, kind, "Learn it again") as saved:
        columns = saved.document["columns"]
        saved.fill(arrays)
    assert columns == ["a"]
    np.testing.assert_equal(arrays, ARRAYS)


@pytest.fixture(params=[current, first_release])
def path(request, tmp_path):
    request.param(tmp_path / "saved")
    return tmp_path / "saved"


def test_it_opens_whole_and_only_as_its_own_kind(path):
    check_whole(path)
    assert archive.holds(path, "baseline")
    assert not archive.holds(path, "watch")
    with pytest.raises(InputError, match="is not a watch file"):
        check_whole(path, "watch")


def test_every_truncation_is_refused(path):
    content = path.read_bytes()
    for length in range(len(content)):
        path.write_bytes(content[:length])
        with pytest.raises(InputError, match="is damaged"):
            check_whole(path)


@pytest.mark.parametrize("bits", [0x01, 0x04, 0x06, 0xFF])  # 4 and 6 turn deflate to bzip2 and LZMA
def test_every_changed_byte_is_refused_or_changes_nothing(path, bits):
    content = path.read_bytes()
    messages = []
    for place in range(len(content)):
        damaged = bytearray(content)
        damaged[place] ^= bits
        path.write_bytes(damaged)
        try:
            check_whole(path)
        except InputError as error:
            messages.append(str(error))
    assert len(messages) > len(content) / 2
    assert set(messages) == {f"{path}: is damaged, or is not a baseline file. Learn it again."}


@pytest.mark.parametrize("wanted", [np.zeros((2, 3, 4), int), np.zeros((3, 4), np.int8)])
def test_an_array_of_another_shape_or_a_wider_type_is_refused(path, wanted):
    with (
        pytest.raises(InputError, match="is damaged"),
        archive.opened(path, "baseline", "") as saved,
    ):
        saved.fill({"part/counts": wanted})
