import pytest
from django.core.exceptions import ValidationError

from gateway.people.addresses import MOST_CHARACTERS, parse_addresses


@pytest.mark.parametrize(
    "text",
    [
        "a@x.com,b@x.com",
        " A@X.com ;\r\n\r\n b@x.com; a@x.com,",
        "a@x.com b@x.com",
        "\ufeffa@x.com\u200b\xa0b@x.com.",
        "Ann Lee <a@x.com>, Bo<b@x.com>",
        '"Lee, Ann" <a@x.com>; "Bo; the 2nd" <b@x.com>',
        "Lee, Ann <a@x.com>; Wu, Bo <b@x.com>",
        '"old@y.com" <a@x.com>, older@y.com <b@x.com>',
        "<a@x.com> <b@x.com>",
        "Name,E-mail\r\nAnn Lee,a@x.com\r\nBo,b@x.com\r\n",
        "Ann\ta@x.com\tEngineer\nBo\tb@x.com\tDesigner",
        "- a@x.com (Ann)\n- mailto:b@x.com",
        "['a@x.com', \"b@x.com\"]",
        "[a@x.com](mailto:a@x.com) and b@x.com",
    ],
)
def test_lists_as_people_paste_them(text):
    assert parse_addresses(text) == ["a@x.com", "b@x.com"]


def test_unusual_addresses_stay_whole():
    assert parse_addresses("O'Neil <o'neil+ai@mail.x.co.uk>") == ["o'neil+ai@mail.x.co.uk"]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("a@x.com, bob@", "'bob@'"),
        ("a@x.com, bob.x.com", "'bob.x.com'"),
        ("a@x.com, bob, c@x.com", "'bob'"),
        ("a@x.com\nBob Wu", "'Bob Wu'"),
        ("Ann <a@x.com>, Bob <bob.x.com>", "Bob <bob.x.com>"),
        ("Ann <a@x.com>, bob.x.com, Cy <c@x.com>", "'bob.x.com'"),
        ("a@x.com@y.com", "'a@x.com@y.com'"),
        ("a\x00@x.com", r"'a\x00@x.com'"),
        (" \n", "no email address"),
        (" ".join(f"p{n}@x.com" for n in range(1001)), "at most 1,000"),
        ("a" * (MOST_CHARACTERS + 1), "longer than"),
        ('"' * MOST_CHARACTERS, "Not an email address"),
        ("a." * (MOST_CHARACTERS // 2), "Not an email address"),
    ],
    ids=lambda value: ascii(value[:24]),
)
def test_an_entry_that_is_not_understood_is_named(text, said):
    with pytest.raises(ValidationError) as raised:
        parse_addresses(text)
    assert said in raised.value.messages[0]
