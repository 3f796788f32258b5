"""A real mail system on loopback: Dovecot for IMAP, and aiosmtpd delivering into its Maildirs."""

import contextlib
import itertools
import logging
import os
import shutil
import socket
import ssl
import subprocess
import tempfile
import time
from email.message import EmailMessage
from email.utils import make_msgid
from pathlib import Path

import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from imapclient import IMAPClient

from tests.support.services import eventually, free_port, require

PASSWORD = "correct horse"

_DOVECOT_CONFIG = """
protocols = imap
listen = 127.0.0.1
base_dir = {root}/run
state_dir = {root}/state
log_path = {root}/dovecot.log
default_login_user = {user}
default_internal_user = {user}
default_internal_group = {group}
first_valid_uid = 1
ssl = required
ssl_cert = <{root}/server.pem
ssl_key = <{root}/server.pem
auth_failure_delay = 0
mail_fsync = never
mail_max_userip_connections = 100
mail_location = maildir:{root}/mail/%u
{extra}
passdb {{
  driver = passwd-file
  args = {root}/passwords/%u
}}
userdb {{
  driver = static
  args = uid={user} gid={group} home={root}/mail/%u
}}
service imap-login {{
  chroot =
  service_count = 0
  inet_listener imap {{
    port = 0
  }}
  inet_listener imaps {{
    port = {port}
  }}
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
"""


class MailRig:
    """Use as a context manager. `capabilities` replaces what Dovecot says that it can do."""

    def __init__(self, capabilities=None, implicit_tls=False):
        self._dovecot = require(shutil.which("dovecot", path=f"{os.defpath}:/usr/sbin"), "Dovecot")
        self._extra = f"imap_capability = {capabilities}" if capabilities else ""
        self._implicit_tls = implicit_tls
        self._numbers = itertools.count()
        self._passwords = {}
        self.answers_to_data = []
        """Scripted ends for the next mails: an SMTP reply, or "hang up" to deliver and then say nothing."""

    def __enter__(self):
        import grp
        import pwd

        # Dovecot refuses to read mail as root.
        self._owner = owner = pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
        with contextlib.ExitStack() as stack:
            self.root = root = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="mail")))
            self.ca_file, self.imap_port, self.smtp_port = str(root / "ca.pem"), free_port(), free_port()
            authority = trustme.CA()
            certificate = authority.issue_cert("127.0.0.1")
            authority.cert_pem.write_to_path(self.ca_file)
            certificate.private_key_and_cert_chain_pem.write_to_path(root / "server.pem")
            names = {"user": owner.pw_name, "group": grp.getgrgid(owner.pw_gid).gr_name}
            config = _DOVECOT_CONFIG.format(root=root, port=self.imap_port, extra=self._extra, **names)
            (root / "dovecot.conf").write_text(config)
            (root / "mail").mkdir()
            (root / "passwords").mkdir()
            self._give_away(root, *root.iterdir())
            self._start_smtp(certificate)
            stack.callback(self._smtp.stop)
            self.start_imap()
            stack.callback(self.stop_imap)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def start_imap(self):
        owner = self._owner
        as_owner = (
            {"user": owner.pw_uid, "group": owner.pw_gid, "extra_groups": []} if os.geteuid() == 0 else {}
        )
        command = [self._dovecot, "-F", "-c", self.root / "dovecot.conf"]
        self._imap = subprocess.Popen(command, start_new_session=True, **as_owner)
        eventually(self._imap_listens)

    def stop_imap(self):
        """Open connections are cut too."""
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._imap.pid, 9)
        self._imap.wait()
        (self.root / "run" / "master.pid").unlink(missing_ok=True)

    def new_user(self, name, password=PASSWORD):
        """The address of a new, empty mailbox."""
        address = f"{name}{next(self._numbers)}@example.test"
        folders = [self.maildir(address) / part for part in ("", "cur", "new", "tmp")]
        for folder in folders:
            folder.mkdir()
        self._give_away(*folders)
        self.set_password(address, password)
        return address

    def set_password(self, address, password):
        self._passwords[address] = password
        file = self.root / "passwords" / address
        if file.exists():
            time.sleep(1.1)  # Dovecot looks at a password file once a second at most.
        file.write_text(f"{address}:{{PLAIN}}{password}\n", encoding="utf-8")
        self._give_away(file)

    def account(self, address):
        """The keys of an `[accounts.NAME]` entry. With `to` and `password`, `SmtpChannel`'s arguments."""
        hosts = {"smtp_host": "127.0.0.1", "imap_host": "127.0.0.1", "ca_file": self.ca_file}
        return {"from_address": address, "smtp_port": self.smtp_port, "imap_port": self.imap_port, **hosts}

    def maildir(self, address):
        return self.root / "mail" / address

    def deliver(self, address, mail):
        draft = self.maildir(address) / "tmp" / f"{time.time():.0f}.M{next(self._numbers):09}.rig"
        draft.write_bytes(bytes(mail))
        self._give_away(draft)
        draft.rename(self.maildir(address) / "new" / draft.name)

    def delivered(self, address):
        """Each mail that has arrived, oldest first, in a mailbox that no one has opened."""
        return [file.read_bytes() for file in sorted((self.maildir(address) / "new").iterdir())]

    @contextlib.contextmanager
    def imap(self, address):
        """The owner's own mail client, with the inbox open."""
        tls = ssl.create_default_context(cafile=self.ca_file)
        with IMAPClient("127.0.0.1", self.imap_port, ssl_context=tls) as client:
            client.login(address, self._passwords[address])
            client.select_folder("INBOX")
            yield client

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address not in self._passwords:
            return "550 5.1.1 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        answer = self.answers_to_data.pop(0) if self.answers_to_data else "250 OK"
        if answer in ("250 OK", "hang up"):
            for address in envelope.rcpt_tos:
                self.deliver(address, envelope.content)
        if answer == "hang up":
            server.transport.abort()
        return answer

    def _start_smtp(self, certificate):
        logging.getLogger("mail.log").setLevel(logging.ERROR)
        tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        certificate.configure_cert(tls)
        security = {"tls_context": tls, "require_starttls": True, "auth_required": True}
        if self._implicit_tls:
            security = {"ssl_context": tls, "auth_require_tls": False}
        self._smtp = Controller(
            self,
            hostname="127.0.0.1",
            port=self.smtp_port,
            server_hostname="example.test",
            authenticator=self._authenticate,
            data_size_limit=5_000_000,
            ready_timeout=30,
            **security,
        )
        self._smtp.start()

    def _authenticate(self, server, session, envelope, mechanism, login):
        known = self._passwords.get(login.login.decode()) == login.password.decode()
        return AuthResult(success=known, handled=False)

    def _imap_listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.imap_port)) == 0

    def _give_away(self, *paths):
        for path in paths:
            os.chown(path, self._owner.pw_uid, self._owner.pw_gid)


def reply(thread_id, sender, text, subtype="plain", **headers):
    """A person's mail in a thread. An underscore in a header's name is a hyphen, and `None` leaves it out."""
    mail = EmailMessage()
    mail.set_content(text, subtype)
    usual = {"From": sender, "Message_ID": make_msgid(domain="example.test"), "References": thread_id}
    for name, value in {**usual, "Subject": "Re: Plans", **headers}.items():
        if value is not None:
            mail[name.replace("_", "-")] = value
    return mail
