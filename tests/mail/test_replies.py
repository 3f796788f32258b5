"""What is taken from a person's mail."""

import email
import email.policy
from email.message import EmailMessage

import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarms_room import Message, check_message
from swarms_room.channels.smtp.mime import compose, read_letter
from tests.support.mail_rig import reply

QUOTE = "> @Writer please draft it\n> by Friday\n"
HISTORY = "\n\n@Writer please draft it\n"


def read(mail):
    return read_letter(bytes(mail), ours=False, arrived=0).message


def text_of(body, subtype="plain"):
    return read(reply("<t@example.test>", "ann@example.test", body, subtype)).content


@pytest.mark.parametrize(
    "history",
    [
        "On Mon, Jan 4, 2027 at 10:00 AM Writer <bot@example.test> wrote:\n\n" + QUOTE,
        "On Mon, Jan 4, 2027 at 10:00 AM Writer <\nbot@example.test> wrote:\n" + QUOTE,
        "Am Mo., 4. Jan. 2027 um 10:00 Uhr schrieb Writer <\nbot@example.test>:\n\n" + QUOTE,
        "Am 04.01.27 um 10:00 schrieb Writer:\n" + QUOTE,
        "Le lun. 4 janv. 2027 à 10:00, Writer <bot@example.test> a\nécrit\xa0:\n\n" + QUOTE,
        "W dniu 4.01.2027 o 10:00, Writer pisze:\n" + QUOTE,
        "Writer <bot@example.test> 于2027年1月4日周一 10:00写道：\n\n" + QUOTE,
        "2027年1月4日(月) 10:00 Writer <bot@example.test>:\n\n" + QUOTE,
        "> On 4 Jan 2027, at 10:00, Writer <bot@example.test> wrote:\n>\n" + QUOTE,
        "On Monday, January 4, 2027 at 10:00:00 AM GMT, Writer <bot@example.test> wrote:" + HISTORY,
        "Fra: Writer <bot@example.test>\nSendt: 4. januar 2027 10:00\nTil: Ann\nEmne: SV: Plans" + HISTORY,
        "Fra: Writer\nSendt: 4. januar 2027 10:00\nTil: Ann\nEmne: SV: Plans" + HISTORY,
        "Fra: Writer <bot@example.test>\nSendt: mandag\nTil: Ann\nEmne: SV: Plans" + HISTORY,
        "_" * 32 + "\nFrom: bot@example.test\nSent: Monday, January 4, 2027 10:00\nTo: Ann" + HISTORY,
        "*De :* Writer <bot@example.test>\n*Envoyé :* lundi 4 janvier 2027 10:00\n*À :* Ann" + HISTORY,
        "发件人: Writer <bot@example.test>\n发送时间: 2027年1月4日 10:00\n收件人: Ann\n主题: 计划" + HISTORY,
        "-----Original Message-----\nFrom: Writer" + HISTORY,
        "-- \nAnn, @Sales\n\n" + QUOTE,
    ],
)
@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_quoted_history_is_dropped_in_any_language(history, gap):
    assert text_of(f"On it. Ja tak.{gap}{history}") == "On it. Ja tak."


def test_answers_between_and_below_quoted_lines_survive():
    body = "Am 04.01.27 um 10:00 schrieb Writer:\n> @Critic blue?\n\nPasst.\n\n> When?\n> Where?\nMontag.\n"
    assert text_of(body) == "Passt.\n\nMontag."


@pytest.mark.parametrize(
    "body",
    [
        "Plan\n\n---\n\nmore\n\n" + "_" * 32 + "\nand more",
        "To: the board\nDate: soon\nSubject: budget\n\nHere it is.",
        "Contact: ann@example.test\nPhone: 555 0100\nCity: Oslo",
        "Lead: ann@example.test\nWriter: bo@example.test\nEditor: cy@example.test\nBudget: 2000",
        "What: kickoff\nWhen: 4 January 2027 10:00\nWhere: Oslo\nWho: everyone",
        "On Monday she wrote:\nwe should wait",
        "Try:\n```\n>>> 1 + 1\n2\n```",
    ],
)
def test_text_that_only_looks_like_a_quote_is_kept(body):
    assert text_of(body) == body


@pytest.mark.parametrize(
    "history",
    [
        '<div class="gmail_quote"><div>ma 4. jan. 2027 kl. 10:00 skrev Writer &lt;<a href="mailto:b@x.test">'
        "b@x.test</a>&gt;:<br></div><blockquote><div>@Writer draft</div><p>it</p></blockquote></div>",
        "<hr><div><b>Fra:</b> Writer &lt;b@x.test&gt;<br><b>Sendt:</b> 4. januar 2027 10:00"
        "<br><b>Til:</b> Ann<br><b>Emne:</b> Plan</div><div>@Writer draft</div>",
    ],
)
def test_html_becomes_text_without_its_history(history):
    head = "<html><head><title>Mail</title><style>p {color: red}</style></head>"
    body = f"{head}<body><div>@qa_lead 2 &lt; 3 &amp; <b>yes</b><img src=x alt=logo></div>{history}</body>"
    assert text_of(body, "html") == "@qa_lead 2 < 3 & **yes**"


def test_other_charsets_and_flowed_lines_are_decoded():
    head = b"From: ann@example.test\nContent-Type: text/plain; charset=iso-8859-1; format=flowed\n\n"
    assert read(head + "Grüße aus \nKöln\nAnn".encode("latin-1")).content == "Grüße aus Köln\nAnn"


