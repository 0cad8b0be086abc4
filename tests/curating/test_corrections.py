import shutil
import subprocess

import openpyxl
import pytest

from catint_dask import CatintError

AWKWARD_IDS = [
    "007",
    "7",
    "1e5",
    "7791234567898",
    "7791234567899",
    "=x",
    "+1",
    "3-4",
    "'=x",
    "1.10",
]
SAWS = ("Tools > Saws", "corrected")


def filled_review(shop, answers):
    rows = shop.read(shop.out / "review.csv")
    return [row | {"correct_category": answers.get(row["id"], "")} for row in rows]


def outcomes(shop):
    rows = shop.read(shop.out / "corrections.csv")
    return {row["id"] or row["source_category"]: row["outcome"] for row in rows}


def test_corrections_are_obeyed_and_carry_over_to_later_feeds(shop):
    assert shop.verdicts(shop.run(fixes={"s0": "tools>saws"}))["s0"] == SAWS
    absent = shop.source.pop(0)
    result = shop.run(fixes={"s1": "Tools > Saws"})
    assert outcomes(shop) == {"s0": "no such document", "s1": "applied"}
    assert len(result.unmatched) == 1
    shop.source.append(absent)
    verdicts = shop.verdicts(shop.run(fixes={"s1": "Food"}))
    assert (verdicts["s0"], verdicts["s1"]) == (SAWS, ("Food", "corrected"))


def test_a_pin_reaches_down_until_something_closer_decides(shop):
    rows = [
        {"source_category": "Eat > Baked", "correct_category": "Tools > Drills"},
        {"source_category": "Eat", "correct_category": "Tools"},
        {"source_category": "Drink", "correct_category": "Food"},
        {"id": "s0", "source_category": "Eat > Sweet", "correct_category": "Tools > Saws"},
    ]
    verdicts = shop.verdicts(shop.run(corrections=shop.write(shop.folder / "pins.csv", rows)))
    assert verdicts["s0"] == SAWS
    assert verdicts["s1"] == ("Tools", "pinned")
    assert verdicts["s3"] == ("Tools > Drills", "pinned")
    assert verdicts["s6"][1] in ("auto", "review")
    assert outcomes(shop)["Drink"] == "no such source category"
    assert shop.verdicts(shop.run()) == verdicts


def test_review_csv_filled_in_where_it_lies_is_taken_in_and_kept(shop):
    shop.run(min_confidence=1)
    rows = [row | {"my note": "é"} for row in filled_review(shop, {"s0": "Tools > Saws"})]
    saved = shop.write(shop.out / "review.csv", rows, "cp1252", delimiter=";").read_bytes()
    result = shop.run(min_confidence=1)
    assert shop.verdicts(result)["s0"] == SAWS
    assert [(shop.out / name).read_bytes() for name in result.kept] == [saved]
    assert "s0" not in {row["id"] for row in shop.read(shop.out / "review.csv")}
    assert shop.verdicts(shop.run())["s0"] == SAWS


def test_a_workbook_works_too(shop):
    shop.source[0]["id"] = "12"
    book = openpyxl.Workbook()
    for row in (["ID", "Correct category"], [12, "Tools > Saws"], ["s1", None]):
        book.active.append(row)
    book.save(shop.folder / "review.xlsx")
    result = shop.run(corrections=shop.folder / "review.xlsx")
    assert shop.verdicts(result)["12"] == SAWS
    assert result.statuses["corrected"] == 1


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_awkward_ids_survive_a_real_spreadsheet(shop):
    for row, name in zip(shop.source, AWKWARD_IDS, strict=False):
        row |= {"id": name, "title": f"=1+{len(name)}"}
    shop.run(min_confidence=1)
    rows = shop.read(shop.out / "review.csv")
    rows = [row | {"correct_category": "" if row["id"] == "7" else "Food"} for row in rows]
    utf8_with_numbers_and_dates = "44,34,76,1,,0,false,true"
    subprocess.run(
        [
            *(
                "soffice",
                f"-env:UserInstallation={(shop.folder / 'profile').as_uri()}",
                "--headless",
            ),
            f"--infilter=CSV:{utf8_with_numbers_and_dates}",
            *("--convert-to", "csv", "--outdir", shop.out),
            shop.write(shop.folder / "review.csv", rows),
        ],
        check=True,
        capture_output=True,
    )
    saved = shop.read(shop.out / "review.csv")
    assert [row["id"] for row in saved].count("7") == 2  # 007 has lost its zeros
    assert [row["title"] for row in saved] == [row["title"] for row in rows]
    verdicts = shop.verdicts(shop.run())
    assert [name for name in verdicts if verdicts[name][1] != "corrected"] == ["7"]


def test_an_edit_of_corrections_csv_outlasts_the_same_command(shop):
    shop.run(fixes={"s0": "Food"})
    [row] = shop.read(shop.out / "corrections.csv")
    shop.write(shop.out / "corrections.csv", [row | {"correct_category": "Tools > Saws"}])
    for _ in range(2):
        assert shop.verdicts(shop.run(fixes={"s0": "Food"}))["s0"] == SAWS


def test_a_corrections_csv_put_into_a_new_folder_is_taken_in(shop):
    shop.out.mkdir()
    shop.write(shop.out / "corrections.csv", [{"id": "s0", "correct_category": "Tools > Saws"}])
    result = shop.run()
    assert shop.verdicts(result)["s0"] == SAWS
    assert len(result.kept) == 1


def test_a_decision_whose_category_has_gone_is_reported_and_kept(shop):
    shop.run(fixes={"s0": "Tools > Drills"})
    del shop.destination[-6:]
    assert shop.run().statuses["corrected"] == 0
    assert outcomes(shop) == {"s0": "no such category"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,correct_category\ns0,Tools > Sawz", "row 2.*Did you mean 'Tools > Saws'"),
        ("id,correct_category\ns0,Drills", "Did you mean 'Tools > Drills'"),
        ("id,correct_category\ns0,Food\ns0,Tools", "both to 'Food' .* and to 'Tools'"),
        ("id,correct_category\n,Food", "no id or source_category"),
        ("id,category\ns0,Food", "needs the columns"),
    ],
)
def test_a_mistake_is_named(shop, text, message):
    (shop.folder / "bad.csv").write_text(text)
    with pytest.raises(CatintError, match=message):
        shop.run(corrections=shop.folder / "bad.csv")


def test_corrections_teach_the_rest_of_their_source_category(shop):
    shop.source += [
        {"id": f"k{number}", "category": "Odds", "title": f"zork kit {number}"}
        for number in range(8)
    ]
    for category in ("Food > Bread", "Tools > Drills"):
        verdicts = shop.verdicts(shop.run(fixes={f"k{number}": category for number in range(3)}))
        assert {verdicts[f"k{number}"][0] for number in range(3, 8)} == {category}


def test_an_earlier_correction_whose_id_has_another_title_is_reported(shop):
    assert not shop.run(fixes={"s0": "Tools", "s1": "Tools"}).retitled
    shop.source[0]["title"] = "Garden gnome"
    shop.source[1]["title"] += " (new)"
    result = shop.run()
    [line] = result.retitled
    assert "'s0'" in line
    assert "Garden gnome" in line
    assert result.statuses["corrected"] == 2
