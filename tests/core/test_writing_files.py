import os

from engrain.core.files import write_atomically


def test_two_writers_of_one_file_do_not_take_each_others_work(tmp_path, monkeypatch):
    path, fsync = tmp_path / "own/.gitignore", os.fsync

    def overtaken(descriptor):
        monkeypatch.setattr(os, "fsync", fsync)
        write_atomically(path, b"second")

    monkeypatch.setattr(os, "fsync", overtaken)
    write_atomically(path, b"first")
    assert (list(path.parent.iterdir()), path.read_bytes()) == ([path], b"first")
