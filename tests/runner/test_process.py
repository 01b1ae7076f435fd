"""The grader's side of the conversation with a process."""

import os
import subprocess

from fairmark.runner.channel import frame
from fairmark.runner.clock import Clock, Limit
from fairmark.runner.outputs import unread
from fairmark.runner.process import Process


def test_the_last_reply_of_a_process_that_has_ended_is_still_read():
    process = Process(Clock())
    with process._resources, process._connecting() as (channel, *_):
        os.write(channel, frame({"done": 0, "answer": 42}))
        ended = subprocess.Popen(["true"])
        ended.wait()
        process.pid, process._next_look = ended.pid, 0
        assert process.reply(Limit(process.clock, 5), unread())["answer"] == 42
