"""A file system that ignores case and the form of accents, as macOS's does: BACKING MOUNT."""

import os
import sys
import unicodedata

import mfusepy

_STATUS = ("st_mode", "st_nlink", "st_size", "st_uid", "st_gid", "st_ino")


def _folded(name):
    return unicodedata.normalize("NFC", name).lower()


class Caseless(mfusepy.Operations):
    use_ns = True

    def __init__(self, backing):
        self._backing = backing

    def _real(self, path):
        real = self._backing
        for name in filter(None, path.split("/")):
            listed = os.listdir(real) if os.path.isdir(real) else []
            real += "/" + next((each for each in listed if _folded(each) == _folded(name)), name)
        return real

    def getattr(self, path, fh=None):
        status = os.fstat(fh) if fh else os.lstat(self._real(path))
        times = {f"st_{kind}time": getattr(status, f"st_{kind}time_ns") for kind in "acm"}
        return {name: getattr(status, name) for name in _STATUS} | times

    def readdir(self, path, fh):
        return [".", "..", *os.listdir(self._real(path))]

    def readlink(self, path):
        return os.readlink(self._real(path))

    def mkdir(self, path, mode):
        os.mkdir(self._real(path), mode)

    def rmdir(self, path):
        os.rmdir(self._real(path))

    def unlink(self, path):
        os.unlink(self._real(path))

    def symlink(self, path, target):
        os.symlink(target, self._real(path))

    def link(self, path, source):
        os.link(self._real(source), self._real(path))

    def rename(self, old, new):
        os.rename(self._real(old), self._real(new))

    def chmod(self, path, mode):
        os.chmod(self._real(path), mode)

    def utimens(self, path, times=None):
        os.utime(self._real(path), **({"ns": times} if times else {}))

    def truncate(self, path, length, fh=None):
        os.truncate(self._real(path), length)

    def open(self, path, flags):
        return os.open(self._real(path), flags)

    def create(self, path, mode, flags):
        return os.open(self._real(path), flags | os.O_CREAT, mode)

    def read(self, path, size, offset, fh):
        return os.pread(fh, size, offset)

    def write(self, path, data, offset, fh):
        return os.pwrite(fh, data, offset)

    def release(self, path, fh):
        os.close(fh)


if __name__ == "__main__":
    no_cache = dict.fromkeys(("entry_timeout", "attr_timeout", "negative_timeout"), 0)
    mfusepy.FUSE(Caseless(sys.argv[1]), sys.argv[2], foreground=True, **no_cache)
