import pytest

from muse_app.library.names import CloseRecipient


@pytest.mark.parametrize(
    ("known", "typed"),
    [
        ("Acme Ltd", "Acme"),
        ("Acme", "Acme Analytics GmbH"),
        ("Acme Ltd", "Acme Limited"),
        ("Acme Ltd", "Amce Ltd"),
        ("Acme Ltd", "Acme Ltf"),
        ("Acme Ltd", "Acmee"),
        ("Northwind Traders", "Nortwind"),
        ("Northwind Traders", "Northwind Trading"),
        ("Müller Söhne", "Mueller Soehne"),
        ("Jane Doe", "Doe, Jane"),
        ("Site 12", "Stie 12"),
        ("ООО Ромашка", "Ромашка"),
        ("北京数据有限公司", "北京数据"),
    ],
)
def test_a_close_name_is_new_only_when_the_user_says_so(library, known, typed):
    key = library.create_key("Team")
    library.add_recipients(key, [known, "Birch"])
    with pytest.raises(CloseRecipient) as asked:
        library.add_recipients(key, ["Cedar", typed], confirmed=True)
    assert asked.value.known == [known] and library.recipients(key) == [known, "Birch"]
    assert library.add_recipient(key, typed, new=True) == library.add_recipient(key, typed) == typed


def test_names_in_a_series_and_unlike_names_raise_no_question(library):
    key = library.create_key("Team")
    names = ["Site 1", "Site 2", "Site 12", "Site3", "Lab A", "Lab B", "Team II", "Team III", "Цех А", "Цех Б"]
    names += ["Region North", "Region South", "Region East", "Region West", "Acme Ltd", "Birch Ltd", "ABC", "ABD"]
    names += ["First National Bank", "First Regional Bank", "Northwind", "Northgate"]
    assert [library.add_recipient(key, name) for name in names] == library.recipients(key) == names