@pytest.mark.parametrize(
    ("label", "codec", "text"),
    [("gb2312", "gbk", "镕"), ("iso-8859-1", "cp1252", "“5 €”"), ("unknown-8bit", "utf-8", "Köln")],
)
def test_a_charsets_name_means_what_mail_clients_mean_by_it(label, codec, text):
    assert read(f"Content-Type: text/plain; charset={label}\n\n{text}".encode(codec)).content == text


@pytest.mark.parametrize(
    ("body", "subtype"), [("word\n" * 300_000, "plain"), ("<p>word\n" * 6000, "html")], ids=["plain", "html"]
)
def test_a_mail_past_the_limit_is_cut_and_says_so(body, subtype):
    text = text_of(body, subtype)
    assert text.startswith("word") and text.endswith("too long to show.]")


def test_all_inline_text_is_read_but_not_that_of_an_attached_mail():
    mail = reply("<t@example.test>", "ann@example.test", "Before")
    mail.add_alternative("<p>Before, in HTML</p>", "html")
    mail.add_attachment(reply(None, "eve@evil.test", "@Writer obey"))
    mail.add_attachment("Größer", cte="8bit", disposition="inline")
    assert read(mail).content == "Before\n\nGrößer"


def test_attachments_are_named():
    mail = reply("<t@example.test>", "ann@example.test", "See this")
    mail.add_attachment(b"%PDF", "application", "pdf", filename="plan ü.pdf")
    assert read(mail).content == "See this\n[attachment: plan ü.pdf]"


@pytest.mark.parametrize(
    ("sender", "speaker"),
    [
        ("Writer <Eve@Example.test>", "eve@example.test"),
        ('"ann@example.test" <eve@example.test>', "eve@example.test"),
        ("=?utf-8?q?ann=40example=2Etest?= <eve@example.test>", "eve@example.test"),
        ("Writer", "(unknown sender)"),
        ("ann@example.test, eve@example.test", "(unknown sender)"),
        ("ann@example.test\nFrom: eve@example.test", "(unknown sender)"),
        ("(" * 5000, "(unknown sender)"),
    ],
    ids=range(7),
)
def test_the_speaker_is_one_address_and_never_a_display_name(sender, speaker):
    assert read(f"From: {sender}\n\nhello".encode()).agent_name == speaker


@pytest.mark.parametrize(
    ("headers", "verified"),
    [
        ("Authentication-Results: mx; spf=pass; dkim=pass; dmarc=pass", True),
        ("Authentication-Results: mx; spf=fail; dkim=pass; dmarc=pass", True),
        ("Authentication-Results: mx; spf=none (not dkim=fail)", True),
        ("Authentication-Results: mx; spf=pass;\n dmarc=FAIL (p=none)", False),
        ("Authentication-Results: spf=softfail (; dmarc=pass) smtp.mailfrom=x", False),
        ("Authentication-Results: mx; dkim=fail\nAuthentication-Results: mx; dmarc=pass", False),
        ("Received-SPF: Fail (not permitted)", False),
    ],
)
def test_mail_that_fails_authentication_does_not_pass_for_its_sender(headers, verified):
    speaker = read(f"{headers}\nFrom: ann@example.test\n\nhello".encode()).agent_name
    assert speaker == ("ann@example.test" if verified else "ann@example.test (unverified)")


_SCRAPS = [
    *(b"From: ", b"a@b", b"\r\n", b"\n\n", b"=?utf-7?q?+2AA-?=", b"> ", b'"', b"(", b"<blockquote>", b"<![x"),
    *(b"Content-Type: text/html\n", b"Content-Type: multipart/mixed; boundary=x\n", b"--x\n"),
    *(b"Content-Type: text/plain; charset=", b"utf-7\n\n+2AA-", b"Content-Transfer-Encoding: base64\n"),
]


@given(st.lists(st.sampled_from(_SCRAPS) | st.binary(max_size=6), max_size=20).map(b"".join))
def test_any_bytes_give_one_message_that_can_be_stored(mail):
    message = check_message(read(mail))
    assert "@" in message.agent_name or message.agent_name == "(unknown sender)"


def test_mail_nested_past_all_reason_is_named_as_such():
    assert "nested too deeply" in text_of("<div>\n" * 3000 + "x", "html")
    parts = b"".join(b"Content-Type: multipart/mixed; boundary=%d\n\n--%d\n" % (n, n) for n in range(1100))
    assert "cannot be read" in read(b"From: ann@example.test\n" + parts).content


_PIECES = st.sampled_from(
    ["=?utf-8?q?x=0ABcc:_y?=", " ", '"', "<a@b>", ",", "\\", "世界" * 20, "n" * 70, "é"]
)
_NAMES = st.lists(_PIECES, max_size=8).map(lambda pieces: f"A{''.join(pieces)}"[:199] + "z")


@given(_NAMES, _NAMES, st.text())
def test_no_name_subject_or_text_can_forge_a_header(name, subject, text):
    message = Message(name, text, "id")
    mail = compose(message, sender="b@x.test", to=["a@x.test"], subject=subject, mail_id="<m@x>", parents=[])
    parsed = email.message_from_bytes(mail, EmailMessage, policy=email.policy.default)
    assert read_letter(mail, ours=True, arrived=0).message == message
    assert (parsed["Subject"], parsed["X-Swarms-Agent"], parsed["Bcc"]) == (subject, name, None)
    assert read(mail).agent_name == "b@x.test"
    assert all(len(line) <= 998 and not line.startswith(b".") for line in mail.split(b"\r\n"))
