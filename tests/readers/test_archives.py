"""zstd and tar, which open as gzip and zip do."""

import gzip
import io
import tarfile

import pyarrow as pa
import pytest

from hettui import InputError
from hettui.readers.io.following import FileFollower
from tests.readers.samples import ROWS, clean, content, csv


def zstd(data):
    return pa.compress(data, "zstd", asbytes=True)


def tar(members):
    sink = io.BytesIO()
    with tarfile.open(fileobj=sink, mode="w") as archive:
        link = tarfile.TarInfo("link.csv")
        link.type = tarfile.SYMTYPE
        link.linkname = "elsewhere.csv"
        archive.addfile(link)
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return sink.getvalue()


def test_zstd_in_several_frames(load):
    data = csv().encode()
    skippable = b"\x50\x2a\x4d\x18\x04\0\0\0abcd"
    assert content(load(zstd(data[:99]) + zstd(data[99:]))) == clean()
    assert content(load(skippable + zstd(data))) == clean()


@pytest.mark.parametrize("pack", [bytes, gzip.compress, zstd])
def test_a_tar_is_a_folder(load, pack):
    data = csv().encode()
    members = {"./a/10.csv": data, "./a/2.csv.zst": zstd(data), "./a/._2.csv": b"\0\5"}
    flows = load(pack(tar(members)))
    assert [file.split(":")[-1] for file in flows.origin.files] == ["./a/2.csv.zst", "./a/10.csv"]
    assert (len(flows), flows.origin.repairs) == (2 * ROWS, ())


@pytest.mark.parametrize("cut", [1_100, 2_560, 2_600])
def test_a_tar_cut_short_is_an_error(load, cut):
    data = csv().encode()[:1_500]
    with pytest.raises(InputError, match="damaged or cut short"):
        load(tar({"1.csv": data, "2.csv": data})[:cut])


def test_zstd_cut_short_is_an_error(load):
    with pytest.raises(InputError, match="damaged or cut short"):
        load(zstd(csv().encode())[:-9])


def test_a_tar_cannot_unpack_without_end(load, monkeypatch):
    monkeypatch.setattr("hettui.readers.limits.UNPACKED_FREELY", 1_000)
    with pytest.raises(InputError, match="unpacks to more than"):
        load(zstd(tar({"zeros": bytes(1_000_000)})))


def test_a_followed_log_may_be_rotated_into_zstd(write):
    lines = [b"line %d\n" % n for n in range(60)]
    log = write(b"".join(lines[:30]), "conn.log")
    notes = []
    follower = FileFollower(log, notes.append)
    follower.start()
    seen = follower.poll().data
    write(zstd(b"".join(lines[:50])), "conn.log.1.zst")
    log.write_bytes(b"".join(lines[50:]))
    while chunk := follower.poll():
        seen += chunk.data
    follower.close()
    assert (seen, notes) == (b"".join(lines), [])
