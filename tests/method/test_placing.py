import numpy as np
import pytest

from catint_dask.errors import CatintError

SHOP = {
    "Home": "h",
    "Home > Lamps": "l",
    "Home > Rugs": "r",
    "Sale": "l",
    "Sale > Last": "s",
    "Toys": "t",
}


@pytest.mark.parametrize("preset", ["default", "eci-me"])
def test_limits_hold_for_every_rank_and_for_the_map(integrate, documents, preset):
    source = documents("s", {"One": "h", "Two": "l", "Three": "s"}, each=5, seed=1)
    outcome = integrate(
        source, documents("d", SHOP), preset=preset, leaves_only=True, exclude=["sale"]
    )
    leaves = {"Home > Lamps", "Home > Rugs", "Toys"}
    assert len(outcome.first) == 15
    assert {row["category"] for row in outcome.rows} <= leaves
    assert outcome.mapping["Two"]["destination_category"] == "Home > Lamps"
    assert {row["destination_category"] for row in outcome.mapping.values()} <= leaves | {None, ""}


@pytest.mark.parametrize(
    ("exclude", "message"),
    [(["Sail"], "'Sail'"), (["Home", "Sale", "Toys"], "no category to file")],
)
def test_impossible_limits_are_refused(integrate, documents, exclude, message):
    with pytest.raises(CatintError, match=message):
        integrate(documents("s", {"One": "h"}), documents("d", SHOP), exclude=exclude)


def test_a_subject_that_the_destination_lacks_goes_to_review(integrate, documents):
    source = documents("s", {"Lights": "l", "Mats": "r", "Boats": "boats"}, seed=1)
    outcome = integrate(source, documents("d", {"Lamps": "l", "Rugs": "r", "Toys": "t"}))
    statuses = np.array([outcome.first[row["id"]]["status"] for row in source])
    assert np.mean(statuses[:24] == "auto") > 0.9
    assert set(statuses[24:]) == {"review"}
    assert [outcome.mapping[name]["relation"] for name in ("Lights", "Boats")] == [
        "same",
        "no match",
    ]


@pytest.mark.parametrize("each", [1, 3])
def test_a_destination_of_one_category_does_not_take_in_everything(integrate, documents, each):
    source = documents("s", {"Boats": "boats", "Toys": "t"}, seed=1, noise=0)
    outcome = integrate(source, documents("d", {"Lamps": "l"}, each=each, noise=0))
    assert {row["status"] for row in outcome.rows} == {"review"}
    assert {row["relation"] for row in outcome.mapping.values()} == {"no match"}


def test_the_map_tells_same_from_narrower_and_split(integrate, documents):
    topics = {"Desk": "l", "Floor": "l", "Wall": "l", "Play": "t", "Mixed": "r"}
    source = documents("s", topics, seed=1) + documents("x", {"Mixed": "h"}, seed=2)
    destination = documents("d", {"Lamps": "l", "Rugs": "r", "Toys": "t", "Hats": "h"})
    mapping = integrate(source, destination).mapping
    assert [mapping[name]["relation"] for name in ("Desk", "Play", "Mixed")] == [
        "narrower",
        "same",
        "split",
    ]


def test_no_category_or_no_text_is_enough(integrate, documents):
    source = documents("s", {"Lights": "l", None: "t"}, each=6, seed=1)
    source.append({"id": "bare", "category": "Lights", "title": "", "text": ""})
    outcome = integrate(source, documents("d", {"Lamps": "l", "Rugs": "r", "Toys": "t"}))
    assert (outcome.category("s1-0"), outcome.category("bare")) == ("Toys", "Lamps")


TAXONOMY = ["Garden > Hoses", "Garden > Spades", "Kitchen > Kettles", "Kitchen > Knives", "Shoes"]


