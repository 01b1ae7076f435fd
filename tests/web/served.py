"""A real `fairmark mark` on 127.0.0.1."""

import re
from urllib.parse import urlsplit


class Served:
    def __init__(self, room, port=0, **options):
        flags = [
            "--port",
            str(port),
            "--as",
            "ta1",
            "--marker",
            "ta2",
            *options.pop("flags", ["--no-browser"]),
        ]
        self.room, self.process = room, room.start("fairmark", "mark", "hw", *flags, **options)
        output = ""
        for line in self.process.stdout:
            output += line
            if "Ctrl-C" in line:
                break
        self.addresses = re.findall(r"http://\S+", output)
        assert len(self.addresses) == 2, output
        self.port = urlsplit(self.addresses[0]).port

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()
