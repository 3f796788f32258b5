"""Reading a mail thread from a real Dovecot, beside swarms."""

import json
import os
import re
import subprocess
from collections.abc import Iterator

from swarms_room import SmtpChannel
from tests.support.mail_rig import PASSWORD, MailRig, reply
from tests.support.services import eventually

from .harness import Result, median_ms, peer_python

_TEXT = "The pilot should start with two regions, and we should look at the figures after a month.\n" * 6

_SWARMS_SIDE = """
import json, sys, time
from swarms import SmtpChannel

channel = SmtpChannel(**json.loads(sys.argv[1]))
times = []
for _ in range(6):
    start = time.perf_counter()
    count = len(channel.messages())
    times.append((time.perf_counter() - start) * 1000)
print(json.dumps([count, times[0], sorted(times[1:])[2]]))
"""


def measure(quick: bool) -> Iterator[Result]:
    mails, unrelated = (20, 500) if quick else (200, 10_000)
    with MailRig() as rig:
        bot, ann = rig.new_user("bot"), rig.new_user("ann")
        arguments = {**rig.account(bot), "to": ann, "password": PASSWORD}
        with SmtpChannel(**arguments) as channel:
            for number in range(mails // 2):
                channel.post("Writer", f"{number}. {_TEXT}")
                rig.deliver(bot, reply(channel.thread_id, ann, f"Agreed, {number}.\n\n> {_TEXT[:80]}"))
            arguments["thread_id"] = channel.thread_id
        yield from _reads(rig, arguments, mails, f"a thread of {mails} mails")

        other = bytes(reply("<other@example.test>", ann, _TEXT))
        for _ in range(unrelated):
            rig.deliver(bot, other)
        with SmtpChannel(**arguments) as channel:  # Dovecot indexes the new mail, for both sides
            channel.messages()
        yield from _reads(rig, arguments, mails, f"that thread among {unrelated:,} other mails")
        yield Result(
            f"Mail: of {unrelated:,} unrelated mails, how many are downloaded",
            _bodies_downloaded(rig, arguments) - mails,
            "mails",
            goal="at most",
            target=0,
        )


def _reads(rig: MailRig, arguments: dict, mails: int, where: str) -> Iterator[Result]:
    theirs = {key: value for key, value in arguments.items() if key != "ca_file"}
    done = subprocess.run(
        [peer_python("swarms"), "-c", _SWARMS_SIDE, json.dumps(theirs)],
        env={**os.environ, "SSL_CERT_FILE": rig.ca_file, "LITELLM_OFFLINE_MODE": "true"},
        cwd=rig.root,
        capture_output=True,
        check=True,
    )
    count, their_first, their_repeat = json.loads(done.stdout.splitlines()[-1])
    with SmtpChannel(**arguments) as channel:
        first = median_ms(channel.messages, repeats=1)
        repeat = median_ms(channel.messages)
        assert len(channel.messages()) == count == mails
    yield Result(f"Mail: first `messages()` on {where}", first, "ms", their_first, "swarms")
    yield Result(
        f"Mail: repeated `messages()` on {where}", repeat, "ms", their_repeat, "swarms", "times faster", 10
    )


def _bodies_downloaded(rig: MailRig, arguments: dict) -> int:
    """By Dovecot's own count, which it logs as a connection ends."""

    def counts() -> list[str]:
        return re.findall(r"body_count=(\d+)", (rig.root / "dovecot.log").read_text())

    def logins() -> int:
        return (rig.root / "dovecot.log").read_text().count(": Login: ")

    eventually(lambda: len(counts()) == logins())
    earlier = len(counts())
    with SmtpChannel(**arguments) as channel:
        channel.messages()
    return int(eventually(lambda: counts()[earlier:])[0])