def test_a_taxonomy_is_filed_into_by_its_labels_and_descriptions(integrate):
    destination = [{"category": path, "category_description": None} for path in TAXONOMY]
    destination[3]["category_description"] = "Cleavers and other blades"
    source = [
        {"id": "a", "category": "Outdoors", "title": "Flexible garden hose, 20 m"},
        {"id": "b", "category": "Cooking", "title": "Japanese cleaver"},
        {"id": "c", "category": "Electric kettles", "title": "Boilmaster 3000"},
    ]
    outcome = integrate(source, destination)
    assert list(map(outcome.category, "abc")) == [TAXONOMY[0], TAXONOMY[3], TAXONOMY[2]]


def test_the_map_keeps_out_of_a_barred_branch_that_has_links(integrate, documents):
    destination = documents("d", SHOP)
    source = [row | {"category": "Offers"} for row in destination if row["category"] == "Sale"]
    outcome = integrate(source + documents("s", {"Offers": "l"}, 2), destination, exclude=["Sale"])
    assert outcome.mapping["Offers"]["destination_category"] == "Home > Lamps"


def test_an_empty_category_among_full_ones_can_be_chosen(integrate, documents):
    destination = [*documents("d", {"Lamps": "l", "Rugs": "r"}), {"category": "Kettles"}]
    source = [{"id": "a", "category": "Kitchen > Kettles", "title": "Steel kettle"}]
    assert integrate(source, destination).category("a") == "Kettles"


def test_two_taxonomies_are_mapped_by_name(integrate):
    paths = [
        "Kitchen > Kettle",
        "Kitchen > Knives > Zwiebelmesser",
        "Gardening > Hose",
        "Xylophony",
    ]
    source, destination = ([{"category": path} for path in each] for each in (paths, TAXONOMY))
    mapping = integrate(source, destination).mapping
    assert len(mapping) == 7
    assert [(mapping[p]["destination_category"], mapping[p]["relation"]) for p in paths[:3]] == [
        ("Kitchen > Kettles", "same"),
        ("Kitchen > Knives", "narrower"),
        ("Garden > Hoses", "same"),
    ]
    assert mapping["Xylophony"]["relation"] == "no match"


def test_a_name_with_no_match_goes_to_what_it_is_a_kind_of(integrate):
    destination = [{"category": f"Hobbies > {name}"} for name in ("Musical Instruments", "Fishing")]
    row = integrate([{"category": "Hobbies > Guitars"}], destination).mapping["Hobbies > Guitars"]
    assert (row["destination_category"], row["relation"]) == (
        "Hobbies > Musical Instruments",
        "narrower",
    )


# Made up. In each language: a category, two of its documents, and a new one in other word forms.
LANGUAGES = {
    "german": [
        (
            "Garten",
            "Die Blumen und Sträucher für den Garten",
            "Erde für die Beete",
            "Eine Blume im Beet",
        ),
        (
            "Küche",
            "Die Töpfe und Pfannen aus Stahl",
            "Messer mit den Griffen",
            "Ein Topf mit Griff",
        ),
    ],
    "spanish": [
        ("Jardín", "Las flores de los jardines", "Tierra para las macetas", "Una maceta con flor"),
        (
            "Cocina",
            "Las sartenes de acero",
            "Cuchillos para las cocinas",
            "Un cuchillo y una sartén",
        ),
    ],
    "russian": [
        ("Сад", "Лопаты и грабли для сада", "Семена для теплицы", "Лопатой в теплице"),
        ("Кухня", "Кастрюли из стали", "Чайники и сковороды", "Кастрюля с чайником"),  # noqa: RUF001
    ],
    "chinese": [
        ("园艺", "花园里的玫瑰种子", "浇花用的水管", "红色玫瑰花种子一包"),
        ("厨房", "不锈钢的炒锅", "切菜用的菜刀", "家用不锈钢菜刀套装"),
    ],
}


@pytest.mark.parametrize("language", LANGUAGES)
def test_other_languages_need_no_option(integrate, language):
    topics = LANGUAGES[language]
    destination = [
        {"category": name, "title": title} for name, *titles, _ in topics for title in titles
    ]
    outcome = integrate([{"id": topic[0], "title": topic[3]} for topic in topics], destination)
    assert outcome.record["model"]["language"] == language
    assert all(outcome.category(name) == name for name, *_ in topics)
