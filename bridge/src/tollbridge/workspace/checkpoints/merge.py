"""The three-way merge of a file's lines, by libgit2, in a scratch repository of our own."""

import tempfile
from pathlib import Path


def merge(base: bytes, ours: bytes, theirs: bytes, scratch: Path) -> bytes | None:
    """None if both sides changed the same or neighbouring lines, or if the file is not text."""
    if ours in (base, theirs):
        return theirs
    if theirs == base:
        return ours
    if any(b"\0" in side for side in (base, ours, theirs)):
        return None

    import pygit2
    from pygit2.enums import FileMode

    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        objects, repository = pygit2.Odb(), pygit2.Repository()
        objects.add_backend(pygit2.OdbBackendLoose(folder, 1, False), 1)
        repository.set_odb(objects)
        # pygit2 reads the result as UTF-8. Latin-1 carries any bytes there and back.
        blobs = [repository.create_blob(side.decode("latin-1").encode()) for side in (base, ours, theirs)]
        one, two, three = (pygit2.IndexEntry("file", blob, FileMode.BLOB) for blob in blobs)
        result = repository.merge_file_from_index(one, two, three)
    return result.contents.encode("latin-1") if result.automergeable else None
