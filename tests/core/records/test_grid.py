import pytest

ANSWERS = ["The lift was slow", "Nothing at all", "More plugs by the bed"]
QUESTION = "What could be better?"


def under(header, row):
    return header + "".join(row.format(n=n, answer=answer) + "\n" for n, answer in enumerate(ANSWERS, 1))


SURVEYS = {
    "Qualtrics": under(
        f'StartDate,Progress,Q2\nStart Date,Progress,{QUESTION}\n"{{""ImportId"":""startDate""}}",x,y\n',
        "2024-05-0{n} 10:00:00,100,{answer}",
    ),
    "Qualtrics for Excel": under(f"ResponseId,Progress,Q2\nResponse ID,Progress,{QUESTION}\n", "R_x{n},100,{answer}"),
    "old Qualtrics": under(f"V1,V2,Q2\nResponseID,Finished,{QUESTION}\n", "R_x{n},1,{answer}"),
    "SurveyMonkey": under(f"Respondent ID,Stay,{QUESTION}\n,Response,Open-Ended Response\n", "10{n},Yes,{answer}"),
    "SurveyMonkey with choices": under(
        f"Respondent ID,Collector ID,Used,,{QUESTION}\n,,Pool,Gym,Open-Ended Response\n", "10{n},7,Pool,Gym,{answer}"
    ),
    "choices in German": under(f"Nr,Sammler,Genutzt,,{QUESTION}\n,,Bad,Sauna,Antwort\n", "10{n},7,Bad,Sauna,{answer}"),
}


@pytest.mark.parametrize("columns", [(), (QUESTION,)], ids=["inferred", "named"])
@pytest.mark.parametrize("survey", SURVEYS)
def test_a_header_of_several_rows_is_left_out_and_named(passages, caplog, survey, columns):
    assert passages("a.csv", SURVEYS[survey], *columns) == ANSWERS
    assert "--header-rows" in caplog.text


@pytest.mark.parametrize(
    "start",
    [
        f"Q1,Q2\nWhy is it so slow?,{QUESTION}\n",
        "Q1,Q2\nR_9z,Please describe it\n",
        "Q1,Q2\nAverage,\n",
        "Q1,Q2\nTotal,Do you deliver on Sundays?\n",
    ],
)
def test_an_answer_is_kept_whatever_it_asks_or_begins_with(rows, start):
    assert len(rows(under(start, "guest {n},{answer}"))) == 4


@pytest.mark.parametrize(
    ("content", "doubted"),
    [
        (under(f"Q1,Q2\nWho are you?,{QUESTION}\n", "guest,{answer}"), "Who are you?|" + QUESTION),
        (under(f"Hotel survey\n\nroom,bill,{QUESTION}\n,EUR,\n", "r{n},12{n}.50,{answer}"), "|EUR|"),
        (under("text,stars\nFine,five\n", "{answer},4"), "Fine|five"),
    ],
)
def test_a_second_row_in_doubt_is_kept_and_the_option_is_named(rows, caplog, content, doubted):
    assert rows(content)[0] == doubted
    assert "--header-rows 2" in caplog.text
    assert len(rows(content, header_rows=2)) == 3


@pytest.mark.parametrize("last", ["Total,,60.5", ",Grand total,60.5", "合计,,9"])
def test_a_row_of_totals_is_kept_and_named(rows, caplog, last):
    assert rows(f"id,text,bill\n1,Too cold,10\n2,Very kind,50.5\n{last}\n")[2:] == [last.replace(",", "|")]
    assert "row 4: it begins like a row of totals" in caplog.text


def test_a_gap_above_numbers_makes_no_header(rows):
    assert len(rows(under("It was a fine stay for us.,n/a\n", "{answer},{n}"))) == 4


def test_joined_exports_lose_each_header(passages):
    assert passages("a.csv", SURVEYS["Qualtrics"] * 2, "Q2") == ANSWERS * 2


@pytest.mark.parametrize("first", ["Why so slow?,N/A", ",", "Fine,", "Fine,unknown", "Text,3"])
def test_an_odd_first_record_is_no_header(rows, caplog, first):
    assert len(rows(under(f"id,text,stars\n9,{first}\n", "{n},{answer},4"))) == 4
    assert len(rows(under(f"by,text,stars\nann,{first}\n", "bo,{answer},4"))) == 4
    assert not caplog.text


UNSPACED = [
    ["房间很干净", "早餐太少了", "停车不方便"],
    ["とても良かったです", "部屋が狭い", "また来ます"],
    ["ห้องพักสะอาดมาก", "อาหารอร่อย", "ที่จอดรถน้อย"],
    ["ຫ້ອງສະອາດຫຼາຍ", "ອາຫານແຊບຫຼາຍ", "ລາຄາແພງເກີນໄປ"],
    ["បន្ទប់ស្អាតណាស់", "ម្ហូបឆ្ងាញ់", "តម្លៃថ្លៃ"],
    ["အခန်းသန့်ရှင်းတယ်", "အစားကောင်းတယ်", "ဈေးကြီးတယ်"],
]


@pytest.mark.parametrize("texts", UNSPACED)
def test_a_text_without_spaces_is_not_one_word(passages, rows, texts):
    assert passages("a.csv", "\n".join(texts)) == texts
    assert len(rows("".join(f"{text},{label}\n" for text, label in zip(texts, "abb", strict=True)))) == 3
    assert passages("a.csv", "评论内容\n" + "\n".join(texts)) == texts
    assert passages("a.csv", "店铺,看法\n" + "".join(f"甲,{text}\n" for text in texts)) == texts


@pytest.mark.parametrize("first", ["Great product", "Excellent", "No comment", "Good feedback", "Do you deliver?"])
def test_one_columns_short_first_row_is_a_record(rows, caplog, first):
    assert rows(under(f"{first}\n", "{answer}")) == [first, *ANSWERS]
    assert "--header" in caplog.text
    assert rows(under(f"{first}\n", "{answer}"), header=True) == ANSWERS


@pytest.mark.parametrize("name", ["Comments", "Customer feedback", "free_form", "reviewBody", "Q7", "x", "0", "Отзыв"])
def test_one_columns_usual_name_is_its_header(rows, name):
    assert rows(under(f"{name}\n", "{answer}")) == ANSWERS


def test_a_list_of_terms_has_no_header(rows):
    assert len(rows("new_york\nlos_angeles\nsan_diego\n")) == len(rows("u1,tea\nu2,jam\nu3,oil\n")) == 3


def test_the_numbers_that_pandas_gives_are_a_header_and_no_names(passages):
    assert passages("a.csv", under("0,1\n", "{answer},good"), "1") == ANSWERS
    assert passages("a.csv", under(",0\n", "{n},{answer}")) == ANSWERS


def test_a_header_that_is_only_a_guess_is_named(rows, caplog):
    assert rows("Pros,Cons\ncheap,slow\n") == ["cheap|slow"]
    assert "--no-header" in caplog.text
